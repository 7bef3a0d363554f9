/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the very file that a process mapped, though it was since replaced or is in a container.
 * The process chose the path and may have put anything there, so a file counts only if it is the
 * mapped one, or one that the process could have read itself. Safe across threads.
 */
#ifndef LIVEPERF_HOST_MAPPED_FILE_H
#define LIVEPERF_HOST_MAPPED_FILE_H

#include <sys/stat.h>

#include "format/sideband.h"

#define MAPPED_INODES_SIZE 256

/*
 * Remembers what the kernel shows for mappings of files on overlayfs, which is slow to find out.
 * A newer answer displaces an older one. A zeroed one is empty. One thread at a time may use it.
 */
struct mapped_inodes {
	struct mapped_inode {
		u64 key; /* a hash of the file and its last change */
		u64 device, inode;
	} slots[MAPPED_INODES_SIZE];
};

struct mapped_file {
	pid_t pid;
	u64 start, size;
	u64 device, inode, generation; /* 0 where unknown; the device is as makedev() gives it */
	const char *path;
	const char *root;	      /* of the process; NULL if it is ours or unknown */
	struct mapped_inodes *inodes; /* may be NULL */
};

enum mapped_whereabouts {
	MAPPED_NOWHERE,
	MAPPED_AT_PATH,	 /* as we see that */
	MAPPED_IN_ROOT,	 /* under the process's own root directory */
	MAPPED_UNLINKED, /* only the mapping still leads to it */
};

/* Returns whether a package manager looks after the file, which then is never written in place. */
bool path__is_of_package(const char *path);

/* It borrows the path, and has no root. */
struct mapped_file mapped_file__of(const struct mmap_record *mmap);

/* False unless it is still at its path, as we see that. */
bool mapped_file__stat(const struct mapped_file *file, struct stat *st);
/* Tells where it was found; unless that is nowhere, *@fd is to be closed. */
enum mapped_whereabouts mapped_file__open(const struct mapped_file *file, int *fd);
/* Leaves @id empty if it has none. */
void mapped_file__build_id(const struct mapped_file *file, struct build_id *id);

#endif
