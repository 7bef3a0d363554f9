/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A process is read after its sample, and may have freed or moved something in between. What was
 * seen at an address both before and after the sample was there. What was seen only on one side is
 * taken to have been there too, for a while. But in a process that has been putting new things in
 * the place of running ones, it counts only if there was no time for a collection in between.
 *
 * Times are in nanoseconds, on one clock.
 */
#ifndef LIVEPERF_RUNTIME_VM_SIGHTING_H
#define LIVEPERF_RUNTIME_VM_SIGHTING_H

#include "base/types.h"

/* When something was first and last seen at its address. A zeroed one has not been seen. */
struct sighting {
	u64 first, last;
};

/* The times of the reading of one process. */
struct vm_times {
	u64 sample; /* the one that is being unwound */
	u64 look;   /* nothing that is read now is older than this */
	u64 unsettled_until;
	/* The look that last found its count of collections changed; 0 if that cannot be read. */
	u64 collected;
	u64 collected_fully; /* likewise, for those of the whole heap */
};

static inline bool vm_times__is_unsettled(const struct vm_times *times)
{
	return times->sample < times->unsettled_until;
}

/* It has been seen in this look, which has gone on until @now. */
void sighting__note(struct sighting *seen, const struct vm_times *times, u64 now);
/* Something else has been found in its place. */
void sighting__note_replaced(const struct sighting *seen, struct vm_times *times);

/* Returns whether looking again can tell no more about the sample. */
bool sighting__is_current(const struct sighting *seen, const struct vm_times *times);
/* Returns whether it may name a frame of the sample. Of a process that @has_ended, more may. */
bool sighting__covers_sample(const struct sighting *seen, const struct vm_times *times,
			     bool has_ended);

#endif
