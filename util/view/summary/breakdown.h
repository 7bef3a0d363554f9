/* SPDX-License-Identifier: GPL-2.0-only */
/* Periods summed by a text, as a list with the heaviest first. A zeroed breakdown is empty. */
#ifndef LIVEPERF_VIEW_SUMMARY_BREAKDOWN_H
#define LIVEPERF_VIEW_SUMMARY_BREAKDOWN_H

#include "view/sort-keys.h"

struct part {
	const char *text;
	u64 period;
	struct spot spot; /* an example, for parts that are places in the code */
	bool is_far;	  /* a caller that, in some samples, called through system code */
};

struct breakdown {
	VEC(struct part) parts;
	struct strpool texts;
};

/* Returns the part, which is valid until the next change. */
struct part *breakdown__add(struct breakdown *breakdown, const char *text, u64 period);
/* Ties go by their text. Nothing may be added afterwards. */
void breakdown__sort(struct breakdown *breakdown);
void breakdown__exit(struct breakdown *breakdown);

#endif
