/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Address ranges in the order that they appeared, where a later one covers what was there. It
 * answers "what was at this address when only the first N existed" and changes nothing to do so.
 *
 * A zeroed timeline is empty. Readers may share one; adding and indexing need it alone.
 */
#ifndef LIVEPERF_BASE_TIMELINE_H
#define LIVEPERF_BASE_TIMELINE_H

#include "base/vec.h"

struct range {
	u64 start, end;
};

/* One that would wrap around ends at the last address. */
static inline struct range range__from(u64 start, u64 size)
{
	return (struct range){ start, start + size < start ? UINT64_MAX : start + size };
}

/* Where they have nothing in common, the result does not end after its start. */
static inline struct range range__common(struct range a, struct range b)
{
	return (struct range){ max(a.start, b.start), min(a.end, b.end) };
}

struct timeline {
	VEC(struct range) ranges;
	/* A segment tree over the first ->nr_indexed ranges; the rest are searched one by one. */
	size_t nr_indexed;
	size_t nr_levels; /* from the leaves up; no range is wide enough to be in a higher node */
	u64_vec bounds;
	u32 *list_starts, *lists;
};

void timeline__exit(struct timeline *timeline);

static inline void timeline__add(struct timeline *timeline, u64 start, u64 end)
{
	vec__push(&timeline->ranges, (struct range){ start, end });
}

/* Makes searches quick again after additions. */
void timeline__index(struct timeline *timeline);

/*
 * The last of the first @limit ranges that holds @addr, or NO_ID. *@next becomes the first of
 * the others that does, or NO_ID.
 */
u32 timeline__find(const struct timeline *timeline, u64 addr, u32 limit, u32 *next);

/* Returns for each range whether some of it is covered by no later one. The caller frees that. */
bool *timeline__find_uncovered(struct timeline *timeline);

#endif
