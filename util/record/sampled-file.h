/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Preserves what a reader will need of one version of a program or library: its checksum, a copy in
 * the build-id cache, or a copy in the slice. What is slow to make is made once, for all slices.
 *
 * The file is its owner's to change or replace at any time. So it is never mapped, and whatever is
 * at its path counts only if it is the same inode. A zeroed one has not been found. One thread at a
 * time may use it.
 */
#ifndef LIVEPERF_RECORD_SAMPLED_FILE_H
#define LIVEPERF_RECORD_SAMPLED_FILE_H

#include "object/buildid-cache.h"
#include "object/checksum.h"
#include "object/dso/dso.h"

struct slice;

struct sampled_file {
	struct file_stamp stamp; /* when it was found */
	bool is_elf;
	char *root; /* of the container that it is in, or NULL */

	/* These are for a file that no path will lead to. The copy replaces the descriptor. */
	bool is_held;
	int fd;
	struct file_map image;

	struct checksum checksum; /* its size is 0 until it is computed */
	bool found_no_room;
};

/* Leaves it zeroed. */
void sampled_file__exit(struct sampled_file *file);
/* Gives @to all that @from has, but for its root. */
void sampled_file__move(struct sampled_file *to, struct sampled_file *from);
void sampled_file__set_root(struct sampled_file *file, const char *root);

/* Keeps the file at @fd, so that it can go into slices. Returns whether it is now kept. */
bool sampled_file__hold(struct sampled_file *file, int fd);

/* For a file with no build-id, so that it is still known after it is touched. */
void sampled_file__add_checksum(struct sampled_file *file, const char *path, struct slice *slice);
/* Lends a held file to @slice, and puts any other that has a build-id into @cache. */
void sampled_file__keep(struct sampled_file *file, const struct dso_id *id, struct slice *slice,
			struct buildid_cache *cache, struct diag *diag);

#endif
