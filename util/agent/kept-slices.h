/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The folder in which --keep has the slices of the last minutes, with the programs that they need.
 * One thread at a time may make them expire.
 */
#ifndef LIVEPERF_AGENT_KEPT_SLICES_H
#define LIVEPERF_AGENT_KEPT_SLICES_H

#include "base/types.h"

/* A zeroed one keeps nothing. */
struct kept_slices {
	char *dir;
	char *output, *cache; /* for the recorder */
	u64 length;	      /* in nanoseconds */
	u64 cache_swept_at;   /* by the monotonic clock */
};

void kept_slices__init(struct kept_slices *slices, const char *state_dir, u64 length);
void kept_slices__exit(struct kept_slices *slices);
/* Removes the slices that have ended too long ago, and now and then what only those needed. */
void kept_slices__expire(struct kept_slices *slices);

#endif
