// SPDX-License-Identifier: GPL-2.0-only
#include "live/held-files.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/str.h"
#include "format/jitdump.h"
#include "host/loaded-image.h"
#include "runtime/walk/program.h"

#define MAX_HELD_FILES	 256
#define MAX_REBUILT_SIZE (16 << 20)
/* They may take one in so many of the descriptors that we can have. */
#define DESCRIPTOR_SHARE 8

struct held_file {
	u64 key, inode;
	int fd; /* negative if it was not to be had */
	bool is_wanted;
};

static u64 key_of(const struct mmap_record *mmap)
{
	u64 version = mmap->build_id.size ? hash_bytes(mmap->build_id.data, mmap->build_id.size) :
					    hash_pair(mmap->inode, mmap->generation);

	return hash_pair(hash_bytes(mmap->path, strlen(mmap->path)), version);
}

static void held_file__exit(const struct held_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
}

void held_files__exit(struct held_files *files)
{
	vec__for_each(file, &files->all)
		held_file__exit(file);
	vec__exit(&files->all);
}

static struct held_file *held_files__want(struct held_files *files, u64 key)
{
	vec__for_each(file, &files->all) {
		file->is_wanted |= file->key == key;
		if (file->key == key)
			return file;
	}
	return NULL;
}

static struct held_file held_file__open(const struct mmap_record *mmap)
{
	struct held_file file = { .key = key_of(mmap), .is_wanted = true };
	struct mapped_file mapped = mapped_file__of(mmap);
	struct stat st;
	u64 unused;
	int fd = mapped_file__open_in_root(&mapped, &unused);

	if (fd < 0)
		fd = mapped_file__rebuild(&mapped, MAX_REBUILT_SIZE);
	file.fd = fd < 0 ? fd : file__hold(fd);
	if (fd < 0)
		return file;
	file.inode = fstat(fd, &st) ? 0 : st.st_ino;
	close(fd);
	return file;
}

void held_files__note(struct held_files *files, const struct record *record)
{
	struct mmap_record mmap;
	struct held_file *all = files->all.items;

	if (record->type != PERF_RECORD_MMAP2 || mmap_record__decode(record, &mmap) ||
	    mmap.cpumode != PERF_RECORD_MISC_USER || !(mmap.prot & PROT_EXEC) ||
	    mmap.path[0] != '/' || mmap_record__is_anonymous(&mmap) ||
	    jitdump__is_marker(mmap.path) ||
	    (path__is_of_package(mmap.path) && !mmap.path[str__undeleted_length(mmap.path)]) ||
	    held_files__want(files, key_of(&mmap)))
		return;
	if (files->all.nr > min(file__max_descriptors() / DESCRIPTOR_SHARE, MAX_HELD_FILES - 1)) {
		held_file__exit(all);
		memmove(all, all + 1, --files->all.nr * sizeof(*all));
	}
	vec__push(&files->all, held_file__open(&mmap));
}

void held_files__find(struct held_files *files, const struct mmap_record *mmap, struct dso_id *id)
{
	const struct held_file *file = held_files__want(files, key_of(mmap));

	if (!file || file->fd < 0)
		return;
	id->held_fd = file->fd;
	id->held_inode = file->inode;
}

void held_files__sweep(struct held_files *files)
{
	size_t nr = 0;

	vec__for_each(file, &files->all) {
		if (!file->is_wanted) {
			held_file__exit(file);
			continue;
		}
		file->is_wanted = false;
		files->all.items[nr++] = *file;
	}
	files->all.nr = nr;
}
