/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps open the programs and libraries that running processes have just mapped, so that a live
 * session can still read one that is removed before it asks. Those of packages are left out
 * until they have gone, since they are many and seldom do. Once a dso is loaded it has a descriptor
 * of its own.
 *
 * A zeroed table is empty. One thread at a time may use it.
 */
#ifndef LIVEPERF_LIVE_HELD_FILES_H
#define LIVEPERF_LIVE_HELD_FILES_H

#include "format/sideband.h"
#include "object/dso/dso.h"

struct held_files {
	VEC(struct held_file) all; /* the oldest first */
};

void held_files__exit(struct held_files *files);
/* Takes in any record. Past a limit, the oldest file makes way. */
void held_files__note(struct held_files *files, const struct record *record);
/* Notes in @id the descriptor of what @mmap maps, if there is one. */
void held_files__find(struct held_files *files, const struct mmap_record *mmap, struct dso_id *id);
/* Lets go of the files that were neither noted nor found since the last call. */
void held_files__sweep(struct held_files *files);

#endif
