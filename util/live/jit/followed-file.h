/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A file that a running process is writing. It is held open, so that neither its removal nor the
 * end of its container loses it. It is read with pread() and never mapped, because its owner can
 * shrink it, and no symbolic link is followed to it. One thread at a time may use one.
 */
#ifndef LIVEPERF_LIVE_JIT_FOLLOWED_FILE_H
#define LIVEPERF_LIVE_JIT_FOLLOWED_FILE_H

#include "base/file.h"
#include "host/processes.h"

/* A jitdump's header and the prefix of its first record. */
#define FOLLOWED_END_SIZE 56

/* The first or last bytes of a file, by which it is known again. */
struct file_end {
	u8 bytes[FOLLOWED_END_SIZE];
	size_t size;
};

struct followed_file {
	char *path; /* as its process knows it */
	struct held_root *root;
	int fd;		/* negative while it is parked */
	bool is_parked; /* descriptors are short, so it is closed between uses */
	struct stat st; /* at the last look */
	struct file_end head, tail;
};

/* Opens the regular file at @path in @root. Returns a descriptor or a negative errno. */
int followed_file__find(const struct held_root *root, const char *path, struct stat *st);
/* Takes over @fd, which @st describes, and pins @root. */
void followed_file__init(struct followed_file *file, int fd, const struct stat *st,
			 struct held_root *root, const char *path);
/* The same for a file that cannot be opened again. Its @name is no path. */
void followed_file__init_pathless(struct followed_file *file, int fd, const struct stat *st,
				  const char *name);
void followed_file__exit(struct followed_file *file);

enum file_change {
	FILE_GONE,	/* or unreadable, or emptied */
	FILE_CONTINUED, /* it has what it had, and perhaps more */
	FILE_HOLLOWED,	/* it was emptied, and its writer has gone on where it was */
	FILE_REWRITTEN,
};

/* Compares the file with the last look. A rewrite is reported until it is accepted. */
enum file_change followed_file__look(struct followed_file *file, struct stat *now);
void followed_file__accept_rewrite(struct followed_file *file);
/* Appends up to @size bytes from @offset to @out, and returns how many. */
size_t followed_file__read(struct followed_file *file, u64 offset, size_t size, struct buf *out);
/* Returns where the first hole from @offset on starts, or else the size at the last look. */
u64 followed_file__find_hole(struct followed_file *file, u64 offset);
/* Returns the first offset from @offset on that is in no hole. */
u64 followed_file__skip_hole(struct followed_file *file, u64 offset);
/* Returns a descriptor to write with, which the caller closes, or a negative errno. */
int followed_file__open_to_write(struct followed_file *file);
/* To be called after each use. */
void followed_file__rest(struct followed_file *file);

#endif
