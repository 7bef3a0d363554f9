/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where and when code that is in no file was made. A listing needs that to name what the code
 * calls. It borrows the machine, and belongs to one thread.
 */
#ifndef LIVEPERF_VIEW_CODE_ORIGINS_H
#define LIVEPERF_VIEW_CODE_ORIGINS_H

#include "model/machine.h"

struct code_origins {
	const struct machine *machine;
	struct u64map jit_by_dso, moment_by_dso;
	u32 **birth_by_load; /* for each jit; NULL until it is asked about */
	size_t nr_jits;
};

void code_origins__init(struct code_origins *origins, const struct machine *machine);
/* A zeroed one may be ended too. */
void code_origins__exit(struct code_origins *origins);

/*
 * Gives the space that announced the jitdump @dso, and the time of the function that starts at
 * @offset in it. What is not known is left as it is, here and below.
 */
void code_origins__find_jit(struct code_origins *origins, u32 dso, u64 offset, u32 *space,
			    u64 *time);
/* Gives the last moment at which the host's kernel mapped @dso. */
void code_origins__find_loaded(const struct code_origins *origins, u32 dso, u32 *moment);

#endif
