/* SPDX-License-Identifier: GPL-2.0-only */
/* Which JIT code a recording could refer to, judged against the whole timeline. */
#ifndef LIVEPERF_REWRITE_JIT_USAGE_H
#define LIVEPERF_REWRITE_JIT_USAGE_H

#include "profile/resolver.h"

/* One process's use of one function, over one of its mappings. */
struct jit_use {
	u32 jit, birth, space;
	u32 mapping_moment; /* 0 where nothing was mapped */
};

struct jit_usage {
	INTERN(struct jit_use) uses; /* in no particular order */
	u64 **last_used; /* by jit and load: a time plus one, or 0 if nothing refers to it */
	size_t nr_jits;
};

/* Fills @usage from the samples, call chains, branch records and every word of dumped stacks. */
void jit_usage__find(struct jit_usage *usage, const struct session *session);
void jit_usage__exit(struct jit_usage *usage);

#endif
