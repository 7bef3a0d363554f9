/* SPDX-License-Identifier: GPL-2.0-only */
/* V8's tables from offsets in code to places in scripts. The bytes are untrusted. Safe across
 * threads. */
#ifndef LIVEPERF_RUNTIME_V8_POSITIONS_H
#define LIVEPERF_RUNTIME_V8_POSITIONS_H

#include "runtime/v8/layout.h"

struct v8_position {
	s32 offset;   /* in a script; negative if it is in none */
	s32 inlining; /* which of the inlined calls it is in; negative for the function itself */
};

#define V8_NOWHERE ((struct v8_position){ -1, -1 })

/* The code from ->start on, up to the next row, is of one position. */
struct v8_row {
	u64 start;
	struct v8_position position;
};

typedef VEC(struct v8_row) v8_row_vec;

struct v8_position v8_position__unpack(u64 packed);

/* Fills @rows, which are then ascending, and begin with one at 0. */
void v8_rows__decode(v8_row_vec *rows, struct span table, u32 major);
/* Returns the index of the row that has @offset. */
size_t v8_rows__find(const v8_row_vec *rows, u64 offset);

/*
 * The same for baseline code, whose @table has only the size of the code for each bytecode. It goes
 * through the @bytecode and the rows @of_bytecode. Returns the size of the prologue.
 */
u32 v8_rows__decode_baseline(v8_row_vec *rows, struct span table, const struct v8_layout *layout,
			     struct span bytecode, const v8_row_vec *of_bytecode);

/*
 * The first instructions of a loop often have no position, and so would get that of what comes
 * before the loop. This gives them the next one. A loop in @code is known by its padding.
 */
void v8_rows__extend_to_loop_heads(v8_row_vec *rows, struct span code);
/* @start may not be before that of the last row. */
void v8_rows__add(v8_row_vec *rows, u64 start, struct v8_position position);

#endif
