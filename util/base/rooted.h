/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Opens files as a process with another root directory would see them. Neither "..", a symbolic
 * link nor one of the magic links in /proc leads out of that root, even while its owner renames
 * directories. A @root of NULL stands for our own. Safe across threads.
 */
#ifndef LIVEPERF_BASE_ROOTED_H
#define LIVEPERF_BASE_ROOTED_H

#include "base/file.h"

/* Opens a regular file for reading, with the contract of file__open_regular(). */
int rooted__open(const char *root, const char *path, struct stat *st);

/*
 * The same for a path that another user may control. It returns -EMLINK if the way leads through a
 * symbolic link that belongs neither to root, nor to us, nor to the owner of the file.
 */
int rooted__open_guarded(const char *root, const char *path, struct stat *st);

/*
 * For a file that is known by its name alone, as /tmp/perf-PID.map is. It also returns -EMLINK for
 * a file with several hard links in a directory that other users may write to.
 */
int rooted__open_by_name(const char *root, const char *path, struct stat *st);

/* Returns an O_PATH descriptor of a directory, which the caller closes, or a negative errno. */
int rooted__open_dir(const char *root, const char *path);

#endif
