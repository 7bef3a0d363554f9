// SPDX-License-Identifier: GPL-2.0-only
#include "record/jit-leftovers.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"
#include "format/jit-marker.h"
#include "live/jit/find-files.h"

struct leftover {
	char *path;
	struct stat st;
	bool is_dump;
	bool is_lone_map; /* there may be a dump that had no marker, as on a noexec mount */
	pid_t pid, inner_pid;
	time_t started;
	struct wanted_files wanted;
};

void jit_leftovers__exit(struct jit_leftovers *leftovers)
{
	vec__for_each(file, &leftovers->files)
		free(file->path);
	vec__exit(&leftovers->files);
}

void jit_leftovers__add(struct jit_leftovers *leftovers, const struct jit_process *process)
{
	jit_process__for_each_source(source, process) {
		if (source->is_foreign)
			continue;
		vec__push(&leftovers->files, (struct leftover){
						     .path = xstrdup(source->file.path),
						     .st = source->file.st,
						     .is_dump = source->is_dump,
						     .is_lone_map = !process->dumps.nr,
						     .pid = process->pid,
						     .inner_pid = process->inner_pid,
						     .started = process->started,
						     .wanted = process->wanted,
					     });
		leftovers->nr_new++;
		leftovers->size += (u64)source->file.st.st_blocks * S_BLKSIZE;
	}
}

/* Returns whether its runtime wrote the file @name beside it. */
static bool leftover__comes_with(const struct leftover *file, const char *name)
{
	if (file->is_dump)
		return leftovers__has_file(name, file->inner_pid, file->wanted);
	return jitdump_path__pid(name, strlen(name)) == file->inner_pid;
}

/* Only a name that still leads to the very file is removed. */
static void leftover__remove(const struct leftover *file)
{
	const char *name = str__basename(file->path);
	__autofree char *parent = xstrndup(file->path, max(name - file->path - 1, 1));
	DIR *dir = opendir(parent);
	const struct dirent *entry;
	struct stat st;

	if (!dir)
		return;
	if (!fstatat(dirfd(dir), name, &st, AT_SYMLINK_NOFOLLOW) &&
	    stat__same_file(&st, &file->st) && !unlinkat(dirfd(dir), name, 0) &&
	    (file->is_dump || file->is_lone_map)) {
		while ((entry = readdir(dir))) {
			if (leftover__comes_with(file, entry->d_name) &&
			    !fstatat(dirfd(dir), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) &&
			    st.st_uid == file->st.st_uid &&
			    st.st_mtime + FILE_AGE_SLACK >= file->started)
				unlinkat(dirfd(dir), entry->d_name, 0);
		}
		if (leftovers__has_dir(parent))
			rmdir(parent);
	}
	closedir(dir);
}

static bool ends_by(pid_t pid, u64 deadline)
{
	struct process_status status;

	while (process__status(pid, &status)) {
		if (clock__now_ns() >= deadline)
			return false;
		usleep(2000);
	}
	return true;
}

static u64 file_key(const struct stat *st)
{
	return hash_pair(st->st_dev, st->st_ino);
}

void jit_leftovers__remove(struct jit_leftovers *leftovers, const struct jit_processes *followed,
			   u64 deadline)
{
	struct u64map in_use = { 0 };
	size_t kept = 0;

	for (size_t i = 0; followed && leftovers->files.nr && i < followed->all.nr; i++) {
		jit_process__for_each_source(source, followed->all.items[i])
			u64map__add(&in_use, file_key(&source->file.st));
	}
	vec__for_each(file, &leftovers->files) {
		if (u64map__get(&in_use, file_key(&file->st)) != NO_ID ||
		    !ends_by(file->pid, deadline)) {
			leftovers->files.items[kept++] = *file;
			continue;
		}
		leftover__remove(file);
		free(file->path);
	}
	leftovers->files.nr = kept;
	leftovers->nr_new = leftovers->size = 0;
	u64map__exit(&in_use);
}
