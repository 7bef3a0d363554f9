/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds CPython in a file and in a process, and its threads. */
#ifndef LIVEPERF_RUNTIME_PYTHON_INTERPRETER_H
#define LIVEPERF_RUNTIME_PYTHON_INTERPRETER_H

#include "runtime/walk/interpreter.h"

/* What the file says, in an interpreter's ->facts. */
struct python_facts {
	u64 runtime, code_type; /* the linker's addresses */
	u32 version;		/* as Py_Version has it */
} __attribute__((may_alias));

/* The minor version from which CPython can name its functions itself. */
#define FIRST_WITH_TRAMPOLINES 12

extern const struct interpreter_ops python_interpreter;

/* Returns whether the frames of version 3.@minor can be read. */
bool python__is_known(long minor);

#endif
