// SPDX-License-Identifier: GPL-2.0-only
#include "view/summary/breakdown.h"

struct part *breakdown__add(struct breakdown *breakdown, const char *text, u64 period)
{
	u32 id = strpool__intern(&breakdown->texts, text, strlen(text));

	if (id == breakdown->parts.nr)
		vec__push(&breakdown->parts,
			  (struct part){ .text = strpool__str(&breakdown->texts, id) });
	breakdown->parts.items[id].period += period;
	return &breakdown->parts.items[id];
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return compare(b->period, a->period) ?: strcmp(a->text, b->text);
}

void breakdown__sort(struct breakdown *breakdown)
{
	vec__sort(&breakdown->parts, compare_parts);
}

void breakdown__exit(struct breakdown *breakdown)
{
	vec__exit(&breakdown->parts);
	strpool__exit(&breakdown->texts);
}
