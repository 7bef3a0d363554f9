// SPDX-License-Identifier: GPL-2.0-only
#include "live/jit/find-files.h"

#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"
#include "format/jit-marker.h"

/* A runtime writes one. A process that announces more than this many is after our descriptors. */
#define MAX_DUMPS	 64
#define LOOK_INTERVAL_NS (32 * NSEC_PER_MSEC)
#define MAX_DOUBLINGS	 8U

static void jit_processes__find_root(struct jit_processes *processes, struct jit_process *process)
{
	struct held_root *root = processes__pin_root(processes->table, process->pid);

	held_root__unpin(process->root);
	process->root = root;
}

static bool jit_process__maps_at_exit(const struct jit_process *process)
{
	const char *word = process->runtime == NO_RUNTIME ?
				   NULL :
				   runtime__ops(process->runtime)->files.map_at_exit;
	bool is_found = false;

	for (const char *const *name = STR_LIST("cmdline", "environ"); word && *name; name++) {
		struct buf text = { 0 };

		process__read(process->pid, *name, &text);
		is_found |= !!memmem(text.data, text.len, word, strlen(word));
		buf__exit(&text);
	}
	return is_found;
}

void jit_processes__identify(struct jit_processes *processes, struct jit_process *process)
{
	const struct jit_process *parent = process->parent;
	struct process_status status = { .inner_pid = process->pid,
					 .uid = parent ? parent->uid : geteuid() };
	struct buf text = { 0 };
	str_vec args = { 0 };

	process->is_watched = true;
	processes->nr_watched++;
	process->knows_owner = process__status(process->pid, &status);
	process->inner_pid = status.inner_pid;
	process->uid = status.uid;
	process->started = process__start_time(process->pid, processes->began);
	jit_processes__find_root(processes, process);
	process__arguments(process->pid, &text, &args);
	process->wanted = parent && !text.len ? parent->wanted : wanted_files__of(args.items);
	process->maps_at_exit = !parent && jit_process__maps_at_exit(process);
	vec__exit(&args);
	buf__exit(&text);
}

static void jit_processes__warn(struct jit_processes *processes, int code)
{
	if (code == -EMFILE || code == -ENFILE)
		diag__warn(
			processes->diag,
			"too many open files to read every jitdump and perf map; raise ulimit -n");
}

/* Returns @fd if it is the file that @marker maps, and otherwise closes it. */
static int if_marked(int fd, const struct stat *st, const struct mmap_record *marker,
		     const struct jit_process *process)
{
	/* An overlay file system may show a mapping another inode than it shows stat(). */
	if (fd < 0 || st->st_ino == marker->inode ||
	    (process->knows_owner && st->st_uid == process->uid))
		return fd;
	close(fd);
	return -ESTALE;
}

/* A worker has its parent's marker too, and shares that one's source. */
static bool jit_process__has_dump(const struct jit_process *process, const char *path,
				  const struct stat *st)
{
	for (; process; process = process->parent) {
		vec__for_each(dump, &process->dumps) {
			if (stat__same_file(&(*dump)->file.st, st) &&
			    !strcmp((*dump)->file.path, path))
				return true;
		}
	}
	return false;
}

/* The marker of a dump that this very program writes has our descriptor as its offset. */
static void jit_processes__open_frame_dump(struct jit_processes *processes,
					   struct jit_process *process,
					   const struct mmap_record *marker)
{
	__autofree char *link = xasprintf("/proc/self/fd/%" PRIu64, marker->pgoff);
	struct followed_file file;
	char target[64] = "";
	struct stat st;
	int fd;

	if (readlink(link, target, sizeof(target) - 1) < 0 ||
	    !str__starts(target, "/memfd:" FRAME_DUMP_NAME))
		return;
	fd = file__open_regular(link, &st);
	jit_processes__warn(processes, fd);
	if (fd < 0)
		return;
	if (st.st_ino != marker->inode || st.st_dev != makedev(marker->major, marker->minor) ||
	    jit_process__has_dump(process, marker->path, &st)) {
		close(fd);
		return;
	}
	followed_file__init_pathless(&file, fd, &st, marker->path);
	vec__push(&process->dumps, jit_source__new(++processes->nr_sources, true, &file));
	(*vec__last(&process->dumps))->is_foreign = true;
	(*vec__last(&process->dumps))->is_frame_dump = true;
}

