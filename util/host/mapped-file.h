/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the very file that a process mapped, though it was since replaced or is in a container. */
#ifndef LIVEPERF_HOST_MAPPED_FILE_H
#define LIVEPERF_HOST_MAPPED_FILE_H

#include <sys/stat.h>

#include "format/build-id.h"

struct mapped_file {
	pid_t pid;
	u64 start, size;
	u64 inode, generation; /* 0 where unknown */
	const char *path;
	const char *root; /* of the process; NULL if it is ours or unknown */
};

enum mapped_whereabouts {
	MAPPED_NOWHERE,
	MAPPED_AT_PATH,	 /* as we see that */
	MAPPED_IN_ROOT,	 /* under the process's own root directory */
	MAPPED_UNLINKED, /* only the mapping still leads to it */
};

/* False unless it is still at its path, as we see that. */
bool mapped_file__stat(const struct mapped_file *file, struct stat *st);
/* Tells where it was found; unless that is nowhere, *@fd is to be closed. */
enum mapped_whereabouts mapped_file__open(const struct mapped_file *file, int *fd);
/* Both leave @id empty if it has none. */
void mapped_file__build_id(const struct mapped_file *file, struct build_id *id);
void build_id__read_fd(int fd, struct build_id *id);

#endif
