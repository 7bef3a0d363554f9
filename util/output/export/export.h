/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile in the formats of other tools. Each function returns 0, or the negative errno of a
 * failed write.
 */
#ifndef LIVEPERF_OUTPUT_EXPORT_EXPORT_H
#define LIVEPERF_OUTPUT_EXPORT_EXPORT_H

#include "profile/filter.h"

/* Gzipped protocol buffers. The profile has rows and lines. */
int export__pprof(const struct profile *profile, const struct filter *filter, int fd);
/* The Firefox Profiler's processed format. The profile has samples. */
int export__firefox(const struct profile *profile, const struct filter *filter, int fd);
/* perf's own JSON. The profile has samples. */
int export__json(const struct profile *profile, const struct filter *filter, int fd);

/* The wall-clock time of a recording's first sample, or failing that a guess; in nanoseconds. */
u64 profile__start_time(const struct profile *profile);

#endif
