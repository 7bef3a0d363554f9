/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Work on several cores. Threads last only as long as the call or task that made them, and
 * block every asynchronous signal. Where none can be made, the caller does the work.
 */
#ifndef LIVEPERF_BASE_PARALLEL_H
#define LIVEPERF_BASE_PARALLEL_H

#include <pthread.h>
#include <sched.h>

#include "base/buf.h"

#define MAX_WORKERS 16

/* Returns the number of usable cores, or $LIVEPERF_THREADS, up to MAX_WORKERS. */
unsigned int parallel__workers(void);

/* Calls @fn for each item below @nr. Items start in order; @worker is below @workers. */
void parallel__for(unsigned int workers, size_t nr,
		   void (*fn)(void *ctx, unsigned int worker, size_t item), void *ctx);

/*
 * Runs as parallel__for() does, and writes what each call adds to @out to @fd in the order of the
 * items. It stops at a write error.
 */
int parallel__write(unsigned int workers, size_t nr,
		    void (*fn)(void *ctx, unsigned int worker, size_t item, struct buf *out),
		    void *ctx, int fd);

/* One function call in the background. Waiting for a zeroed or finished task does nothing. */
struct task {
	pthread_t thread;
	bool running;
	void (*fn)(void *ctx);
	void *ctx;
	cpu_set_t cpus; /* that it is to have, if it is born with fewer */
};

void task__start(struct task *task, void (*fn)(void *ctx), void *ctx);
/* The same, but with only one core to use the caller does it at once. */
void task__start_beside(struct task *task, void (*fn)(void *ctx), void *ctx);
/* For a function that the caller cannot run in its place. Returns 0 or a negative errno. */
int task__start_thread(struct task *task, void (*fn)(void *ctx), void *ctx);
void task__wait(struct task *task);
/* Returns false if it still runs after @ns, and then leaves it to itself. */
bool task__wait_at_most(struct task *task, u64 ns);

#endif
