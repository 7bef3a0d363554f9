// SPDX-License-Identifier: GPL-2.0-only
#include "record/mapped-file.h"

#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "object/buildid-cache.h"

/* Devices are not compared: overlayfs and btrfs show stat() another one than they show a mapping.
 */
static bool read_if_same(const struct mapped_file *file, const char *path, u64 inode,
			 struct build_id *id)
{
	struct stat st;
	int fd = file__open_regular(path, &st);
	long generation = 0;
	char self[40];
	bool same;

	if (fd < 0)
		return false;
	same = !inode || st.st_ino == inode;
	/* A file system soon gives the number of a deleted inode to the next file. */
	if (same && inode && file->generation && !ioctl(fd, FS_IOC_GETVERSION, &generation))
		same = (u32)generation == (u32)file->generation;
	snprintf(self, sizeof(self), "/proc/self/fd/%d", fd);
	same = same && !build_id__read(NULL, self, id);
	close(fd);
	return same;
}

enum mapped_place mapped_file__build_id(const struct mapped_file *file, struct build_id *id)
{
	__autofree char *in_root = NULL;
	__autofree char *mapping = NULL;

	if (file->path[0] != '/' || file->path[1] == '/')
		return MAPPED_NOWHERE;
	if (read_if_same(file, file->path, file->inode, id))
		return MAPPED_AT_PATH;
	in_root = xasprintf("/proc/%d/root%s", file->pid, file->path);
	if (read_if_same(file, in_root, file->inode, id))
		return MAPPED_IN_ROOT;
	mapping = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, file->pid, file->start,
			    file->start + file->size);
	if (read_if_same(file, mapping, file->inode, id))
		return MAPPED_UNLINKED;
	*id = (struct build_id){ 0 };
	return MAPPED_NOWHERE;
}
