/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A look at a thread from outside. While a thread is blocked, /proc gives its system call, stack
 * pointer and program counter, and its stack stands still. Nothing stops it from waking, so the
 * scheduler's counts are read before and after. One thread at a time may use a look.
 */
#ifndef LIVEPERF_HOST_LOOK_H
#define LIVEPERF_HOST_LOOK_H

#include <time.h>

#include "base/buf.h"
#include "host/remote.h"

#define NO_SYSCALL (-1)

enum look_result {
	LOOK_GONE,
	LOOK_RUNS,	/* or waits for a CPU */
	LOOK_FORBIDDEN, /* it is blocked, and only ->state is known */
	LOOK_FLEETING,	/* it was blocked, but woke before its stack was copied */
	LOOK_BLOCKED,
};

/* Zero it, and set the clock. It holds what was last seen. */
struct look {
	clockid_t clock;
	u64 time;   /* within the wait; if that was fleeting, perhaps just before it */
	char state; /* as ps shows it; 0 if the thread had woken by then */
	long syscall;
	bool is_32bit;
	u64 sp, pc; /* 0 for a thread of the kernel's */
	struct buf stack;
	struct buf kernel_stack; /* the text of /proc, which only root may read */
	bool is_settled;	 /* it was still in that wait when all had been read */
	bool has_delay;
	u64 delay; /* how long it has waited for a CPU in all its life */

	struct remote *remote;
	bool lacks_kernel_stacks;
};

void look__exit(struct look *look);

/* Copies at most @size bytes of its stack. */
enum look_result look__take(struct look *look, pid_t pid, pid_t tid, size_t size);

/* Returns the letter that ps shows for it, or 0 if it has ended. */
char thread__state(pid_t pid, pid_t tid);
/* Finds what a look has in ->delay. */
bool thread__delay(pid_t pid, pid_t tid, u64 *delay);

/* These parse the files "syscall" and "stack". The second takes a function's name off @text. */
enum look_result look__parse_syscall(struct look *look, const char *text);
bool kernel_stack__next(struct span *text, struct span *name);

#endif
