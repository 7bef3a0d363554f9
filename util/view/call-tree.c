// SPDX-License-Identifier: GPL-2.0-only
/*
 * No chain is ever listed. All those that are at one call of the forest go on together, as a
 * strand, and a node is the strands that have come to the same labels.
 */
#include "view/call-tree.h"

#include "base/sort.h"

enum strand_kind {
	STRAND_TO_CALLERS,
	STRAND_TO_CALLEES, /* all that is below its call, but for the entry's own samples */
	STRAND_TO_OWN,	   /* those alone, on their way from the root */
};

struct strand {
	u32 call, label;
	u32 first_own, end_own; /* the entry's own samples below the call */
	enum strand_kind kind;
	u64 period, count;
};

/* A call that has samples of the entry's own, and the sum of those in the calls before it. */
struct own_sum {
	u64 call, period, count;
};

int hists__compare_labels(const struct hists *hists, u32 a, u32 b)
{
	struct spot left = hists->labels.items[a], right = hists->labels.items[b];
	const struct function *left_function = profile__function(hists->profile, left.site);
	const struct function *right_function = profile__function(hists->profile, right.site);
	int order = strcmp(left_function->name ?: "", right_function->name ?: "");

	if (order)
		return order;
	if (left.frame->dso != right.frame->dso)
		return compare(left.frame->dso, right.frame->dso);
	if (left_function->start != right_function->start)
		return compare(left_function->start, right_function->start);
	if (hists->options.chain_key != CHAIN_BY_SRCLINE || !left.site->file || !right.site->file)
		return compare(left.frame->offset, right.frame->offset) ?:
			       compare(left.site->line, right.site->line);
	if (left.site->line != right.site->line)
		return compare(left.site->line, right.site->line);
	return strcmp(left.site->file, right.site->file);
}

static int compare_nodes(const void *left, const void *right, void *hists)
{
	const struct call_node *a = left, *b = right;

	if (a->period != b->period)
		return compare(b->period, a->period);
	return hists__compare_labels(hists, call_node__label(a, a->first),
				     call_node__label(b, b->first));
}

/* The first of the entry's own samples from @first to @end that is not before @call. */
static u32 call_tree__find_own(const struct call_tree *tree, u32 first, u32 end, u32 call)
{
	return first == end ? first :
			      first + count_at_most(&tree->own.items[first].call, end - first,
						    sizeof(struct own_sum), call - 1);
}

/* Adds a strand that goes down from @call, unless it is empty. */
static void call_tree__add_downward(struct call_tree *tree, enum strand_kind kind, u32 call,
				    u32 first_own, u32 end_own)
{
	const struct own_sum *first = &tree->own.items[first_own], *end = &tree->own.items[end_own];
	const struct call *at = &tree->hists->calls.items[call];
	struct strand strand = { call,
				 at->label,
				 first_own,
				 end_own,
				 kind,
				 end->period - first->period,
				 end->count - first->count };

	if (kind == STRAND_TO_CALLEES) {
		strand.period = at->period - strand.period;
		strand.count = at->count - strand.count;
	}
	if (strand.count)
		vec__push(&tree->made, strand);
}

static void call_tree__add_upward(struct call_tree *tree, u32 call, u64 period, u64 count)
{
	u32 label = tree->hists->calls.items[call].label;

	if (label == NO_ID)
		return;
	if (tree->made.nr && vec__last(&tree->made)->call == call) {
		vec__last(&tree->made)->period += period;
		vec__last(&tree->made)->count += count;
		return;
	}
	vec__push(&tree->made, (struct strand){ .call = call,
						.label = label,
						.kind = STRAND_TO_CALLERS,
						.period = period,
						.count = count });
}

/*
 * The callee of a call that @below is under, which is @callee or a later one. A call may have very
 * many callees, or @below may be very deep, so both ways are tried side by side.
 */
static u32 find_callee(const struct call *calls, u32 callee, u32 below)
{
	u32 caller = calls[callee].caller;

	for (u32 above = below;; callee = calls[callee].end, above = calls[above].caller) {
		if (below < calls[callee].end)
			return callee;
		if (calls[above].caller == caller)
			return above;
	}
}

/* Adds the strands that @strand becomes at its next step. */
static void call_tree__follow(struct call_tree *tree, const struct strand *strand)
{
	const struct call *calls = tree->hists->calls.items;
	u32 callee = strand->call + 1, own, next;

	if (strand->kind == STRAND_TO_CALLERS) {
		call_tree__add_upward(tree, calls[strand->call].caller, strand->period,
				      strand->count);
		return;
	}
	own = call_tree__find_own(tree, strand->first_own, strand->end_own, callee);
	for (; callee < calls[strand->call].end; callee = calls[callee].end, own = next) {
		if (strand->kind == STRAND_TO_OWN) {
			if (own == strand->end_own)
				return;
			callee = find_callee(calls, callee, tree->own.items[own].call);
		}
		next = call_tree__find_own(tree, own, strand->end_own, calls[callee].end);
		call_tree__add_downward(tree, strand->kind, callee, own, next);
	}
}

