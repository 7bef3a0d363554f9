/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Empties the rings into a queue of bounded size. A thread of its own does so whenever the kernel
 * says that a ring is filling, and does nothing else, so no ring waits for the recorder's work.
 * When the queue is full the rings are left to overflow, and the kernel counts what they lose.
 *
 * The thread that takes from the queue drains the rings too, and may leave large stack dumps in
 * them (record/haul.h). If it is still busy when a ring is filling, the drainer's thread copies
 * those dumps after all and frees their room, without waiting for it.
 *
 * The functions here are for one thread, which takes from the queue. A drainer must not move.
 */
#ifndef LIVEPERF_RECORD_DRAINER_H
#define LIVEPERF_RECORD_DRAINER_H

#include <stdatomic.h>

#include "base/parallel.h"
#include "record/haul.h"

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
	struct haul *lent;
	struct task task;
	pthread_mutex_t lock; /* for the rings and all below */
	pthread_cond_t has_room;
	const struct recording *layout;
	enum dump_handling handling;
	struct haul *_Atomic with_gaps; /* the one whose dumps hold room in the rings, or NULL */
	struct haul *first, *last, *spare;
	size_t nr_spare;
	size_t queued, limit; /* in bytes */
	bool found_full;      /* some ring, since the last haul */
	bool stopping;
};

/* @priority is for SCHED_FIFO, or 0. Whatever this returns, the drainer is to be stopped. */
int drainer__start(struct drainer *drainer, struct rings *rings, const struct evlist *events,
		   int priority);
void drainer__stop(struct drainer *drainer);

/* From now on it copies less of stack dumps. @layout has to last until it is stopped. */
void drainer__spare_dumps(struct drainer *drainer, const struct recording *layout,
			  enum dump_handling handling);
/* From now on the kernel does not wake it. Somebody else has to, when a ring is filling. */
void drainer__stop_listening(struct drainer *drainer);
/* Any thread may call this one. */
void drainer__wake(struct drainer *drainer);

/* Drains the rings now, and takes the whole queue: a list, oldest first, that is never empty. */
struct haul *drainer__take(struct drainer *drainer);
/* Frees the room that the first haul of such a list takes in the queue, and returns the next. */
struct haul *drainer__lend_haul(struct drainer *drainer, struct haul *haul);
/* The records of the hauls that were lent are no longer read. */
void drainer__reclaim(struct drainer *drainer);

/*
 * Returns whether the dump of @sample is missing, and then gives the kernel's own record. That may
 * be written over at any time: what was read of it counts only if the next function then says so.
 */
bool drainer__find_original(const struct drainer *drainer, const struct record *sample,
			    struct record *original);
/* If it returns false, no dump is missing any more. */
bool drainer__has_kept_originals(struct drainer *drainer);
/* Nor is any after this. */
void drainer__fetch_dumps(struct drainer *drainer);

#endif
