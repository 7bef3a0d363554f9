/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Preserves what a reader will need of one version of a program or library: its checksum, a copy in
 * the build-id cache, or a copy in the slice. What is slow to make is made once, for all slices.
 *
 * The file is its owner's to change, replace or remove at any time. So it is never mapped, and
 * whatever is at its path counts only if it is the same inode. Until the slice ends it can be held:
 * by a descriptor, which outlasts its name, or as an image in $TMPDIR, which outlasts a write too
 * and keeps no file system busy. A zeroed one has not been found. One thread at a time may use it.
 */
#ifndef LIVEPERF_RECORD_SAMPLED_FILE_H
#define LIVEPERF_RECORD_SAMPLED_FILE_H

#include "object/buildid-cache.h"
#include "object/checksum.h"
#include "object/dso/dso.h"

struct slice;

/* What all the files of a recording hold, which has limits. */
struct file_holdings {
	size_t nr_descriptors, nr_images;
	u64 pinned_size, images_size; /* the first leaves out the files of packages */
	u64 own_devices[4];	      /* which we keep busy in any case */
	size_t max_descriptors;	      /* of those that are a precaution */
};

void file_holdings__init(struct file_holdings *holdings);
/* Returns the size of the largest image that may still be made. */
u64 file_holdings__room(const struct file_holdings *holdings);

struct sampled_file {
	struct file_stamp stamp; /* when it was found */
	bool has_code;		 /* it is an ELF file, or an archive that may have some */
	char *root;		 /* of the container that it is in, or NULL */

	/* The image replaces the descriptor. */
	struct file_holdings *holdings; /* that count them */
	bool is_held;
	int fd;
	u64 pinned_size;
	struct file_map image;

	struct checksum checksum; /* its size is 0 until it is computed */
	bool found_no_room;
};

/* Leaves it zeroed. */
void sampled_file__exit(struct sampled_file *file);
/* Gives @to all that @from has, but for its root. */
void sampled_file__move(struct sampled_file *to, struct sampled_file *from);
void sampled_file__set_root(struct sampled_file *file, const char *root);

static inline bool sampled_file__is_held(const struct sampled_file *file)
{
	return file->is_held || file->image.size;
}

/* Holds the file at @fd, which no path will lead a reader to. */
void sampled_file__hold(struct sampled_file *file, int fd, struct file_holdings *holdings);
/* Holds the file at @fd in case that it gets samples, if that costs little. Returns if it does. */
bool sampled_file__reserve(struct sampled_file *file, int fd, const struct dso_id *id,
			   struct file_holdings *holdings);
/* Holds a file that has samples, as firmly as the limits allow. Returns the bytes it has copied. */
u64 sampled_file__secure(struct sampled_file *file, const struct dso_id *id,
			 struct file_holdings *holdings);
void sampled_file__let_go(struct sampled_file *file);

/* For a file with no build-id, so that it is still known after it is touched. */
void sampled_file__add_checksum(struct sampled_file *file, const char *path, struct slice *slice);
/* Returns whether it is held and small enough to lend, and a reader would not find it otherwise. */
bool sampled_file__needs_lending(const struct sampled_file *file, const struct dso_id *id,
				 bool is_last_slice);
/* Makes it a member of @slice, until that is finished. */
void sampled_file__lend(struct sampled_file *file, const struct dso_id *id, struct slice *slice,
			struct diag *diag);
/* Does nothing for a file without a build-id. */
void sampled_file__cache(struct sampled_file *file, const struct dso_id *id,
			 struct buildid_cache *cache, struct diag *diag);

#endif
