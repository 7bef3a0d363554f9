/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The threads whose time is accounted for, each with its ledger. Records come in runs from each
 * CPU, and a thread moves between those. So they are noted first, and later applied in the order of
 * time. Zero the table. It belongs to the recorder's thread.
 */
#ifndef LIVEPERF_RECORD_WALL_THREADS_H
#define LIVEPERF_RECORD_WALL_THREADS_H

#include "record/stage.h"
#include "record/wall/ledger.h"

struct wall_thread {
	pid_t pid, tid;
	s32 cpu; /* where it last ran */
	u64 end; /* 0 while it lives */
	bool is_listed, is_closed, is_shown;
	struct ledger ledger;
	struct buf switch_sample; /* the record, if its present wait began with one */
};

typedef VEC(struct wall_thread *) wall_thread_vec;

struct wall_threads {
	wall_thread_vec all;
	wall_thread_vec unseen; /* all that want a look, and some that no longer do */
	u64 time;		/* all that happened until then has been applied */
	u64 nr_applied, nr_switch_samples;

	struct u64map by_tid;
	VEC(struct happening) happenings;
	VEC(struct keyed) order;
};

void wall_threads__exit(struct wall_threads *threads);

struct wall_thread *wall_threads__find(const struct wall_threads *threads, pid_t tid);
/* Adds one that was there already. */
void wall_threads__add_running(struct wall_threads *threads, pid_t pid, pid_t tid);
void wall_threads__list(struct wall_threads *threads, struct wall_thread *thread);
/* After records were lost, nothing is known of what any thread is doing. */
void wall_threads__doubt(struct wall_threads *threads);
/* Deletes those that were closed and had ended by the time @horizon. */
void wall_threads__forget(struct wall_threads *threads, u64 horizon);

/* Notes a record that reached @stage: a switch, or one that tells of a task. */
void wall_threads__note(struct wall_threads *threads, const struct stage *stage,
			const struct record *record);
void wall_threads__note_switch_sample(struct wall_threads *threads, const struct stage *stage,
				      const struct record *record);
/* Applies what happened until @time. Emits from @stage the samples of switches that are of use. */
void wall_threads__apply(struct wall_threads *threads, const struct stage *stage, u64 time);

/* Decodes the thread's sample of a switch. Without one, the cause is 0. */
struct clues wall_thread__switch_sample(const struct wall_thread *thread, const struct stage *stage,
					struct sample *sample);

#endif
