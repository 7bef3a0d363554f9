/* SPDX-License-Identifier: GPL-2.0-only */
/* What the searches for interpreters and for virtual machines share. Safe across threads. */
#ifndef LIVEPERF_RUNTIME_WALK_PROGRAM_H
#define LIVEPERF_RUNTIME_WALK_PROGRAM_H

#include "host/mapped-file.h"
#include "host/maps-line.h"
#include "runtime/walk/image.h"

/*
 * Both return a descriptor, or -EACCES. *@key is the same for all mappings of a file that has not
 * changed.
 */
int mapped_file__open_in_root(const struct mapped_file *file, u64 *key);
int maps_line__open(const struct maps_line *map, pid_t pid, u64 *key);

/*
 * Returns whether the program at @path is one that @holds accepts, or whether it is linked to a
 * library, or is a script with a word, that @names accepts.
 */
bool program__may_start(const char *path, bool (*holds)(const struct image *image),
			bool (*names)(const char *word));

#endif
