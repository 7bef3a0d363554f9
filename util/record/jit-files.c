// SPDX-License-Identifier: GPL-2.0-only
#include "record/jit-files.h"

#include <dirent.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/rooted.h"
#include "base/str.h"
#include "format/jit-marker.h"

#define MAX_OPEN_FILES 256
/* File times are coarse, and clocks get adjusted. */
#define AGE_SLACK 5

void jit_files__init(struct jit_files *files, struct processes *table)
{
	*files = (struct jit_files){ .table = table, .began = time(NULL) };
}

static void jit_file__exit(struct jit_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	file_map__close(&file->map);
	free(file->path);
}

void jit_files__exit(struct jit_files *files)
{
	vec__for_each(process, &files->processes) {
		vec__for_each(dump, &process->dumps)
			jit_file__exit(dump);
		vec__exit(&process->dumps);
		jit_file__exit(&process->map);
	}
	vec__exit(&files->processes);
	u64map__exit(&files->by_pid);
}

struct span jit_file__contents(struct jit_file *file)
{
	if (file->fd >= 0) {
		file_map__close(&file->map);
		file_map__from_fd(&file->map, file->fd);
	}
	return (struct span){ file->map.data, file->map.size };
}

/* A mapping keeps a file that no longer grows, and takes no descriptor. */
static void jit_files__settle(struct jit_files *files, struct jit_file *file)
{
	if (file->fd < 0)
		return;
	jit_file__contents(file);
	close(file->fd);
	file->fd = -1;
	files->open_files--;
}

static void jit_files__adopt(struct jit_files *files, struct jit_file *file, int fd,
			     const struct stat *st)
{
	for (size_t i = 0; files->open_files >= MAX_OPEN_FILES && i < files->processes.nr; i++) {
		struct jit_process *process = &files->processes.items[i];

		if (!process->ended)
			continue;
		vec__for_each(dump, &process->dumps)
			jit_files__settle(files, dump);
		jit_files__settle(files, &process->map);
	}
	file->fd = fd;
	file->device = st->st_dev;
	file->inode = st->st_ino;
	if (++files->open_files > MAX_OPEN_FILES)
		jit_files__settle(files, file);
}

static void jit_process__read_arguments(struct jit_process *process)
{
	struct buf text = { 0 };
	str_vec args = { 0 };

	process__arguments(process->pid, &text, &args);
	process->wanted = wanted_files__of(args.items);
	vec__exit(&args);
	buf__exit(&text);
}

struct jit_process *jit_files__find(struct jit_files *files, pid_t pid)
{
	u32 index = u64map__get(&files->by_pid, (u32)pid);

	return index == NO_ID ? NULL : &files->processes.items[index];
}

struct jit_process *jit_files__watch(struct jit_files *files, pid_t pid)
{
	struct process_status status = { .inner_pid = pid, .uid = geteuid() };
	struct jit_process *process = jit_files__find(files, pid);
	bool running;

	if (process)
		return process;
	running = process__status(pid, &status);
	*u64map__slot(&files->by_pid, (u32)pid) = files->processes.nr;
	vec__push(&files->processes,
		  (struct jit_process){ .pid = pid,
					.inner_pid = status.inner_pid,
					.uid = status.uid,
					.started = process__start_time(pid, files->began),
					.root = processes__lasting_root(files->table, pid),
					.ended = !running,
					.map.fd = -1 });
	jit_process__read_arguments(vec__last(&files->processes));
	return vec__last(&files->processes);
}

void jit_files__note_fork(struct jit_files *files, pid_t parent, pid_t child)
{
	const struct jit_process *earlier = jit_files__find(files, child);
	struct process_status status;

	/* Rings are read in turn, so the news of a fork can also follow that of its end. */
	if (earlier && earlier->ended && process__status(child, &status))
		*u64map__slot(&files->by_pid, (u32)child) = NO_ID;
	if (jit_files__find(files, parent))
		jit_files__watch(files, child);
}

static void jit_files__release_file(struct jit_files *files, struct jit_file *file)
{
	jit_files__settle(files, file);
	file_map__close(&file->map);
}

void jit_files__release(struct jit_files *files, struct jit_process *process)
{
	vec__for_each(dump, &process->dumps)
		jit_files__release_file(files, dump);
	jit_files__release_file(files, &process->map);
}

/* Returns @fd if it is the file that @marker maps, and otherwise closes it. */
static int if_marked(int fd, const struct stat *st, const struct mmap_record *marker,
		     const struct jit_process *process)
{
	/* An overlay file system may show a mapping another inode than it shows stat(). */
	if (fd < 0 || st->st_ino == marker->inode || !marker->inode ||
	    (!process->ended && st->st_uid == process->uid))
		return fd;
	close(fd);
	return -ESTALE;
}

