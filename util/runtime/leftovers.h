/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Says which files a runtime leaves behind because of --jit, so that record can remove them. The
 * runtime of a process may be unknown, as in a program that embeds one, so every row is asked.
 */
#ifndef LIVEPERF_RUNTIME_LEFTOVERS_H
#define LIVEPERF_RUNTIME_LEFTOVERS_H

#include "runtime/runtime.h"

/* What a process's own command line asks for, and what therefore has to stay. */
struct wanted_files {
	bool all;
	runtime_set side_files;
};

/* @args ends with NULL. */
struct wanted_files wanted_files__of(const char *const *args);

/* Returns whether @name is an unwanted file that the process @pid wrote beside its jitdump. */
bool leftovers__has_file(const char *name, pid_t pid, struct wanted_files wanted);
/* Returns whether the directory @path was made for a single jitdump. */
bool leftovers__has_dir(const char *path);

#endif
