// SPDX-License-Identifier: GPL-2.0-only
#include "host/mapped-file.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/rooted.h"
#include "host/maps-line.h"
#include "host/process.h"
#include "object/buildid-cache.h"

/* The inode number that the kernel shows for a mapping of @fd, or 0. */
static u64 inode_when_mapped(int fd)
{
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	struct buf text = { 0 };
	u64 inode = 0;

	if (page == MAP_FAILED)
		return 0;
	if (!file__read("/proc/self/maps", MAX_MAPS_SIZE, &text)) {
		struct maps_line map;

		for (char *rest = buf__str(&text), *line; !inode && (line = strsep(&rest, "\n"));) {
			if (maps_line__parse(line, &map) && map.start == (uintptr_t)page)
				inode = map.inode;
		}
	}
	buf__exit(&text);
	munmap(page, 1);
	return inode;
}

/*
 * A file that overlayfs has copied up keeps its old inode number for stat(), and many kernels show
 * a mapping the new one.
 */
static bool is_same_in_overlay(const struct mapped_file *file, int fd)
{
	struct statfs fs;

	return !fstatfs(fd, &fs) && fs.f_type == OVERLAYFS_SUPER_MAGIC &&
	       inode_when_mapped(fd) == file->inode;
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
	if (same || is_same_in_overlay(file, fd))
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
	same = is_same_in_overlay(file, fd);
	close(fd);
	return same;
}

static bool is_ours_too(int fd, const char *path)
{
	struct stat theirs, ours;

	return !fstat(fd, &theirs) && !stat(path, &ours) && theirs.st_dev == ours.st_dev &&
	       theirs.st_ino == ours.st_ino;
}

enum mapped_whereabouts mapped_file__open(const struct mapped_file *file, int *fd)
{
	__autofree char *mapping = NULL;

	if (file->path[0] != '/' || file->path[1] == '/')
		return MAPPED_NOWHERE;
	/* Small file systems number their inodes alike, so a container's own file comes first. */
	*fd = file->root ? open_if_same(file, file->root, file->path) : -ENOENT;
	if (*fd >= 0)
		return is_ours_too(*fd, file->path) ? MAPPED_AT_PATH : MAPPED_IN_ROOT;
	*fd = open_if_same(file, NULL, file->path);
	if (*fd >= 0)
		return MAPPED_AT_PATH;
	mapping = process__mapping_path(file->pid, file->start, file->size);
	*fd = open_if_same(file, NULL, mapping);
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
	__autofree char *root = process__root_path(file->pid);
	int fd;

	rooted.root = file->root ?: root;
	*id = (struct build_id){ 0 };
	if (mapped_file__open(&rooted, &fd) == MAPPED_NOWHERE)
		return;
	build_id__read_fd(fd, id);
	close(fd);
}
