/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gives the entries of a report what depends on stacks: the totals of callers, and the forest of
 * calls that their call graphs are read from. It takes time in proportion to the distinct paths,
 * however deep those are.
 */
#ifndef LIVEPERF_VIEW_CALL_FOREST_H
#define LIVEPERF_VIEW_CALL_FOREST_H

#include "view/classes.h"

/* A row that has a stack. */
struct leaf {
	u32 row, path;
	u32 entry; /* that it was taken in, or NO_ID if the filter hides that */
	u32 tree;
};

/* The rows of one event whose entries differ only in their site. */
struct leaf_tree {
	u32 context_class, target_class, member, unused; /* its key */
	struct sort_input example;
};

struct leaves {
	VEC(struct leaf) list;
	INTERN(struct leaf_tree) trees;
};

void hists__add_callers(struct hists *hists, const struct classes *classes,
			const struct leaves *leaves);

#endif
