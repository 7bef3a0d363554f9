/* SPDX-License-Identifier: GPL-2.0-only */
/* Sums one thread's samples into the rows of its profile, and logs in which slice of time each was.
 */
#ifndef LIVEPERF_PROFILE_COLLECT_SLICER_H
#define LIVEPERF_PROFILE_COLLECT_SLICER_H

#include "profile/profile.h"

struct slicer;

/* It borrows @profile, whose options have slices. */
struct slicer *slicer__new(struct profile *profile);
/* Completes the rows, hands the log over, and frees the slicer. */
void slicer__finish(struct slicer *slicer, struct slice_log *log);

/* Returns the row. */
u32 slicer__add(struct slicer *slicer, const struct row *key, u64 time, u64 period);
/* Deals a sample of --wall out to the slices that it lasted for, from the last backwards. */
void slicer__spread(struct slicer *slicer, const struct row *key, u64 end, u64 period);

#endif
