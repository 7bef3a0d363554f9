/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Waiting time, for a recording that has samples of context switches and also their records. Each
 * such sample is given the wait that follows it, and some of its thread's that have no sample.
 *
 * A zeroed one is empty. Once it is built it is read-only and safe across threads.
 */
#ifndef LIVEPERF_PROFILE_WAITS_H
#define LIVEPERF_PROFILE_WAITS_H

#include "profile/stretches.h"

struct waits {
	stretch_vec stretches;
	/* A wait's index by the position of its sample, ascending. A sample's own is its first. */
	VEC(struct keyed) shares;
	u64 unsampled_time; /* of the threads that have no sample at all */
};

/* The waits that one sample stands for. */
struct sample_waits {
	const struct waits *waits;
	size_t first, nr;
};

bool recording__can_count_waits(const struct recording *recording);

/* Sets ->counts_waits of those events, and extends ->last_time to the end of the last wait. */
void waits__init(struct waits *waits, struct recording *recording);
void waits__exit(struct waits *waits);

struct sample_waits waits__of_sample(const struct waits *waits, u64 position);
/* When the last of them ended. */
u64 sample_waits__end(struct sample_waits list);

static inline const struct stretch *sample_waits__get(struct sample_waits list, size_t index)
{
	return &list.waits->stretches.items[list.waits->shares.items[list.first + index].value];
}

#endif
