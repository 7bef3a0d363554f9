/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An entry's call chains as a tree, unfolded a level at a time so that nothing is spent on the
 * branches that are not shown. Nodes share one array of chains, which splitting reorders.
 */
#ifndef LIVEPERF_VIEW_CALL_TREE_H
#define LIVEPERF_VIEW_CALL_TREE_H

#include "view/hists.h"

struct call_node {
	struct chain *chains; /* all that pass through it */
	size_t nr_chains;
	u32 first, end; /* the steps of those chains that it stands for; they agree on these */
	u64 period, count;
	u64 own_period, own_count; /* of the chains that end with it */
};

typedef VEC(struct call_node) call_node_vec;

/* Makes a root with no steps. It owns a copy of the chains, which call_node__exit() frees. */
void call_node__init(struct call_node *root, const struct hist_entry *entry);
void call_node__exit(struct call_node *root);

/* Appends the children of @node that weigh at least @least, the heaviest first. */
void call_node__split(const struct call_node *node, const struct hists *hists, u64 least,
		      call_node_vec *children);

static inline u32 call_node__label(const struct call_node *node, u32 step)
{
	return node->chains->labels[step];
}

/* Orders two labels by name, which decides between nodes of equal weight. */
int hists__compare_labels(const struct hists *hists, u32 a, u32 b);

#endif
