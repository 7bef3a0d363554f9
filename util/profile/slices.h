/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How the samples of each row spread over equal slices of a recording's time. A row and a slice in
 * which it has samples take about five bytes, however many those samples are.
 *
 * Each thread that collects samples writes a log of its own, which the profile then owns. A log
 * numbers rows as its thread did, and ->rows says what has become of each.
 */
#ifndef LIVEPERF_PROFILE_SLICES_H
#define LIVEPERF_PROFILE_SLICES_H

#include "base/saturate.h"
#include "format/recording.h"

/* Some of the samples of one row in one slice. A log can have several for the same two. */
struct slice_sum {
	u64 period;
	u32 count, slice;
};

struct slice_log {
	u64_vec first_positions; /* of each row's samples */
	u32_vec rows;		 /* the profile's id for each, or NO_ID if it was dropped */
	VEC(struct buf) packed;	 /* in pieces, since growing one would leave holes in the heap */

	/* While it is being written. */
	VEC(struct slice_sum) open; /* each row's latest sum */
	u64 first_time, unit;
	double scale;
	u32 last_slice;
};

void slice_log__init(struct slice_log *log, const struct recording *recording, u32 nr_slices);
void slice_log__exit(struct slice_log *log);

/* Packs the open sum of @row, and empties it. */
void slice_log__close_sum(struct slice_log *log, u32 row);

/* Counts a sample. A row that is new to the log has the next id. */
static inline void slice_log__add(struct slice_log *log, u32 row, u64 time, u64 position,
				  u64 period)
{
	u32 slice = min(
		saturate_u64((double)(max(time, log->first_time) - log->first_time) * log->scale),
		log->last_slice);
	struct slice_sum *sum;

	if (unlikely(row == log->open.nr)) {
		vec__push(&log->open, (struct slice_sum){ .slice = slice });
		vec__push(&log->first_positions, position);
	}
	sum = &log->open.items[row];
	if (sum->slice != slice || unlikely(sum->count == UINT32_MAX))
		slice_log__close_sum(log, row);
	sum->slice = slice;
	sum->period += period;
	sum->count++;
}

/* Ends the writing. Then ->rows has each row's own id. */
void slice_log__finish(struct slice_log *log);

/* Calls @fn for each sum of a finished log whose row the profile still has. */
void slice_log__read(const struct slice_log *log,
		     void (*fn)(void *ctx, u32 row, const struct slice_sum *sum), void *ctx);

#endif
