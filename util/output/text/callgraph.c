// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/callgraph.h"

#include "base/saturate.h"
#include "base/str.h"
#include "output/percent.h"
#include "output/shorten.h"

#define MARGIN 12
#define INDENT 10

static bool callgraph_options__take_word(struct callgraph_options *options, const char *word)
{
	static const char *const modes[] = { "none", "graph", "fractal", "flat", "folded" };
	static const char *const keys[] = { "function", "address", "srcline" };
	static const char *const values[] = { "percent", "period", "count" };

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		if (str__starts(modes[i], word))
			options->mode = i;
		else if (i < ARRAY_SIZE(keys) && str__starts(keys[i], word))
			options->key = i;
		else if (i < ARRAY_SIZE(values) && str__starts(values[i], word))
			options->value = i;
		else
			continue;
		return true;
	}
	if (strcmp(word, "caller") && strcmp(word, "callee"))
		return false;
	options->caller_first = !strcmp(word, "caller");
	return true;
}

int callgraph_options__parse(struct callgraph_options *options, const char *text, struct error *err)
{
	struct arena arena = { 0 };
	str_vec words = { 0 };
	int nr_numbers = 0, ret = 0;

	str__split(text, ",", &arena, &words);
	vec__for_each(word, &words) {
		char *end;
		double number = strtod(*word, &end);

		if (!*end && number >= 0 && number < 1e9 && !nr_numbers++)
			options->threshold = number;
		else if (!*end && number >= 0 && number < 1e9)
			options->print_limit = (u64)number;
		else if (!callgraph_options__take_word(options, *word))
			ret = error__set(
				err, -EINVAL,
				"-g %s: '%s' is not supported; use graph, fractal, flat, folded or none, a threshold, caller or callee, function, address or srcline, and percent, period or count",
				text, *word);
	}
	vec__exit(&words);
	arena__exit(&arena);
	return ret;
}

struct printer {
	const struct callgraph_options *options;
	const struct hists *hists;
	struct call_tree tree;
	struct buf *out;
	struct buf prefix; /* the margin, and a column for each level above */
	u64 total;
};

static void printer__value(const struct printer *printer, u64 period, u64 count, u64 total)
{
	if (printer->options->value == CALLGRAPH_PERCENT)
		percent__print(percent__of(period, total), 0, printer->options->colour,
			       printer->out);
	else
		buf__udec(printer->out,
			  printer->options->value == CALLGRAPH_PERIOD ? period : count, 0);
}

static u64 printer__least(const struct printer *printer, u64 total)
{
	return saturate_u64((double)total * printer->options->threshold / 100);
}

/* Folded chains are for a program to read, and keep their names whole. */
static void printer__label(const struct printer *printer, u32 label)
{
	size_t start = printer->out->len;

	hists__add_label(printer->hists, label, printer->out);
	if (printer->options->mode != CALLGRAPH_FOLDED)
		buf__shorten_to_line(printer->out, start, printer->options->columns);
}

/* The lines of the steps of @node from @step on. */
static void printer__steps(struct printer *printer, const struct call_node *node, u32 step)
{
	for (; step < node->end; step++) {
		buf__add(printer->out, printer->prefix.data, printer->prefix.len);
		printer__label(printer, call_node__label(node, step));
		buf__putc(printer->out, '\n');
	}
}

static void printer__branch_start(struct printer *printer, bool last, u64 period, u64 count,
				  u64 total)
{
	buf__add(printer->out, printer->prefix.data, printer->prefix.len);
	buf__puts(printer->out, last ? " --" : "|--");
	printer__value(printer, period, count, total);
	buf__puts(printer->out, "--");
}

static void printer__graph(struct printer *printer, const struct call_node *node, bool top)
{
	bool fractal = printer->options->mode == CALLGRAPH_FRACTAL;
	u64 total = fractal ? node->period - node->own_period : printer->total;
	u64 rest = total, rest_count = node->count - node->own_count;
	size_t prefix_len = printer->prefix.len;
	call_node_vec children = { 0 };

	call_tree__split(&printer->tree, node, printer__least(printer, total), &children);
	if (top && printer->options->print_limit)
		children.nr = min(children.nr, printer->options->print_limit);
	vec__for_each(child, &children) {
		bool last;

		rest -= child->period;
		rest_count -= child->count;
		last = child == vec__last(&children) && !(fractal && rest);
		buf__add(printer->out, printer->prefix.data, printer->prefix.len);
		buf__puts(printer->out, "|          \n");
		printer__branch_start(printer, last, child->period, child->count, total);
		printer__label(printer, call_node__label(child, child->first));
		buf__putc(printer->out, '\n');
		buf__putc(&printer->prefix, last ? ' ' : '|');
		buf__fill(&printer->prefix, ' ', INDENT);
		printer__steps(printer, child, child->first + 1);
		printer__graph(printer, child, false);
		printer->prefix.len = prefix_len;
	}
	if (fractal && rest && children.nr) {
		printer__branch_start(printer, true, rest, rest_count, total);
		buf__puts(printer->out, "[...]\n");
	}
	vec__exit(&children);
}