void jit_files__add_dump(struct jit_files *files, const struct mmap_record *marker)
{
	struct jit_process *process = jit_files__watch(files, marker->pid);
	char *path = xstrndup(marker->path, str__undeleted_length(marker->path));
	bool deleted = marker->path[strlen(path)];
	__autofree char *mapping = process__mapping_path(marker->pid, marker->start, marker->size);
	struct stat st;
	int fd;

	vec__for_each(dump, &process->dumps) {
		if (!strcmp(dump->path, path) && (dump->inode == marker->inode || !marker->inode)) {
			free(path);
			return;
		}
	}
	process->root = processes__lasting_root(files->table, marker->pid);
	fd = deleted ? -ENOENT :
		       if_marked(rooted__open(process->root, path, &st), &st, marker, process);
	if (fd < 0)
		fd = if_marked(file__open_regular(mapping, &st), &st, marker, process);
	/* A process that is gone can no longer say who it was, but its dump does. */
	if (fd >= 0 && process->ended) {
		process->inner_pid = jitdump_path__pid(path, strlen(path));
		process->uid = st.st_uid;
	}
	vec__push(&process->dumps, (struct jit_file){ .path = path, .fd = -1 });
	if (fd >= 0)
		jit_files__adopt(files, vec__last(&process->dumps), fd, &st);
}

static void jit_files__try_map(struct jit_files *files, struct jit_process *process,
			       const char *dir, int dir_len)
{
	char *path = xasprintf("%.*sperf-%d.map", dir_len, dir, process->inner_pid);
	struct stat st;
	int fd = rooted__open(process->root, path, &st);

	if (fd >= 0 && st.st_mtime + AGE_SLACK >= process->started &&
	    (!st.st_uid || st.st_uid == process->uid || st.st_uid == geteuid()) &&
	    (process->map.fd < 0 || st.st_ino != process->map.inode)) {
		files->open_files -= process->map.fd >= 0;
		jit_file__exit(&process->map);
		process->map = (struct jit_file){ .path = path, .fd = -1 };
		jit_files__adopt(files, &process->map, fd, &st);
		return;
	}
	if (fd >= 0)
		close(fd);
	free(path);
}

void jit_files__look_for_map(struct jit_files *files, struct jit_process *process)
{
	process->looks++;
	if (!process->ended)
		process->root = processes__lasting_root(files->table, process->pid);
	/* .NET and Erlang put the map wherever they were told to put the dump. */
	if (process->dumps.nr) {
		const char *dump = process->dumps.items->path;

		jit_files__try_map(files, process, dump, (int)(str__basename(dump) - dump));
	}
	jit_files__try_map(files, process, "/tmp/", strlen("/tmp/"));
}

/*
 * Returns whether its runtime wrote the file @name beside @file. Beside a map, that is a dump which
 * no marker told of, as on a noexec mount.
 */
static bool jit_file__comes_with(const struct jit_file *file, const struct jit_process *process,
				 const char *name)
{
	if (file == &process->map)
		return jitdump_path__pid(name, strlen(name)) == process->inner_pid;
	return leftovers__has_file(name, process->inner_pid, process->wanted);
}

/* Only a name that still leads to the very file is removed. */
static void jit_file__remove(const struct jit_file *file, const struct jit_process *process)
{
	const char *name = str__basename(file->path);
	__autofree char *parent = xstrndup(file->path, max(name - file->path - 1, 1));
	DIR *dir = opendir(parent);
	const struct dirent *entry;
	struct stat st;

	if (!dir)
		return;
	if (!fstatat(dirfd(dir), name, &st, AT_SYMLINK_NOFOLLOW) && st.st_dev == file->device &&
	    st.st_ino == file->inode && !unlinkat(dirfd(dir), name, 0) &&
	    (file != &process->map || !process->dumps.nr)) {
		uid_t owner = st.st_uid;

		while ((entry = readdir(dir))) {
			if (jit_file__comes_with(file, process, entry->d_name) &&
			    !fstatat(dirfd(dir), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) &&
			    st.st_uid == owner && st.st_mtime + AGE_SLACK >= process->started)
				unlinkat(dirfd(dir), entry->d_name, 0);
		}
		if (leftovers__has_dir(parent))
			rmdir(parent);
	}
	closedir(dir);
}

void jit_process__remove_files(const struct jit_process *process)
{
	vec__for_each(dump, &process->dumps)
		jit_file__remove(dump, process);
	if (process->map.path)
		jit_file__remove(&process->map, process);
}
