/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading files safely, and replacing them without loss. Functions return 0 or a descriptor, or
 * a negative errno. Every descriptor is close-on-exec.
 */
#ifndef LIVEPERF_BASE_FILE_H
#define LIVEPERF_BASE_FILE_H

#include <sys/stat.h>

#include "base/buf.h"
#include "base/error.h"

/* Opens @path for reading; -ENODEV unless it is a regular file. Never opens a FIFO or device. */
int file__open_regular(const char *path, struct stat *st);

/*
 * Returns a duplicate of @fd that may be kept for long. It raises the limit on descriptors if need
 * be, and gives -EMFILE sooner than use up the last ones, which the outputs need.
 */
int file__hold(int fd);

int file__write_all(int fd, const void *data, size_t size);
/* Appends all that @fd or @path yields to @buf; -EFBIG past @limit bytes. */
int file__read_fd(int fd, size_t limit, struct buf *buf);
int file__read(const char *path, size_t limit, struct buf *buf);
/* Returns the first line of a small file, as in /proc, for the caller to free; or NULL. */
char *file__read_line(const char *path);
int file__read_long(const char *path, long *value);

/* Returns how many descriptors this process may have, and raises that as far as anybody may. */
size_t file__max_descriptors(void);
void file__raise_descriptor_limit(void);

/* Creates a directory and its missing parents. */
int file__make_dirs(const char *path, mode_t mode);
/* Returns $TMPDIR, or else /tmp. */
const char *file__scratch_dir(void);
/* Creates an unlinked file there, and returns its descriptor. */
int file__open_scratch(void);

static inline bool stat__same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* What tells one version of a file from another. */
struct file_stamp {
	u64 device, inode, size, written;
};

struct file_stamp file_stamp__of(const struct stat *st);
bool file_stamp__matches(const struct file_stamp *stamp, const struct stat *st);

/* The largest piece in which the kernel caches and maps a file. */
#define FILE_PAGE_SIZE (2 << 20)

/* A whole file, mapped read-only. It keeps no descriptor. A zeroed one is empty. */
struct file_map {
	const u8 *data;
	size_t size;
};

int file_map__from_fd(struct file_map *map, int fd);
int file_map__open(struct file_map *map, const char *path, struct stat *st);
void file_map__close(struct file_map *map);
/* Has what is not cached yet read from the disk in huge pages, which are quick to map. */
void file_map__expect_reading(const struct file_map *map);
/* Takes the pages of a file mapping out of the resident set. They stay readable. */
void file_map__release(const u8 *data, size_t size);
/*
 * Releases the huge pages that a reader has left in going from offset @from to @to. Releasing part
 * of one would split it, which interrupts every other thread.
 */
void file_map__release_passed(struct span file, u64 from, u64 to);

/*
 * An output that appears under its name only when it is whole. "-" is standard output; a device
 * or pipe is written in place.
 */
struct out_file {
	int fd;
	char *path;
	char *temp;    /* NULL when written in place */
	bool nameless; /* it does not have that name yet */
};

int out_file__open(struct out_file *out, const char *path, mode_t mode, struct error *err);
/* Opens an output whose name the user did not choose. It replaces even a pipe of that name. */
int out_file__open_entry(struct out_file *out, const char *path, mode_t mode, struct error *err);
/* Either of these closes the output. Aborting after a commit does nothing. */
int out_file__commit(struct out_file *out, struct error *err);
void out_file__abort(struct out_file *out);
/* Aborts after a write failed with the negative errno @code, says so in @err, and returns @code. */
int out_file__fail(struct out_file *out, int code, struct error *err);

/* These open, write and commit an output, by out_file__open() and out_file__open_entry(). */
int file__replace(const char *path, mode_t mode, struct span data, struct error *err);
int file__replace_entry(const char *path, mode_t mode, struct span data, struct error *err);

#endif
