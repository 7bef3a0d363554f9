/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Orders that depend only on what a profile holds, and not on its ids, for output that must be
 * the same however many threads built it.
 */
#ifndef LIVEPERF_PROFILE_ORDER_H
#define LIVEPERF_PROFILE_ORDER_H

#include "profile/profile.h"

struct profile_order {
	u32 *frame_ranks, *stack_ranks, *context_ranks; /* by id */
	u32 *frames, *contexts, *rows;			/* ids, by rank */
};

void profile_order__init(struct profile_order *order, const struct profile *profile);
void profile_order__exit(struct profile_order *order);

/*
 * For a tree whose parents have lower ids, or NO_ID: each node's place in a walk that takes a
 * parent first and then its children by their @keys, which differ. To be freed.
 */
u32 *tree__preorder(const u32 *parents, const u32 *keys, size_t nr);
/* The ids by rank, from the ranks by id or the other way round. To be freed. */
u32 *ranks__invert(const u32 *ranks, size_t nr);
/* The numbers below @nr as @order sorts them. To be freed. */
u32 *ids__sort(size_t nr, int (*order)(const void *, const void *, void *), const void *ctx);

#endif
