/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Looks at blocked threads, at random times that have nothing to do with what they are doing. Each
 * wait is read at most once, so an idle thread costs nothing. The more threads need a look, the
 * longer until the next, which bounds the cost.
 *
 * The caller sets the first members and zeroes the rest. It belongs to the recorder's thread.
 */
#ifndef LIVEPERF_RECORD_WALL_LOOKER_H
#define LIVEPERF_RECORD_WALL_LOOKER_H

#include "record/wall/reasons.h"
#include "record/wall/threads.h"

struct looker {
	const struct stage *stage; /* from which the stacks go on to be unwound */
	const struct evsel *evsel; /* whose samples they are, as that stage has it */
	struct wall_threads *threads;
	struct reasons *reasons;
	u64 period;

	u64 last, next; /* when it went round, and when that is due again */
	u64 interval;	/* on average, as things are */
	u64 last_news, nr_applied;

	pid_t forbidden; /* the first process that could not be read */
	struct look look;
	struct buf out;
};

void looker__exit(struct looker *looker);

/* Looks at each thread that wants it. */
void looker__go_round(struct looker *looker, u64 now);
void looker__look_at(struct looker *looker, struct wall_thread *thread, u64 reach);

#endif
