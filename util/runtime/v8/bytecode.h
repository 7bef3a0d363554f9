/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The bytecode that has been read, by its address. A closure often dies or moves within
 * milliseconds, and bytecode seldom does, so a frame is known by the latter. What a zeroed table
 * gives out lives as long as the table.
 */
#ifndef LIVEPERF_RUNTIME_V8_BYTECODE_H
#define LIVEPERF_RUNTIME_V8_BYTECODE_H

#include "runtime/v8/function.h"
#include "runtime/v8/positions.h"

struct v8_isolates;

struct v8_bytecode {
	const struct v8_function *function;
	u64 array, shared;
	u32 size;
	v8_row_vec rows;
	u64 interpreted; /* its made-up address; 0 until it is needed */

	u64 positions; /* the table that the rows are from, which V8 makes only when it needs it */
	u64 checked;   /* the last round in which it was seen to be there */
};

struct v8_bytecodes {
	struct u64map by_address;
	VEC(struct v8_bytecode *) all;
	size_t weight; /* in bytes */
};

void v8_bytecodes__exit(struct v8_bytecodes *bytecodes);

/* Returns the SharedFunctionInfo of the closure in the frame at the frame pointer, or 0. */
u64 v8__shared_of_frame(struct v8_isolates *v8, const struct unwind_state *frame);
/* Returns the bytecode of that frame, which is not optimized, or NULL if no function has it. */
struct v8_bytecode *v8__bytecode_of_frame(struct v8_isolates *v8, const struct unwind_state *frame);
/* The same, but only if the frame's closure has it, which shows that the frame is such a one. */
struct v8_bytecode *v8__proven_bytecode(struct v8_isolates *v8, const struct unwind_state *frame);

/* Returns the made-up address of the bytecode at @offset in the interpreter, or 0. */
u64 v8_bytecode__interpreted(struct v8_bytecode *bytecode, struct vm *vm, u64 offset);

#endif