/* A trunk that all the entry's samples share needs no share printed. */
static void printer__tree(struct printer *printer, const struct call_node *root, u64 entry_period)
{
	u64 total = printer->options->mode == CALLGRAPH_FRACTAL ? root->period : printer->total;
	size_t before = printer->out->len;
	call_node_vec top = { 0 };

	buf__fill(&printer->prefix, ' ', MARGIN);
	call_tree__split(&printer->tree, root, printer__least(printer, total), &top);
	if (top.nr == 1 && top.items->period == entry_period) {
		u32 step = printer->options->skip_first;

		root = top.items;
		if (step < root->end) {
			buf__printf(printer->out, "%*s|\n%*s---", MARGIN, "", MARGIN, "");
			printer__label(printer, call_node__label(root, step));
			buf__putc(printer->out, '\n');
			buf__puts(&printer->prefix, "   ");
			printer__steps(printer, root, step + 1);
		}
	}
	if (top.nr)
		printer__graph(printer, root, true);
	if (printer->out->len > before)
		buf__putc(printer->out, '\n');
	vec__exit(&top);
}

/* A call chain, in the order in which it is shown, and the samples that had it. */
struct chain {
	const u32 *labels;
	u32 len;
	u64 period, count;
};

static struct chain call_node__own_chain(const struct call_node *node, struct arena *arena)
{
	u32 *labels = arena__alloc(arena, node->end * sizeof(*labels));

	call_node__list_labels(node, labels);
	return (struct chain){ labels, node->end, node->own_period, node->own_count };
}

static int compare_ends(const void *left, const void *right, void *hists)
{
	const struct chain *a = left, *b = right;
	int order = compare(b->period, a->period);

	for (u32 i = 0; !order && i < min(a->len, b->len); i++)
		order = a->labels[i] == b->labels[i] ?
				0 :
				hists__compare_labels(hists, a->labels[i], b->labels[i]);
	return order ?: compare(a->len, b->len);
}

/* Each whole chain by itself, the heaviest first. */
static void printer__chains(struct printer *printer, const struct call_node *root)
{
	const struct callgraph_options *options = printer->options;
	u64 least = max(printer__least(printer, printer->total), 1);
	bool flat = options->mode == CALLGRAPH_FLAT;
	VEC(struct chain) ends = { 0 };
	call_node_vec nodes = { 0 };

	vec__push(&nodes, *root);
	while (nodes.nr) {
		struct call_node node = nodes.items[--nodes.nr];

		if (node.own_period >= least)
			vec__push(&ends, call_node__own_chain(&node, &printer->tree.arena));
		call_tree__split(&printer->tree, &node, least, &nodes);
	}
	if (ends.nr)
		qsort_r(ends.items, ends.nr, sizeof(*ends.items), compare_ends,
			(void *)printer->hists);
	if (options->print_limit)
		ends.nr = min(ends.nr, options->print_limit);
	vec__for_each(chain, &ends) {
		buf__fill(printer->out, ' ', flat ? MARGIN - 1 : 0);
		printer__value(printer, chain->period, chain->count, printer->total);
		for (u32 i = 0; i < chain->len; i++) {
			buf__puts(printer->out, flat ? "\n                " :
						i    ? options->separator ?: ";" :
						       " ");
			printer__label(printer, chain->labels[i]);
		}
		buf__puts(printer->out, flat ? "\n\n" : "\n");
	}
	vec__exit(&ends);
	vec__exit(&nodes);
}

void callgraph__print(const struct callgraph_options *options, const struct hists *hists,
		      const struct hist_entry *entry, struct buf *out)
{
	struct printer printer = {
		.options = options, .hists = hists, .out = out, .total = hists->totals->period
	};

	if (entry->last_origin == NO_ID ||
	    (options->mode != CALLGRAPH_FRACTAL &&
	     entry->stats->total < printer__least(&printer, printer.total)))
		return;
	call_tree__init(&printer.tree, hists, entry);
	if (options->mode == CALLGRAPH_FLAT || options->mode == CALLGRAPH_FOLDED)
		printer__chains(&printer, &printer.tree.root);
	else
		printer__tree(&printer, &printer.tree.root, entry->stats->total);
	call_tree__exit(&printer.tree);
	buf__exit(&printer.prefix);
}
