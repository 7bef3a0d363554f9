/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A stack dump is seldom in the processor's caches, and each return address says where the next one
 * is, so a walk would wait for memory once for each frame. But the outer frames are mostly where
 * they were in the sample before. A trail remembers those places, and has them fetched ahead of the
 * walk.
 *
 * It only gives hints to the processor, and changes no result. It belongs to one unwinder.
 */
#ifndef LIVEPERF_UNWIND_TRAIL_H
#define LIVEPERF_UNWIND_TRAIL_H

#include "unwind/unwind.h"

#define TRAIL_LENGTH	128
#define CACHE_LINE_SIZE 64
/* The return address and the saved registers are within this distance of a caller's frame. */
#define SAVED_SIZE 56
/* How far ahead of the walk it fetches. A processor ignores hints that come too many at a time. */
#define FRAMES_AHEAD 12
#define BYTES_AHEAD  4096

/* A zeroed one is empty. */
struct trail {
	u64 sps[TRAIL_LENGTH]; /* of the last walk's outer frames, the innermost first */
	size_t nr;
	u64 settled;	     /* from this address up, the last two walks had the same frames */
	uintptr_t last_dump; /* where the last one was in our memory */

	/* During a walk. */
	struct span dump;
	u64 start;
	size_t nr_fetched; /* of ->sps */
	size_t next,
		end; /* the offsets of what is still to be fetched whole, for want of a trail */
};

/* Before a walk through @dump, whose first byte is from the address @start. */
void trail__begin(struct trail *trail, struct span dump, u64 start);
/* After it. */
void trail__end(struct trail *trail, const struct unwind_frame *frames, size_t nr);

static inline void trail__fetch_frame(struct trail *trail)
{
	u64 offset;

	if (trail->nr_fetched == trail->nr)
		return;
	offset = trail->sps[trail->nr_fetched++] - SAVED_SIZE - trail->start;
	if (offset < trail->dump.size) {
		prefetch(trail->dump.data + offset);
		prefetch(trail->dump.data + offset + SAVED_SIZE - 1);
	}
}

/* The walk has come to the frame with the stack pointer @sp. */
static inline void trail__advance(struct trail *trail, u64 sp)
{
	size_t offset = sp - trail->start, at = max(trail->next, offset);

	trail__fetch_frame(trail);
	if (likely(at >= trail->end))
		return;
	for (size_t end = min(offset + BYTES_AHEAD, trail->end); at < end; at += CACHE_LINE_SIZE)
		prefetch(trail->dump.data + at);
	trail->next = at;
}

#endif
