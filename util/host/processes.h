/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The process table: what a recording remembers about processes, so that it is still known after
 * they end. That is who started each one, and the container that it ran in, which is held open so
 * that its files can be read. A zeroed table is empty. One thread at a time may use it.
 */
#ifndef LIVEPERF_HOST_PROCESSES_H
#define LIVEPERF_HOST_PROCESSES_H

#include "base/hash.h"
#include "host/process.h"

/* The root directory of a container. */
struct held_root {
	struct root_id id;
	int dir;
	int mounts; /* without which what is mounted below the root goes with the last process */
	char *path;
	bool lasting; /* processes__release_roots() leaves it */
};

struct processes {
	struct u64map parent_by_pid;
	VEC(struct held_root) roots;
	struct u64map root_by_pid; /* where each was last seen */
};

void processes__exit(struct processes *table);
void processes__note_fork(struct processes *table, pid_t parent, pid_t child);
bool processes__descends(const struct processes *table, pid_t pid, pid_t ancestor);

/*
 * Both return a path to the root directory of @pid, or NULL if that is ours. For a process that has
 * ended it is the one last seen, or else that of its nearest ancestor. The first path is valid
 * until processes__release_roots(), and the second as long as the table.
 */
const char *processes__root(struct processes *table, pid_t pid);
const char *processes__lasting_root(struct processes *table, pid_t pid);
/* Lets go of the roots that need not last, so that containers which have ended can be unmounted. */
void processes__release_roots(struct processes *table);

#endif
