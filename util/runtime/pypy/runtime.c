// SPDX-License-Identifier: GPL-2.0-only
/* PyPy can only be recognized, so that the user is told why its code has no names. */
#include "runtime/runtime.h"

const struct runtime_ops pypy_runtime = {
	.name = "PyPy",
	.language = "Python",
	.frame_type = "pypy",
	.programs = STR_LIST("pypy*([0-9.])", "libpypy*"),
	.advice = "no switch exists that makes it write a jitdump or perf map",
};
