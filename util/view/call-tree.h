/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An entry's call chains as a tree, unfolded a level at a time so that nothing is spent on the
 * branches that are not shown. The tree owns its nodes' memory, and belongs to one thread.
 */
#ifndef LIVEPERF_VIEW_CALL_TREE_H
#define LIVEPERF_VIEW_CALL_TREE_H

#include "view/hists.h"

/* The steps of a node, after those of the nodes above it. */
struct call_steps {
	const struct call_steps *above;
	u32 first;
	u32 labels[];
};

struct call_node {
	const struct call_steps *steps;
	u32 first, end; /* the steps of its chains that it stands for; they agree on these */
	u64 period, count;
	u64 own_period, own_count; /* of the chains that end with it */
	const struct strand *next; /* where the others go on, by label */
	size_t nr_next;
};

typedef VEC(struct call_node) call_node_vec;
typedef VEC(struct strand) strand_vec;

struct call_tree {
	const struct hists *hists;
	struct call_node root; /* it has no steps */

	VEC(struct own_sum) own; /* the entry's own samples by call, and then the sum of all */
	strand_vec made, followed;
	VEC(struct keyed) order;
	u32_vec labels;
	struct arena arena;
};

void call_tree__init(struct call_tree *tree, const struct hists *hists,
		     const struct hist_entry *entry);
void call_tree__exit(struct call_tree *tree);

/* Appends the children of @node that weigh at least @least, the heaviest first. */
void call_tree__split(struct call_tree *tree, const struct call_node *node, u64 least,
		      call_node_vec *children);

/* @step is below the node's end. */
static inline u32 call_node__label(const struct call_node *node, u32 step)
{
	const struct call_steps *steps = node->steps;

	while (step < steps->first)
		steps = steps->above;
	return steps->labels[step - steps->first];
}

/* Fills @labels with all the steps up to the node's end. */
void call_node__list_labels(const struct call_node *node, u32 *labels);

/* Orders two labels by name, which decides between nodes of equal weight. */
int hists__compare_labels(const struct hists *hists, u32 a, u32 b);

#endif
