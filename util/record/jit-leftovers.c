// SPDX-License-Identifier: GPL-2.0-only
#include "record/jit-leftovers.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"
#include "base/strpool.h"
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
		vec__push(&leftovers->files,
			  (struct leftover){
				  .path = xstrdup(source->file.path),
				  .st = source->file.st,
				  .is_dump = source->is_dump,
				  .is_lone_map = !jit_process__runtime_dump(process),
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

static char *leftover__dir(const struct leftover *file)
{
	return xstrndup(file->path, max(str__basename(file->path) - file->path - 1, 1));
}

/* Only a name that still leads to the very file is removed. Returns whether it was. */
static bool leftover__remove(const struct leftover *file)
{
	__autofree char *parent = leftover__dir(file);
	const char *name = str__basename(file->path);
	int dir = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
	bool is_removed;
	struct stat st;

	if (dir < 0)
		return false;
	is_removed = !fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) &&
		     stat__same_file(&st, &file->st) && !unlinkat(dir, name, 0);
	close(dir);
	return is_removed;
}

/* Removed files that may have others beside them, so that each directory is listed only once. */
struct removed_files {
	VEC(struct leftover) files;
	struct strpool dirs;
	struct u64map by_dir_and_pid;
};

/* Takes over @file. */
static void removed_files__add(struct removed_files *removed, const struct leftover *file)
{
	__autofree char *parent = leftover__dir(file);
	u32 dir = strpool__intern(&removed->dirs, parent, strlen(parent));

	*u64map__slot(&removed->by_dir_and_pid, id_pair(dir, file->inner_pid)) = removed->files.nr;
	vec__push(&removed->files, *file);
}

/* Returns the file that @name came with, whose pid is one of the numbers in it; or NULL. */
static const struct leftover *removed_files__find(const struct removed_files *removed, u32 dir,
						  const char *name)
{
	for (char *rest = (char *)name; (rest = strpbrk(rest, "0123456789"));) {
		u32 index = u64map__get(&removed->by_dir_and_pid,
					id_pair(dir, strtoul(rest, &rest, 10)));

		if (index != NO_ID && leftover__comes_with(&removed->files.items[index], name))
			return &removed->files.items[index];
	}
	return NULL;
}

static void removed_files__tidy_dir(const struct removed_files *removed, u32 id)
{
	const char *path = strpool__str(&removed->dirs, id);
	DIR *dir = opendir(path);
	const struct dirent *entry;
	struct stat st;

	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		const struct leftover *file = removed_files__find(removed, id, entry->d_name);

		if (file && !fstatat(dirfd(dir), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) &&
		    st.st_uid == file->st.st_uid && st.st_mtime + FILE_AGE_SLACK >= file->started)
			unlinkat(dirfd(dir), entry->d_name, 0);
	}
	if (leftovers__has_dir(path))
		rmdir(path);
	closedir(dir);
}

/* Removes what came with the files, and frees @removed. */
static void removed_files__finish(struct removed_files *removed)
{
	for (u32 id = 0; id < removed->dirs.strings.nr; id++)
		removed_files__tidy_dir(removed, id);
	vec__for_each(file, &removed->files)
		free(file->path);
	vec__exit(&removed->files);
	strpool__exit(&removed->dirs);
	u64map__exit(&removed->by_dir_and_pid);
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
	struct removed_files removed = { 0 };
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
		if (leftover__remove(file) && (file->is_dump || file->is_lone_map))
			removed_files__add(&removed, file);
		else
			free(file->path);
	}
	removed_files__finish(&removed);
	leftovers->files.nr = kept;
	leftovers->nr_new = leftovers->size = 0;
	u64map__exit(&in_use);
}
