/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each thread's life as stretches of running and of waiting, as a recording's switch records say.
 * The caller owns the result. Nothing here keeps state, so it is safe across threads.
 */
#ifndef LIVEPERF_PROFILE_STRETCHES_H
#define LIVEPERF_PROFILE_STRETCHES_H

#include "format/recording.h"
#include "format/wall.h"

struct stretch {
	u64 start, end; /* equal if its length is not known */
	s32 tid;
	enum thread_state state;
};

typedef VEC(struct stretch) stretch_vec;

/* Appends them in the order of their starts. Those that are open at @end stop there. */
void recording__list_stretches(const struct recording *recording, u64 end, stretch_vec *stretches);

#endif
