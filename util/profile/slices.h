/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How the samples of each row spread over equal slices of a recording's time. A row and a slice in
 * which it has samples take about four bytes, however many those samples are.
 *
 * Each thread that collects samples writes a log of its own, which the profile then owns. A log
 * numbers rows as its thread did, and ->rows says what has become of each.
 */
#ifndef LIVEPERF_PROFILE_SLICES_H
#define LIVEPERF_PROFILE_SLICES_H

#include "base/saturate.h"
#include "format/recording.h"
#include "profile/spans.h"

/*
 * Some of the samples of one row in one slice. A log can have several sums for the same two. A
 * sample that lasts for several slices is counted in its last, so the others have only a period.
 */
struct slice_sum {
	u32 row;
	u64 period, count;
};

struct slice_log {
	struct packed_slice *slices;
	struct arena arena;
	u32 nr_slices;
	u64 first_time, duration;
	double scale;

	struct span_log spans; /* of the same samples and rows */

	u32_vec rows; /* the profile's id for each, or NO_ID if it was dropped */
};

/* When the time begins that the samples stand for. With --wall, that is before the first. */
u64 recording__start_time(const struct recording *recording);

/* @nr_samples is for span_log__init(). */
void slice_log__init(struct slice_log *log, const struct recording *recording, u32 nr_slices,
		     u64 nr_samples);
void slice_log__exit(struct slice_log *log);

static inline u32 slice_log__slice_of(const struct slice_log *log, u64 time)
{
	u64 slice =
		saturate_u64((double)(max(time, log->first_time) - log->first_time) * log->scale);

	return min(slice, log->nr_slices - 1);
}

/*
 * Returns how much of the @length nanoseconds before @end lie in the last slice that they touch,
 * and sets @slice to it. All slices that are covered in full get the very same length.
 */
u64 slice_log__last_part(const struct slice_log *log, u64 end, u64 length, u32 *slice);

void slice_log__add(struct slice_log *log, u32 slice, struct slice_sum sum);

/* Calls @fn for each sum in @slice whose row the profile still has, with the profile's id. */
void slice_log__read(const struct slice_log *log, u32 slice,
		     void (*fn)(void *ctx, struct slice_sum sum), void *ctx);

#endif
