/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How many of a program's threads were on a CPU at each moment, as its switch records say. Nothing
 * here keeps state, so it is safe across threads.
 */
#ifndef LIVEPERF_PROFILE_PARALLELISM_H
#define LIVEPERF_PROFILE_PARALLELISM_H

#include "format/recording.h"

#define MAX_PARALLELISM UINT16_MAX

/* Returns 0 if parallelism can be counted in it. @err may be NULL. */
int recording__check_parallelism(const struct recording *recording, struct error *err);
/* Whether it was made with --latency. */
bool recording__is_for_latency(const struct recording *recording);

/* By the number of side-band records that have gone by; never 0. To be freed. */
u16 *recording__count_parallelism(const struct recording *recording);

#endif
