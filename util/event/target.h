/* SPDX-License-Identifier: GPL-2.0-only */
/* What is measured: which threads, on which CPUs. A zeroed target is empty. */
#ifndef LIVEPERF_EVENT_TARGET_H
#define LIVEPERF_EVENT_TARGET_H

#include "base/options.h"
#include "host/host.h"

/* As the command line has it. */
struct target_options {
	const char *pids, *tids, *user, *cpus;
	bool all_cpus;
	bool children;	     /* the descendants that those processes have now, too */
	bool may_have_ended; /* an id that no longer exists is passed over */
	bool per_thread;     /* one counter for each thread, and not one for each thread and CPU */
};

struct target_thread {
	pid_t pid, tid;
};

struct target {
	bool system_wide; /* every task on the CPUs, so there are no threads */
	bool attached;	  /* the threads were running already */
	bool any_cpu;	  /* counters follow their thread from CPU to CPU */
	u32_vec cpus, online;
	VEC(struct target_thread) threads;
	u32_vec left_out; /* descendants of the chosen processes */
};

/* With neither a choice in @options nor a command, the target is the whole machine. */
int target__init(struct target *target, struct host *host, const struct target_options *options,
		 bool has_command, struct error *err);
void target__exit(struct target *target);

/* Says so if descendants are left out. @option is what the command calls for them. */
void target__note_left_out(const struct target *target, const char *option, struct diag *diag);

/* Appends the descendants that its processes have got since, which may have inherited events. */
void target__find_newborn(const struct target *target, const struct host *host, u32_vec *pids);

/* Whether it is the command that is measured, so that the caller has to add its thread. */
static inline bool target__is_command(const struct target *target)
{
	return !target->system_wide && !target->attached;
}

/* Appends the numbers in a directory of procfs, such as "" or "12/task". */
void procfs__list_ids(const struct host *host, const char *dir, u32_vec *ids);

#endif
