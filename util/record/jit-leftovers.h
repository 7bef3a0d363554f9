/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The files that --jit made processes write, from when the recorder is done with them until they
 * are removed. A zeroed list is empty. One thread at a time may use it.
 */
#ifndef LIVEPERF_RECORD_JIT_LEFTOVERS_H
#define LIVEPERF_RECORD_JIT_LEFTOVERS_H

#include "live/jit/processes.h"

struct jit_leftovers {
	VEC(struct leftover) files;
	/* Of those that were added since the last removal: how many, and their size on disk. */
	u64 nr_new, size;
};

void jit_leftovers__exit(struct jit_leftovers *leftovers);
void jit_leftovers__add(struct jit_leftovers *leftovers, const struct jit_process *process);

/*
 * Removes the files, and what their runtimes wrote beside them. Those stay listed that a process in
 * @followed, which may be NULL, has taken over, or whose process still runs at @deadline, by the
 * monotonic clock.
 */
void jit_leftovers__remove(struct jit_leftovers *leftovers, const struct jit_processes *followed,
			   u64 deadline);

#endif
