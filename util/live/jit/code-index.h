/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where the functions that a jitdump or perf map lists are, in memory and in that file. It forgets
 * a function once later code has replaced it and no sample can refer to it any more, so its size
 * follows the code that is there and not all that ever was.
 *
 * A zeroed index is empty. One thread at a time may use it.
 */
#ifndef LIVEPERF_LIVE_JIT_CODE_INDEX_H
#define LIVEPERF_LIVE_JIT_CODE_INDEX_H

#include "base/sort.h"
#include "base/vec.h"

/* A function, or a part of one that later code has left over. */
struct code {
	u64 start;
	u64 time;		   /* when it came to be, or a time before that */
	u64 record, debug, unwind; /* as in struct jit_load; a map's line is its record */
	u32 length;		   /* of this part */
	u32 cut, size;		   /* how far into the function it starts, and that one's size */
	u32 pid;
	u64 check; /* its number in a dump, or the length of its line */
};

typedef VEC(struct code) code_vec;

struct code_index {
	code_vec settled; /* by address; none overlap */
	code_vec recent;  /* in the order of the file */
	bool keeps_all;	  /* a later function need not have replaced an earlier one */
};

static inline u64 code__function_start(const struct code *code)
{
	return code->start - code->cut;
}

void code_index__exit(struct code_index *index);

static inline void code_index__add(struct code_index *index, const struct code *code)
{
	vec__push(&index->recent, *code);
}

/* Makes every function a recent one again, and from now on forgets none. */
void code_index__keep_all(struct code_index *index);

/*
 * Forgets what was replaced by the time @horizon. That takes time in proportion to the whole index,
 * so it waits until the recent functions are one in @ratio. Returns whether it has done it.
 */
bool code_index__settle(struct code_index *index, u64 horizon, size_t ratio);

/*
 * Calls @found for each function that was ever at one of @nr addresses, which are ascending keys,
 * with that address's value. Of the functions at one address, the oldest comes first.
 */
void code_index__find(const struct code_index *index, const struct keyed *addresses, size_t nr,
		      void (*found)(void *ctx, const struct code *code, u64 value), void *ctx);

#endif
