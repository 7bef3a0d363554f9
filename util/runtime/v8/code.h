/* SPDX-License-Identifier: GPL-2.0-only */
/* The machine code that V8 has compiled into its heap. Its builtins are in its file instead. */
#ifndef LIVEPERF_RUNTIME_V8_CODE_H
#define LIVEPERF_RUNTIME_V8_CODE_H

#include "runtime/v8/deopts.h"
#include "runtime/v8/function.h"
#include "runtime/vm/known-code.h"

struct v8_isolates;

enum v8_code_kind {
	CODE_BASELINE,
	CODE_OPTIMIZED,
	CODE_REGEXP,
	CODE_BUILTIN, /* a copy of one, as each function has of the interpreter's under some
			 switches */
};

struct v8_code {
	struct known_code
		known; /* baseline code has no name until a frame has shown its function */
	enum v8_code_kind kind;
	u64 stream, object, data; /* the last is its deoptimization data, or its bytecode */
	u64 identity;
	u64 shared;			    /* of optimized code, when that was last checked */
	u64 bytecode;			    /* of baseline code, likewise */
	const struct v8_function *function; /* of baseline code that has its name */
	u32 nr_tries;			    /* to name it */
	u32 prologue;			    /* up to and with this offset, its frame is not built */
	struct buf bytes;		    /* a copy of its instructions */
	bool is_erased; /* those were breakpoints by then, as in newer versions once it is given up
			 */
	struct v8_deopts deopts;
};

extern const struct known_code_ops v8_code_ops;

/* Returns the code that has the byte at @address, or NULL. It lives until the next look begins. */
struct v8_code *v8__code(struct v8_isolates *v8, u64 address);
/* Names @code, if that is still to do. Only a @frame of baseline code leads to its function. */
void v8_code__find_name(struct v8_code *code, struct v8_isolates *v8,
			const struct unwind_state *frame);

#endif
