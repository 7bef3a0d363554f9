// SPDX-License-Identifier: GPL-2.0-only
#include "host/mapped-file.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/rooted.h"
#include "base/str.h"
#include "host/maps-line.h"
#include "host/process.h"
#include "object/buildid-cache.h"

/* Fills in what the kernel shows for a mapping of @fd. The page is never touched. */
static void mapped_inode__probe(struct mapped_inode *shown, int fd)
{
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	struct buf text = { 0 };
	struct maps_line map;

	if (page == MAP_FAILED)
		return;
	file__read("/proc/self/maps", MAX_MAPS_SIZE, &text);
	for (char *rest = buf__str(&text), *line; !shown->inode && (line = strsep(&rest, "\n"));) {
		if (maps_line__parse(line, &map) && map.start == (uintptr_t)page) {
			shown->device = makedev(map.major, map.minor);
			shown->inode = map.inode;
		}
	}
	buf__exit(&text);
	munmap(page, 1);
}

/* Copying a file up changes what is shown, and its change time with it. */
static struct mapped_inode mapped_inodes__find(struct mapped_inodes *known, int fd,
					       const struct stat *st)
{
	u64 key = hash_pair(hash_pair(st->st_dev, st->st_ino), timespec__ns(&st->st_ctim));
	struct mapped_inode own = { 0 };
	struct mapped_inode *slot = known ? &known->slots[key % MAPPED_INODES_SIZE] : &own;

	if (slot->key != key || !slot->inode) {
		*slot = (struct mapped_inode){ .key = key };
		mapped_inode__probe(slot, fd);
	}
	return *slot;
}

/*
 * A file that overlayfs has copied up keeps its old inode number for stat(), and many kernels show
 * a mapping the new one.
 */
static bool is_same_in_overlay(const struct mapped_file *file, int fd, const struct stat *st)
{
	struct statfs fs;

	return !fstatfs(fd, &fs) && fs.f_type == OVERLAYFS_SUPER_MAGIC &&
	       mapped_inodes__find(file->inodes, fd, st).inode == file->inode;
}

static bool has_same_number(const struct mapped_file *file, int fd, const struct stat *st)
{
	bool same = st->st_ino == file->inode;
	long generation = 0;

	/* A file system soon gives the number of a deleted inode to the next file. */
	if (same && file->generation && !ioctl(fd, FS_IOC_GETVERSION, &generation))
		same = (u32)generation == (u32)file->generation;
	return same || is_same_in_overlay(file, fd, st);
}

/*
 * A process with mounts of its own can give a file any path and any inode number, so there only the
 * device proves which file it was. But overlayfs and btrfs show stat() another device than they
 * show mmap, and some kernels show /proc another than they show perf. So a file that is no secret
 * from the process needs no proof.
 */
static bool is_on_same_device(const struct mapped_file *file, int fd, const struct stat *st)
{
	struct process_status status;

	if (!file->root || st->st_dev == file->device || st->st_mode & S_IROTH)
		return true;
	if (process__status(file->pid, &status) && (!status.uid || status.uid == st->st_uid))
		return true;
	return file->device && mapped_inodes__find(file->inodes, fd, st).device == file->device;
}

static int open_if_same(const struct mapped_file *file, const char *root)
{
	struct stat st;
	int fd = rooted__open_guarded(root, file->path, &st);

	if (fd < 0 ||
	    ((!file->inode || has_same_number(file, fd, &st)) && is_on_same_device(file, fd, &st)))
		return fd;
	close(fd);
	return -ESTALE;
}

/* This leads only to what the process has mapped, though by now that may be another file. */
static int open_mapping(const struct mapped_file *file)
{
	__autofree char *path = process__mapping_path(file->pid, file->start, file->size);
	struct stat st;
	int fd = file__open_regular(path, &st);

	if (fd < 0 || !file->inode || has_same_number(file, fd, &st))
		return fd;
	close(fd);
	return -ESTALE;
}

/* Opening a mapping takes privilege, but a process's own user may open its program. */
static int open_program(const struct mapped_file *file)
{
	__autofree char *path = xasprintf("/proc/%d/exe", file->pid);
	struct stat st;
	int fd = file__open_regular(path, &st);

	if (fd < 0 || (st.st_ino == file->inode &&
		       (st.st_dev == file->device ||
			mapped_inodes__find(file->inodes, fd, &st).device == file->device)))
		return fd;
	close(fd);
	return -ESTALE;
}

bool path__is_of_package(const char *path)
{
	return str__after(path, "/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/", "/nix/store/") &&
	       !str__after(path, "/usr/local/", "/usr/src/");
}

struct mapped_file mapped_file__of(const struct mmap_record *mmap)
{
	return (struct mapped_file){ .pid = mmap->pid,
				     .start = mmap->start,
				     .size = mmap->size,
				     .device = makedev(mmap->major, mmap->minor),
				     .inode = mmap->inode,
				     .generation = mmap->generation,
				     .path = mmap->path };
}

bool mapped_file__stat(const struct mapped_file *file, struct stat *st)
{
	bool same;
	int fd;

	if (file->path[0] != '/' || !file->inode || stat(file->path, st))
		return false;
	if (st->st_ino == file->inode)
		return true;
	fd = rooted__open_guarded(NULL, file->path, st);
	if (fd < 0)
		return false;
	same = is_same_in_overlay(file, fd, st);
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
	if (file->path[0] != '/' || file->path[1] == '/')
		return MAPPED_NOWHERE;
	/* Small file systems number their inodes alike, so a container's own file comes first. */
	*fd = file->root ? open_if_same(file, file->root) : -ENOENT;
	if (*fd >= 0)
		return is_ours_too(*fd, file->path) ? MAPPED_AT_PATH : MAPPED_IN_ROOT;
	*fd = open_if_same(file, NULL);
	if (*fd >= 0)
		return MAPPED_AT_PATH;
	*fd = open_mapping(file);
	if (*fd < 0)
		*fd = open_program(file);
	return *fd < 0 ? MAPPED_NOWHERE : MAPPED_UNLINKED;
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
