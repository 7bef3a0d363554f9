/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The containers that recorded processes run in, held open so that their files can be read after
 * they end. A zeroed set is empty. One thread at a time may use it.
 */
#ifndef LIVEPERF_HOST_ROOTS_H
#define LIVEPERF_HOST_ROOTS_H

#include "base/hash.h"
#include "base/vec.h"
#include "object/process-root.h"

struct held_root {
	struct root_id id;
	int dir;
	int mounts; /* without which what is mounted below the root goes with the last process */
	char *path;
};

struct roots {
	VEC(struct held_root) held;
	struct u64map by_pid, parents;
};

void roots__exit(struct roots *roots);
void roots__note_fork(struct roots *roots, pid_t parent, pid_t child);
bool roots__descends(const struct roots *roots, pid_t pid, pid_t ancestor);

/*
 * A path to the root directory of @pid, valid until roots__exit(); NULL if it is ours. For a
 * process that has ended it is the one last seen, or that of its nearest ancestor.
 */
const char *roots__find(struct roots *roots, pid_t pid);

#endif
