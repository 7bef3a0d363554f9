/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the files of a process in live/jit/processes.h. We may be root and it may be anyone, so a
 * file counts only if that process could plainly have written it.
 */
#ifndef LIVEPERF_LIVE_JIT_FIND_FILES_H
#define LIVEPERF_LIVE_JIT_FIND_FILES_H

#include "live/jit/processes.h"

/* File times are coarse, and clocks get adjusted. In seconds. */
#define FILE_AGE_SLACK 5

/* Asks the system who and where @process is, and marks it as watched. */
void jit_processes__identify(struct jit_processes *processes, struct jit_process *process);
void jit_processes__open_dump(struct jit_processes *processes, struct jit_process *process,
			      const struct mmap_record *marker);
/* Looks for a perf map that has appeared since the last look, or has been replaced. */
void jit_processes__look_for_map(struct jit_processes *processes, struct jit_process *process);

#endif