/* Makes the strands that were just added those in which @node goes on. */
static void call_tree__keep_made(struct call_tree *tree, struct call_node *node)
{
	struct strand *next = arena__alloc(&tree->arena, tree->made.nr * sizeof(*next));

	tree->order.nr = 0;
	for (size_t i = 0; i < tree->made.nr; i++)
		vec__push(&tree->order, (struct keyed){ tree->made.items[i].label, i });
	keyed__sort(tree->order.items, tree->order.nr);
	for (size_t i = 0; i < tree->made.nr; i++)
		next[i] = tree->made.items[tree->order.items[i].value];
	node->next = next;
	node->nr_next = tree->made.nr;
}

/* Gives @node its steps: that of its @nr @strands, and more for as long as every chain has the same
 * one. */
static void call_tree__extend(struct call_tree *tree, struct call_node *node,
			      const struct strand *strands, size_t nr)
{
	struct call_steps *steps;

	for (tree->labels.nr = 0;;) {
		bool agree = true;

		vec__push(&tree->labels, strands->label);
		tree->made.nr = 0;
		for (size_t i = 0; i < nr; i++)
			call_tree__follow(tree, &strands[i]);
		node->own_period = node->period;
		node->own_count = node->count;
		vec__for_each(strand, &tree->made) {
			node->own_period -= strand->period;
			node->own_count -= strand->count;
			agree &= strand->label == tree->made.items->label;
		}
		if (node->own_count || !agree || !tree->made.nr)
			break;
		SWAP(tree->followed, tree->made);
		strands = tree->followed.items;
		nr = tree->followed.nr;
	}
	call_tree__keep_made(tree, node);
	steps = arena__alloc(&tree->arena, sizeof(*steps) + tree->labels.nr * sizeof(u32));
	*steps = (struct call_steps){ node->steps, node->first };
	memcpy(steps->labels, tree->labels.items, tree->labels.nr * sizeof(u32));
	node->steps = steps;
	node->end = node->first + tree->labels.nr;
}

void call_tree__split(struct call_tree *tree, const struct call_node *node, u64 least,
		      call_node_vec *children)
{
	size_t before = children->nr;

	for (size_t first = 0, end = 0; first < node->nr_next; first = end) {
		struct call_node child = { .steps = node->steps, .first = node->end };

		for (; end < node->nr_next && node->next[end].label == node->next[first].label;
		     end++) {
			child.period += node->next[end].period;
			child.count += node->next[end].count;
		}
		if (child.period < least)
			continue;
		call_tree__extend(tree, &child, node->next + first, end - first);
		vec__push(children, child);
	}
	if (children->nr - before > 1)
		qsort_r(children->items + before, children->nr - before, sizeof(*children->items),
			compare_nodes, (void *)tree->hists);
}

/* @origins has the entry's, the last first. */
static void call_tree__start_downward(struct call_tree *tree, const struct hist_entry *entry,
				      const u32_vec *origins)
{
	const struct hists *hists = tree->hists;
	struct own_sum sum = { 0 };
	u32 nr_own;

	for (size_t i = origins->nr; i--;) {
		const struct call_origin *origin = &hists->origins.items[origins->items[i]];

		if (!origin->is_own)
			continue;
		sum.call = origin->call;
		vec__push(&tree->own, sum);
		sum.period += origin->period;
		sum.count += origin->count;
	}
	nr_own = tree->own.nr;
	vec__push(&tree->own, sum);
	if (nr_own)
		call_tree__follow(tree, &(struct strand){ .call = entry->root_call,
							  .end_own = nr_own,
							  .kind = STRAND_TO_OWN });
	for (size_t i = origins->nr; i--;) {
		const struct call_origin *origin = &hists->origins.items[origins->items[i]];
		u32 first;

		if (origin->is_own)
			continue;
		first = call_tree__find_own(tree, 0, nr_own, origin->call);
		call_tree__add_downward(tree, STRAND_TO_CALLEES, origin->call, first,
					call_tree__find_own(tree, first, nr_own,
							    hists->calls.items[origin->call].end));
	}
}

void call_tree__init(struct call_tree *tree, const struct hists *hists,
		     const struct hist_entry *entry)
{
	u32_vec origins = { 0 };

	*tree = (struct call_tree){ .hists = hists };
	for (u32 id = entry->last_origin; id != NO_ID; id = hists->origins.items[id].previous) {
		const struct call_origin *origin = &hists->origins.items[id];

		if (hists->options.caller_first)
			vec__push(&origins, id);
		else
			call_tree__add_upward(tree, origin->call, origin->period, origin->count);
	}
	if (origins.nr)
		call_tree__start_downward(tree, entry, &origins);
	vec__exit(&origins);
	vec__for_each(strand, &tree->made) {
		tree->root.period += strand->period;
		tree->root.count += strand->count;
	}
	call_tree__keep_made(tree, &tree->root);
}

void call_tree__exit(struct call_tree *tree)
{
	vec__exit(&tree->own);
	vec__exit(&tree->made);
	vec__exit(&tree->followed);
	vec__exit(&tree->order);
	vec__exit(&tree->labels);
	arena__exit(&tree->arena);
}

void call_node__list_labels(const struct call_node *node, u32 *labels)
{
	u32 end = node->end;

	for (const struct call_steps *steps = node->steps; steps;
	     end = steps->first, steps = steps->above)
		memcpy(labels + steps->first, steps->labels,
		       (end - steps->first) * sizeof(*labels));
}
