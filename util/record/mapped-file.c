// SPDX-License-Identifier: GPL-2.0-only
#include "record/mapped-file.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "object/buildid-cache.h"
#include "object/rooted.h"

/* The times of files lag by up to a tick, at the lowest HZ. */
#define FILE_TIME_LAG (NSEC_PER_SEC / 100)

/*
 * A file that overlayfs has copied up keeps its old inode number for stat(), and many kernels show
 * a mapping the new one. Whatever put another file at the path would have set its ctime.
 */
static bool is_unchanged_in_overlay(const struct mapped_file *file, int fd, const struct stat *st)
{
	struct statfs fs;

	return timespec__ns(&st->st_ctim) + FILE_TIME_LAG < file->seen_at && !fstatfs(fd, &fs) &&
	       fs.f_type == OVERLAYFS_SUPER_MAGIC;
}

/* Devices are not compared: overlayfs and btrfs show stat() another one than they show mmap. */
static int open_if_same(const struct mapped_file *file, const char *root, const char *path)
{
	struct stat st;
	int fd = rooted__open(root, path, &st);
	long generation = 0;
	bool same;

	if (fd < 0 || !file->inode)
		return fd;
	same = st.st_ino == file->inode;
	/* A file system soon gives the number of a deleted inode to the next file. */
	if (same && file->generation && !ioctl(fd, FS_IOC_GETVERSION, &generation))
		same = (u32)generation == (u32)file->generation;
	if (same || is_unchanged_in_overlay(file, fd, &st))
		return fd;
	close(fd);
	return -ESTALE;
}

bool mapped_file__stat(const struct mapped_file *file, struct stat *st)
{
	bool same;
	int fd;

	if (file->path[0] != '/' || !file->inode || stat(file->path, st))
		return false;
	if (st->st_ino == file->inode)
		return true;
	fd = file__open_regular(file->path, st);
	if (fd < 0)
		return false;
	same = is_unchanged_in_overlay(file, fd, st);
	close(fd);
	return same;
}

static bool is_ours_too(int fd, const char *path)
{
	struct stat theirs, ours;

	return !fstat(fd, &theirs) && !stat(path, &ours) && theirs.st_dev == ours.st_dev &&
	       theirs.st_ino == ours.st_ino;
}

enum mapped_place mapped_file__open(const struct mapped_file *file, int *fd)
{
	char path[80];

	if (file->path[0] != '/' || file->path[1] == '/')
		return MAPPED_NOWHERE;
	/* Small file systems number their inodes alike, so a container's own file comes first. */
	*fd = file->root ? open_if_same(file, file->root, file->path) : -ENOENT;
	if (*fd >= 0)
		return is_ours_too(*fd, file->path) ? MAPPED_AT_PATH : MAPPED_IN_ROOT;
	*fd = open_if_same(file, NULL, file->path);
	if (*fd >= 0)
		return MAPPED_AT_PATH;
	snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, file->pid,
		 file->start, file->start + file->size);
	*fd = open_if_same(file, NULL, path);
	return *fd < 0 ? MAPPED_NOWHERE : MAPPED_UNLINKED;
}

void build_id__read_fd(int fd, struct build_id *id)
{
	char path[40];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (build_id__read(NULL, path, id))
		*id = (struct build_id){ 0 };
}

void mapped_file__build_id(const struct mapped_file *file, struct build_id *id)
{
	struct mapped_file rooted = *file;
	char root[32];
	int fd;

	snprintf(root, sizeof(root), "/proc/%d/root", file->pid);
	rooted.root = file->root ?: root;
	*id = (struct build_id){ 0 };
	if (mapped_file__open(&rooted, &fd) == MAPPED_NOWHERE)
		return;
	build_id__read_fd(fd, id);
	close(fd);
}
