/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads CPython's code objects: a function's name, its file and its table of lines. */
#ifndef LIVEPERF_RUNTIME_PYTHON_CODE_H
#define LIVEPERF_RUNTIME_PYTHON_CODE_H

#include "runtime/walk/interpreter.h"

/* The describe operation of struct interpreter_ops. */
bool python__describe(const struct interpreter *interpreter, struct remote *remote,
		      const struct walk_frame *frame, struct arena *arena,
		      struct lang_function *function);

/* Fills the rows of @function, which has its first line, from a @table of version 3.@minor. */
void python__decode_lines(u32 minor, struct span table, struct lang_function *function);

#endif
