/* SPDX-License-Identifier: GPL-2.0-only */
/* A part of a whole, as every view works it out and prints it. */
#ifndef LIVEPERF_OUTPUT_PERCENT_H
#define LIVEPERF_OUTPUT_PERCENT_H

#include "base/buf.h"

static inline double percent__of(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* Appends a share as "%*.2f%%", in red or green if it is large and @colour is set. */
void percent__print(double percent, int width, bool colour, struct buf *out);

#endif
