/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads, in the background, the tables that a profile is all but certain to need, while one thread
 * still builds the machine: the kernel's, and those of the runtime whose jitdump is being read.
 * For a huge program it also forks the demangler's helper, while that is cheap.
 */
#ifndef LIVEPERF_PROFILE_HEAD_START_H
#define LIVEPERF_PROFILE_HEAD_START_H

#include "base/parallel.h"
#include "model/machine.h"

/* Waiting for a zeroed one does nothing. */
struct head_start {
	struct task task;
	struct dso *kernel, *runtime; /* either may be NULL */
	u64 runtime_offset;
};

/* @machine has had its side-band records. Its dsos must last until head_start__wait(). */
void head_start__begin(struct head_start *start, const struct machine *machine);

static inline void head_start__wait(struct head_start *start)
{
	task__wait(&start->task);
}

#endif
