/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gives back the disk space that replaced code takes in a jitdump or perf map, while its runtime
 * goes on writing. The file keeps its size and stays valid: each stretch that is no longer needed
 * becomes one record that readers skip, or one comment, with a hole in it.
 */
#ifndef LIVEPERF_LIVE_JIT_TRIM_H
#define LIVEPERF_LIVE_JIT_TRIM_H

#include "live/jit/source.h"

/* Does nothing until the file has grown by a good part since the last time. */
int jit_source__trim(struct jit_source *source);

#endif
