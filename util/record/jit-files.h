/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The jitdumps and perf maps of recorded processes. Each is opened as soon as it is known of, so
 * that neither its removal nor the end of its container loses it. One thread at a time may use
 * them.
 */
#ifndef LIVEPERF_RECORD_JIT_FILES_H
#define LIVEPERF_RECORD_JIT_FILES_H

#include "base/file.h"
#include "format/sideband.h"
#include "host/processes.h"
#include "runtime/leftovers.h"

struct jit_file {
	char *path; /* as its process knows it */
	int fd;	    /* -1 if it was not found, or once only ->map holds it */
	struct file_map map;
	dev_t device;
	ino_t inode;
};

struct jit_process {
	pid_t pid, inner_pid;
	uid_t uid;
	time_t started;
	const char *root; /* NULL for ours */
	bool ended, in_earlier_slice;
	struct wanted_files wanted;
	unsigned int looks; /* for its map, so far */
	VEC(struct jit_file) dumps;
	struct jit_file map;
};

struct jit_files {
	VEC(struct jit_process) processes;
	struct u64map by_pid;
	struct processes *table; /* borrowed */
	size_t open_files;
	time_t began;
};

void jit_files__init(struct jit_files *files, struct processes *table);
void jit_files__exit(struct jit_files *files);

/* Valid until the next call to any function here. */
struct jit_process *jit_files__watch(struct jit_files *files, pid_t pid);
struct jit_process *jit_files__find(struct jit_files *files, pid_t pid);
/* A process has been started, perhaps with the pid of one that has ended. */
void jit_files__note_fork(struct jit_files *files, pid_t parent, pid_t child);
/* Lets go of the contents of its files. */
void jit_files__release(struct jit_files *files, struct jit_process *process);
void jit_files__add_dump(struct jit_files *files, const struct mmap_record *marker);
void jit_files__look_for_map(struct jit_files *files, struct jit_process *process);

/* All that it holds now, valid until the next call for this file. */
struct span jit_file__contents(struct jit_file *file);
/* Removes the process's files, and what its runtime writes beside them. */
void jit_process__remove_files(const struct jit_process *process);

#endif
