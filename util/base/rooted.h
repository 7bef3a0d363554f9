/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens files as a process with another root directory would see them. Safe across threads. */
#ifndef LIVEPERF_BASE_ROOTED_H
#define LIVEPERF_BASE_ROOTED_H

#include "base/file.h"

/*
 * As file__open_regular(). Unless @root is NULL, neither ".." nor a symbolic link leads out of
 * it.
 */
int rooted__open(const char *root, const char *path, struct stat *st);

#endif
