/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The process table: what a recording remembers about processes, so that it is still known for a
 * while after they end. That is who started each one, its threads, and the container that it ran
 * in, which is held open so that its files can be read. A zeroed table is empty. One thread at a
 * time may use it.
 */
#ifndef LIVEPERF_HOST_PROCESSES_H
#define LIVEPERF_HOST_PROCESSES_H

#include "base/hash.h"
#include "format/sideband.h"
#include "host/process.h"

/* The root directory of a container. */
struct held_root {
	struct root_id id;
	int dir;
	int mounts; /* without which what is mounted below the root goes with the last process */
	char *path;
	size_t users; /* processes__release_roots() leaves it while there are any */
};

struct known_process {
	pid_t pid, parent;
	struct u64map threads; /* those that have not ended, as keys */
	u64 end;	       /* when the last of them did */
	bool is_of_command;
	bool root_is_known;
	struct held_root *root; /* where it was last seen; NULL for our own root */
};

struct processes {
	pid_t command; /* the caller sets it before that executes; 0 if there is none */
	VEC(struct known_process) all;
	struct u64map by_pid;
	VEC(struct held_root *) roots;
	struct u64map root_by_id;
	size_t nr_open_roots;
	struct root_id our_root; /* zero until it is first needed */
};

void processes__exit(struct processes *table);
/* Takes in any record, which has this @time. They have to come in the order of format/rounds.h. */
void processes__note(struct processes *table, const struct record *record, u64 time);
/* Returns true as well for a process that is not known. */
bool processes__has_ended(const struct processes *table, pid_t pid);
/* Returns whether @pid is the command, or descends from it. */
bool processes__is_of_command(const struct processes *table, pid_t pid);
/* Forgets the processes that had ended by the time @horizon. */
void processes__forget(struct processes *table, u64 horizon);

/*
 * Both return the root directory of @pid, or NULL if that is ours. For a process that has ended it
 * is the one last seen, or else that of its nearest ancestor. The path is valid until
 * processes__release_roots(), and the pinned root until it is unpinned too.
 */
const char *processes__root(struct processes *table, pid_t pid);
struct held_root *processes__pin_root(struct processes *table, pid_t pid);
/* Lets go of the roots that nothing uses, so that containers which have ended can be unmounted. */
void processes__release_roots(struct processes *table);

/* These take NULL too. */
static inline struct held_root *held_root__pin(struct held_root *root)
{
	if (root)
		root->users++;
	return root;
}

static inline void held_root__unpin(struct held_root *root)
{
	if (root)
		root->users--;
}

static inline const char *held_root__path(const struct held_root *root)
{
	return root ? root->path : NULL;
}

#endif
