// SPDX-License-Identifier: GPL-2.0-only
#include "profile/idle-threads.h"

/* An idle thread has less than one part in so many of work or I/O, and of waiting for a CPU. */
#define IDLE_RATIO    1000
#define STARVED_RATIO 10

void thread_survey__add(struct thread_survey *survey, s32 tid, enum thread_state state, u64 time)
{
	u32 *index = u64map__slot(&survey->by_tid, (u32)tid);

	if (*index == NO_ID) {
		*index = survey->times.nr;
		vec__push(&survey->times, (struct thread_times){ 0 });
	}
	survey->times.items[*index].all += time;
	if (state == STATE_RUNNING || state == STATE_IO)
		survey->times.items[*index].busy += time;
	else if (state == STATE_RUNNABLE)
		survey->times.items[*index].starved += time;
}

void thread_survey__exit(struct thread_survey *survey)
{
	u64map__exit(&survey->by_tid);
	vec__exit(&survey->times);
}

bool thread_times__are_idle(const struct thread_times *times)
{
	return times->busy < times->all / IDLE_RATIO && times->starved < times->all / STARVED_RATIO;
}
