/* SPDX-License-Identifier: GPL-2.0-only */
/* Stable sorting by a 64-bit key in linear time, and the search that goes with it. */
#ifndef LIVEPERF_BASE_SORT_H
#define LIVEPERF_BASE_SORT_H

#include "base/types.h"

struct keyed {
	u64 key;
	u64 value;
};

/*
 * Sorts @items by key. It merges if they are a few ascending runs, as records are, and otherwise
 * sorts by radix.
 */
void keyed__sort(struct keyed *items, size_t nr);
/* For qsort(): by key, and then by value. */
int keyed__compare(const void *left, const void *right);

/* Returns how many of @nr ascending keys, @stride bytes apart, are at most @key. */
static inline size_t count_at_most(const u64 *keys, size_t nr, size_t stride, u64 key)
{
	size_t low = 0;

	while (nr) {
		size_t half = nr / 2;
		bool right = *(const u64 *)((const char *)keys + (low + half) * stride) <= key;

		low += right ? nr - half : 0;
		nr = half;
	}
	return low;
}

/* The same for a vector of structures that ascend by @member. */
#define vec__count_at_most(v, member, key) \
	((v)->nr ? count_at_most(&(v)->items->member, (v)->nr, sizeof(*(v)->items), key) : 0)

#endif
