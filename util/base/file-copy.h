/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads a file that its owner may shrink or write over, which would make a mapping of it raise
 * SIGBUS.
 *
 * A file_copy is memory as long as the file, which is filled by pread() a part at a time. The rest
 * reads as zeros and costs nothing. What has been fetched never changes, and all of it is of one
 * version of the file: once the file has changed, nothing more can be fetched.
 *
 * It keeps a descriptor. One thread at a time may fetch, and any may read what has been fetched.
 */
#ifndef LIVEPERF_BASE_FILE_COPY_H
#define LIVEPERF_BASE_FILE_COPY_H

#include "base/file.h"

struct file_copy {
	struct span bytes;
	int fd;
	struct file_stamp stamp;
	size_t fetched, limit; /* in bytes */
	u8 *present;	       /* a bit for each block */
	bool outdated;
};

/* Makes a copy that may fetch up to @limit bytes. @fd stays the caller's. */
int file_copy__new(int fd, size_t limit, struct file_copy **copy);
void file_copy__delete(struct file_copy *copy);

/*
 * Returns @part, which lies in ->bytes, once it holds what the file does; or an empty span. If
 * @copy is NULL, the bytes are taken to be there already.
 */
struct span file_copy__fetch(struct file_copy *copy, struct span part);

/* Returns whether the file has @bytes within @part, which this does not fetch. */
bool file_copy__has_bytes(const struct file_copy *copy, struct span part, struct span bytes);
/* Gives back the memory of a fetched @part that nobody will read again. It takes NULL too. */
void file_copy__release(struct file_copy *copy, struct span part);

/*
 * Passes all of the file to @take, in pieces, and stops at the first negative errno. Returns
 * -ESTALE if the file was not the version @stamp throughout.
 */
int file__stream(int fd, const struct file_stamp *stamp, int (*take)(void *ctx, struct span piece),
		 void *ctx);
/* Writes that version of the file to @out. */
int file__copy(int fd, const struct file_stamp *stamp, int out);
/* Maps a copy of that version, which is made in a scratch file that nobody else can change. */
int file__snapshot(int fd, const struct file_stamp *stamp, struct file_map *map);

#endif
