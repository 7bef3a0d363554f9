/* SPDX-License-Identifier: GPL-2.0-only */
/* How a running process sees the file system and itself, if it is in a container. */
#ifndef LIVEPERF_OBJECT_PROCESS_ROOT_H
#define LIVEPERF_OBJECT_PROCESS_ROOT_H

#include "base/types.h"

struct root_id {
	u64 mounts, device, inode;
};

/* False if the process has ended or may not be looked at. A @pid of 0 is this process. */
bool process__root_id(pid_t pid, struct root_id *id);
/* Whether it runs, and in another mount namespace or root directory than ours. */
bool process__is_contained(pid_t pid);

struct process_status {
	pid_t inner_pid; /* what getpid() tells it */
	uid_t uid;
	u64 caught_signals;
};

/* False if the process has ended. */
bool process__status(pid_t pid, struct process_status *status);
/* By the wall clock, to within a second or two; @otherwise if it has ended. */
time_t process__start_time(pid_t pid, time_t otherwise);

#endif
