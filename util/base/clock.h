/* SPDX-License-Identifier: GPL-2.0-only */
/* The monotonic clock. */
#ifndef LIVEPERF_BASE_CLOCK_H
#define LIVEPERF_BASE_CLOCK_H

#include <time.h>

#include "base/types.h"

static inline u64 timespec__ns(const struct timespec *time)
{
	return time->tv_sec * NSEC_PER_SEC + time->tv_nsec;
}

static inline u64 clock__now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return timespec__ns(&now);
}

/* Returns the nanoseconds since 1970. */
static inline u64 clock__wall_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return timespec__ns(&now);
}

#endif
