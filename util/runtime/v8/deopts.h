/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Optimized code ends with an exit for each place at which it can be given up. Those of its checks
 * come first, and then those of its calls. A frame whose code is given up during a call returns to
 * the exit of that call.
 */
#ifndef LIVEPERF_RUNTIME_V8_DEOPTS_H
#define LIVEPERF_RUNTIME_V8_DEOPTS_H

#include "runtime/v8/heap.h"
#include "runtime/v8/positions.h"

/* A zeroed one has no exits. Offsets are in the code. */
struct v8_deopts {
	u32 first_exit; /* its offset */
	u32 nr_checks;
	u32_vec calls; /* the offsets that they return to */
};

/* Leaves it without exits unless @data is deoptimization data. The code ends at @end. */
void v8_deopts__read(struct v8_deopts *deopts, struct v8_heap *heap, u64 data, u64 end);
void v8_deopts__exit(struct v8_deopts *deopts);

/* Returns where a frame that returns to @offset made its call. */
u64 v8_deopts__real_return(const struct v8_deopts *deopts, u64 offset);
/*
 * Before V8 14, Maglev's code has no table of positions, but its @relocations have one for each
 * exit. This makes @rows of those, for the last byte of each call.
 */
void v8_deopts__list_calls(const struct v8_deopts *deopts, struct span relocations,
			   v8_row_vec *rows);

#endif
