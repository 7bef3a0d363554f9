/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decodes samples again, for a profile that has their frames and contexts but kept neither the
 * samples nor their stacks. It adds nothing to the profile, which it borrows.
 *
 * Several threads may call replay__decode() at once, each with its own @worker and block.
 */
#ifndef LIVEPERF_PROFILE_REPLAY_H
#define LIVEPERF_PROFILE_REPLAY_H

#include "profile/admit.h"

/* A zeroed one is empty. */
struct sample_block {
	VEC(struct profile_sample) samples;
	VEC(struct stack) stacks; /* what the samples' ->stack are indexes in */
};

/* It must not be moved once it is initialized. */
struct replay {
	const struct profile *profile;
	struct gate gate;
	struct frame_table table; /* a sealed view of the profile's */
	bool *ends_stack;	  /* by frame, for ->ignore_callees; or NULL */
	struct walker *walkers[MAX_WORKERS];
};

void replay__init(struct replay *replay, const struct profile *profile);
void replay__exit(struct replay *replay);

/* Replaces what @block has with the samples at these @nr @positions that the profile counts. */
void replay__decode(struct replay *replay, unsigned int worker, const u64 *positions, size_t nr,
		    struct sample_block *block);

void sample_block__exit(struct sample_block *block);

#endif
