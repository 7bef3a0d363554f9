/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The positions of a recording's samples in the order of time, a window at a time. Ties go by
 * position.
 *
 * It merges the recording's chunks, and sorts a chunk only when the chunk's first sample is due. So
 * its memory grows with the number of chunks that overlap in time. It relies on no rounds, and any
 * order in the file gives the right result. A merge borrows its recording, and is for one thread at
 * a time.
 */
#ifndef LIVEPERF_PROFILE_TIME_MERGE_H
#define LIVEPERF_PROFILE_TIME_MERGE_H

#include "format/recording.h"

/* The first key of a chunk that has no samples to give. No record has this order key. */
#define NO_ORDER_KEY UINT64_MAX

struct merge_window {
	u64_vec positions;
	u32_vec chunks; /* the indexes of those to release once the positions have been read */
};

struct time_merge {
	const struct recording *recording;
	struct merge_source *sources; /* by chunk */
	VEC(struct keyed) heap;	      /* a chunk's index by its next key, the least first */
	VEC(struct keyed) scratch;
	size_t nr_held; /* how many positions the sources hold */
	u32 nr_windows;
};

/* The samples of each chunk that come before its entry in @first_keys are left out. */
void time_merge__init(struct time_merge *merge, const struct recording *recording,
		      const u64 *first_keys);
void time_merge__exit(struct time_merge *merge);

/* Replaces what @window has with the next @nr positions, or with as many as are left. */
void time_merge__next(struct time_merge *merge, size_t nr, struct merge_window *window);

/* A zeroed window is empty. */
void merge_window__exit(struct merge_window *window);

#endif