void jit_processes__open_dump(struct jit_processes *processes, struct jit_process *process,
			      const struct mmap_record *marker)
{
	__autofree char *path = xstrndup(marker->path, str__undeleted_length(marker->path));
	__autofree char *mapping = process__mapping_path(marker->pid, marker->start, marker->size);
	bool deleted = marker->path[strlen(path)], is_foreign;
	struct followed_file file;
	struct stat st;
	int fd;

	if (jitdump_path__is_frame_dump(path)) {
		jit_processes__open_frame_dump(processes, process, marker);
		return;
	}
	jit_processes__find_root(processes, process);
	fd = deleted ?
		     -ENOENT :
		     if_marked(followed_file__find(process->root, path, &st), &st, marker, process);
	if (fd < 0)
		fd = if_marked(file__open_regular(mapping, &st), &st, marker, process);
	jit_processes__warn(processes, fd);
	if (fd < 0)
		return;
	if (process->dumps.nr == MAX_DUMPS || jit_process__has_dump(process, path, &st)) {
		close(fd);
		return;
	}
	is_foreign = jitdump_path__pid(path, strlen(path)) != process->pid &&
		     !(process->knows_owner && st.st_uid == process->uid);
	/* A process that is gone can no longer say who it was, but its dump does. */
	if (!process->knows_owner) {
		process->inner_pid = jitdump_path__pid(path, strlen(path));
		process->uid = st.st_uid;
	}
	followed_file__init(&file, fd, &st, process->root, path);
	vec__push(&process->dumps, jit_source__new(++processes->nr_sources, true, &file));
	(*vec__last(&process->dumps))->is_foreign = is_foreign;
}

/*
 * A daemon may have made its map before it gave up root. But a hard link puts any file of root's
 * under that name, and a worker may have become another user since we asked.
 */
static bool jit_process__could_write(struct jit_process *process, const struct stat *st)
{
	struct process_status status;

	if (st->st_mtime + FILE_AGE_SLACK < process->started || st->st_nlink != 1 ||
	    timespec__ns(&st->st_mtim) > process->owns_files_until)
		return false;
	if (st->st_uid != process->uid && !process->has_ended &&
	    process__status(process->pid, &status))
		process->uid = status.uid;
	if (st->st_uid == process->uid)
		return true;
	/* In a namespace of its own it picks its pid, and may pick that in the name of root's map.
	 */
	return (!st->st_uid || st->st_uid == geteuid()) &&
	       (process->inner_pid == process->pid || st->st_mode & S_IROTH);
}

/* Returns whether the map of @process is in the directory that is @dir_len bytes of @dir. */
static bool jit_processes__try_map(struct jit_processes *processes, struct jit_process *process,
				   const char *dir, int dir_len)
{
	__autofree char *path = xasprintf("%.*sperf-%d.map", dir_len, dir, process->inner_pid);
	struct followed_file file;
	struct stat st;
	int fd = followed_file__find(process->root, path, &st);
	bool is_known = fd >= 0 && process->map && stat__same_file(&st, &process->map->file.st);

	jit_processes__warn(processes, fd);
	if (fd < 0)
		return false;
	if (is_known || !jit_process__could_write(process, &st)) {
		close(fd);
		return is_known;
	}
	followed_file__init(&file, fd, &st, process->root, path);
	if (process->map)
		jit_source__replace_file(process->map, &file);
	else
		process->map = jit_source__new(++processes->nr_sources, false, &file);
	return true;
}

void jit_processes__look_for_map(struct jit_processes *processes, struct jit_process *process)
{
	const struct jit_source *source = jit_process__runtime_dump(process);
	const char *dump = source ? source->file.path : NULL;

	process->looks++;
	if (!process->has_ended && !process->map && (!processes->is_sparing || process->looks == 1))
		jit_processes__find_root(processes, process);
	/* .NET and Erlang put the map wherever they were told to put the dump. */
	if (!jit_processes__try_map(processes, process, "/tmp/", strlen("/tmp/")) && dump)
		jit_processes__try_map(processes, process, dump, (int)(str__basename(dump) - dump));
}

void jit_processes__look_when_due(struct jit_processes *processes, struct jit_process *process,
				  u64 now)
{
	if (!process->is_watched || !process->makes_code || process->has_ended ||
	    now < process->next_look)
		return;
	jit_processes__look_for_map(processes, process);
	process->next_look = now + (LOOK_INTERVAL_NS << min(process->looks, MAX_DOUBLINGS));
}
