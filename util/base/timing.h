/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How much of a command more cores cannot shorten, for `perf bench`. That is the time outside
 * parallel loops, and in each loop its longest item and what it does in turn, such as writing.
 *
 * A timed command runs all its loops on one thread, which keeps the account of the whole process.
 */
#ifndef LIVEPERF_BASE_TIMING_H
#define LIVEPERF_BASE_TIMING_H

#include "base/types.h"

struct loop_timing {
	struct loop_timing *outer;
	u64 item_start, longest, all, in_turn;
	u64 saved_in_item; /* by the loops inside the current one */
};

/* Starts the account if $LIVEPERF_TIMING is set. It is printed at exit. */
void timing__start(void);
/* Whether the calling thread keeps the account. The rest is for that thread alone. */
bool timing__is_on(void);

void loop_timing__begin(struct loop_timing *loop);
void loop_timing__end_item(struct loop_timing *loop);
void loop_timing__end(struct loop_timing *loop);
/* Says that @ns of the current item cannot overlap with the same part of any other. */
void timing__add_in_turn(u64 ns);

#endif
