/* SPDX-License-Identifier: GPL-2.0-only */
/* How threads spend their time, to tell those that only sleep. A zeroed survey is empty. */
#ifndef LIVEPERF_PROFILE_IDLE_THREADS_H
#define LIVEPERF_PROFILE_IDLE_THREADS_H

#include "base/hash.h"
#include "base/vec.h"
#include "format/wall.h"

struct thread_times {
	u64 all, busy, starved;
};

struct thread_survey {
	VEC(struct thread_times) times;
	struct u64map by_tid; /* indexes in those */
};

void thread_survey__add(struct thread_survey *survey, s32 tid, enum thread_state state, u64 time);
void thread_survey__exit(struct thread_survey *survey);
bool thread_times__are_idle(const struct thread_times *times);

#endif
