/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What /proc says about one running process. Every answer is of this instant, and every text in it
 * is the process's own choice. For what has to outlast the process, see host/processes.h. Safe
 * across threads.
 */
#ifndef LIVEPERF_HOST_PROCESS_H
#define LIVEPERF_HOST_PROCESS_H

#include "base/buf.h"
#include "base/vec.h"

/* Identifies how a process sees the file system: its mount namespace and its root directory. */
struct root_id {
	u64 mounts, device, inode;
};

struct process_status {
	pid_t inner_pid; /* what getpid() tells it */
	uid_t uid;
	u64 caught_signals;
};

/* What /proc/PID/stat says. */
struct process_account {
	char comm[16];
	char state; /* of its first thread */
	pid_t parent;
	bool is_of_kernel;
	bool is_ending; /* all its threads are, so its memory may have gone */
	u64 cpu_ns;	/* with that of the children that it has waited for */
};

bool process_account__parse(struct process_account *account, const char *text);
/* Returns false if the process has gone. */
bool process__account(pid_t pid, struct process_account *account);
bool process__exists(pid_t pid);
/* Returns false if the process has ended. */
bool process__status(pid_t pid, struct process_status *status);
/* Returns when it started by the wall clock, to within a second or two, or @otherwise. */
time_t process__start_time(pid_t pid, time_t otherwise);
/* Returns its parent if it is a fork of that one which has executed nothing since, or else 0. */
pid_t process__forker(pid_t pid);

/* Returns false if the process has ended or may not be looked at. A @pid of 0 is this process. */
bool process__root_id(pid_t pid, struct root_id *id);
/* Returns whether it runs, and in another mount namespace or root directory than ours. */
bool process__is_contained(pid_t pid);
/* Returns whether it has written something to its perf map. */
bool process__has_perf_map(pid_t pid);
/* Returns the address of its program's segment headers, or 0. */
u64 process__program_headers(pid_t pid);
/* Returns whether we may read the memory of the processes that we start. */
bool process__may_read_children(void);
/* For a process whose memory we may not read: the obstacle and the way past it, as a clause. */
const char *process__explain_unreadable(pid_t pid);
/* Both return a path, to be freed: to its root directory, or to the file behind a mapping. */
char *process__root_path(pid_t pid);
char *process__mapping_path(pid_t pid, u64 start, u64 size);

/* Appends its file @name, such as "maps", to @text, which stays as it is if it cannot be read. */
void process__read(pid_t pid, const char *name, struct buf *text);
/* Reads its command line into @text, and points @args at the words, with NULL after the last. */
void process__arguments(pid_t pid, struct buf *text, str_vec *args);

#endif
