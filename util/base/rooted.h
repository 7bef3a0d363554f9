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

/* Returns an O_PATH descriptor of a directory, which the caller closes, or a negative errno. */
int rooted__open_dir(const char *root, const char *path);

#endif
