/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a recording was made in the boot that is running, and when by the wall clock. */
#ifndef LIVEPERF_PROFILE_ORIGIN_H
#define LIVEPERF_PROFILE_ORIGIN_H

#include "model/machine.h"

/* @live says that the recording is being made now, on this machine. */
struct origin recording__find_origin(const struct recording *recording, bool live);

#endif
