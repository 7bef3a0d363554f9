/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Short names for a profile's source files: the base name, with as many directories as it takes to
 * tell the file from the others. Once it is finished it is safe across threads.
 *
 *	file_names__add() for each path, file_names__finish(), then file_names__find()
 */
#ifndef LIVEPERF_PROFILE_FILE_NAMES_H
#define LIVEPERF_PROFILE_FILE_NAMES_H

#include "base/hash.h"
#include "base/str.h"
#include "base/strpool.h"

/* A zeroed one is empty. */
struct file_names {
	struct strpool paths;	  /* without "." and ".." */
	struct u64map by_pointer; /* ids in those */
	const char **names;	  /* by id */
};

/* A path is known by its address, so it has to stay where it is. */
void file_names__add(struct file_names *names, const char *path);
void file_names__finish(struct file_names *names);
/* For a path that was not added, returns its base name. */
const char *file_names__find(const struct file_names *names, const char *path);
void file_names__exit(struct file_names *names);

#endif
