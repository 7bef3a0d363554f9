/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps open the programs and libraries that running processes have just mapped, so that a live
 * session can still read one that is removed before it asks. Those of packages are left out, since
 * they are many and seldom go. Once a dso is loaded it has a descriptor of its own.
 *
 * A zeroed table is empty. One thread at a time may use it.
 */
#ifndef LIVEPERF_LIVE_HELD_FILES_H
#define LIVEPERF_LIVE_HELD_FILES_H

#include "format/sideband.h"

struct held_files {
	VEC(struct held_file) all; /* the oldest first */
};

void held_files__exit(struct held_files *files);
/* Takes in any record. Past a limit, the oldest file makes way. */
void held_files__note(struct held_files *files, const struct record *record);
/* Returns a descriptor of what @mmap maps, which is valid until the table changes, or 0. */
int held_files__find(struct held_files *files, const struct mmap_record *mmap);
/* Lets go of the files that were neither noted nor found since the last call. */
void held_files__sweep(struct held_files *files);

#endif
