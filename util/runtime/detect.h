/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds out which runtimes are in a process. The names of its programs and libraries tell, unless a
 * runtime is linked into a program of another name. Then the form of its names for code does.
 */
#ifndef LIVEPERF_RUNTIME_DETECT_H
#define LIVEPERF_RUNTIME_DETECT_H

#include "model/machine.h"
#include "runtime/runtime.h"

/* Returns those of a running process, and sets @has_dump if it has announced a jitdump. */
runtime_set runtimes__of_process(pid_t pid, bool *has_dump);

/* Both return an array, to be freed. This one has the runtimes of each of the machine's spaces. */
runtime_set *runtimes__by_space(const struct machine *machine);
/* This one has, for each dso, the runtimes of the spaces that it is in. */
runtime_set *runtimes__by_dso(const struct machine *machine);

/* Returns the runtime that knows the most of these @nr symbols for its own, or NO_RUNTIME. */
enum runtime runtime__of_symbols(const char *const *symbols, size_t nr);

#endif
