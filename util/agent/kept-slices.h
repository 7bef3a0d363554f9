/* SPDX-License-Identifier: GPL-2.0-only */
/* The folder in which --keep has the slices of the last minutes. */
#ifndef LIVEPERF_AGENT_KEPT_SLICES_H
#define LIVEPERF_AGENT_KEPT_SLICES_H

#include "base/types.h"

#define KEPT_SLICE_NAME "perf.data"

/* Removes the slices in @dir that ended more than @keep nanoseconds ago. */
void kept_slices__expire(const char *dir, u64 keep);

#endif
