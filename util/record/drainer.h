/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Empties the rings into a queue of bounded size. A thread of its own does so whenever the kernel
 * says that a ring is filling, and does nothing else, so no ring waits for the recorder's work.
 * When the queue is full the rings are left to overflow, and the kernel counts what they lose.
 *
 * The functions here are for one thread, which takes from the queue. A drainer must not move.
 */
#ifndef LIVEPERF_RECORD_DRAINER_H
#define LIVEPERF_RECORD_DRAINER_H

#include <stdatomic.h>

#include "base/parallel.h"
#include "record/ring.h"

/* What two passes over the rings have found. The second is for format/rounds.h. */
struct haul {
	struct buf records;
	u64_vec ends;	  /* in ->records, of what each ring had */
	size_t nr_first;  /* how many of those are from the first pass */
	u64 time;	  /* when it began, if the events' clock can be read; or 0 */
	bool overflowing; /* a ring was full */
	struct haul *next;
};

/* A zeroed drainer has not started. */
struct drainer {
	struct rings *rings;
	int ready_fd;		     /* readable when there is news */
	atomic_size_t live_counters; /* those of threads that have not ended */

	/* The rest is the drainer's own. */
	int poll_fd, wake_fd;
	const struct evlist *events;
	bool is_deaf;
	size_t next_event, next_counter; /* while it is, the first that may not have ended */
	struct task task;
	pthread_mutex_t lock; /* for the rings and all below */
	pthread_cond_t has_room;
	struct haul *first, *last, *spare;
	size_t nr_spare;
	size_t queued, limit; /* in bytes */
	bool stopping;
};

/* @priority is for SCHED_FIFO, or 0. Whatever this returns, the drainer is to be stopped. */
int drainer__start(struct drainer *drainer, struct rings *rings, const struct evlist *events,
		   int priority);
void drainer__stop(struct drainer *drainer);

/* From now on the kernel does not wake it. Somebody else has to, when a ring is filling. */
void drainer__stop_listening(struct drainer *drainer);
/* Any thread may call this one. */
void drainer__wake(struct drainer *drainer);

/* Drains the rings now, and takes the whole queue: a list, oldest first, that is never empty. */
struct haul *drainer__take(struct drainer *drainer);
/* Gives the first haul of such a list back, and returns the next. */
struct haul *drainer__finish_haul(struct drainer *drainer, struct haul *haul);

#endif
