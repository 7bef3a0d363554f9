/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records that a live session is shown at one time, in their order. They need not lie side by
 * side, so stack dumps can stay where they are. One thread at a time may use it.
 */
#ifndef LIVEPERF_LIVE_BATCH_H
#define LIVEPERF_LIVE_BATCH_H

#include "format/recording.h"

/* A zeroed one is empty. */
struct batch {
	VEC(struct span) parts; /* one without data is the next so many bytes of ->copies */
	struct buf copies;
};

void batch__exit(struct batch *batch);
void batch__clear(struct batch *batch);

/* Each part becomes a segment, and a position has no room for the index of any more. */
static inline bool batch__is_full(const struct batch *batch)
{
	return batch->parts.nr == BIT(64 - POSITION_BITS);
}

/* Both append whole records to a batch that is not full. */
void batch__copy(struct batch *batch, struct span records);
/* The caller keeps @records until the batch is cleared. */
void batch__borrow(struct batch *batch, struct span records);

/* As recording__set_batch(), with a segment for each part. They hold until the batch changes. */
int batch__show(const struct batch *batch, struct recording *recording, struct error *err);

#endif
