/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * numba compiles Python functions through LLVM. With its switch on, it tells VTune's interface
 * about them, and writes no file. So --jit also names a library of ours, inside/collector.c, as the
 * one that is to be told, and that library writes a perf map.
 */
#ifndef LIVEPERF_RUNTIME_PYTHON_NUMBA_H
#define LIVEPERF_RUNTIME_PYTHON_NUMBA_H

#include "runtime/launch.h"

/* These are for Python's runtime_ops. */
void numba__switch_on(struct launch *launch);
bool numba__parse_name(const char *symbol, struct arena *arena, struct jit_name *name);

#endif
