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
	struct sighting seen;
};

struct v8_bytecodes {
	struct u64map by_address;
	VEC(struct v8_bytecode *) all;
	size_t weight; /* in bytes */
};

void v8_bytecodes__exit(struct v8_bytecodes *bytecodes);

/* Returns the SharedFunctionInfo of the closure in the frame at the frame pointer, or 0. */
u64 v8__shared_of_frame(struct v8_isolates *v8, const struct unwind_state *frame);
/* Returns the bytecode at @array if it has been read before and is still there, or NULL. */
struct v8_bytecode *v8__known_bytecode(struct v8_isolates *v8, u64 array);
/* Returns the bytecode of that frame, which is not optimized, or NULL if no function has it. */
struct v8_bytecode *v8__bytecode_of_frame(struct v8_isolates *v8, const struct unwind_state *frame);
/*
 * Returns the bytecode at @array, which @frame runs or is about to; or NULL. A function that has
 * been called and has no frame yet has its closure in a register.
 */
struct v8_bytecode *v8__bytecode_near(struct v8_isolates *v8, u64 array,
				      const struct unwind_state *frame);
/* Returns the bytecode of the frame only if its closure has it, which proves what it is. */
struct v8_bytecode *v8__proven_bytecode(struct v8_isolates *v8, const struct unwind_state *frame);

/* Returns the made-up address of the bytecode at @offset in the interpreter, or 0. */
u64 v8_bytecode__interpreted(struct v8_bytecode *bytecode, struct vm *vm, u64 offset);

#endif
