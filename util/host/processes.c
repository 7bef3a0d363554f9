// SPDX-License-Identifier: GPL-2.0-only
#include "host/processes.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

#define MAX_ANCESTORS 256
/*
 * A root takes two descriptors, and there is at most one root for this many. Past that, a container
 * can be read only while the process that led to it runs.
 */
#define DESCRIPTORS_PER_ROOT 10

static void held_root__delete(struct held_root *root)
{
	if (root->dir >= 0)
		close(root->dir);
	if (root->mounts >= 0)
		close(root->mounts);
	free(root->path);
	free(root);
}

static void known_process__exit(struct known_process *process)
{
	u64map__exit(&process->threads);
	held_root__unpin(process->root);
}

void processes__exit(struct processes *table)
{
	vec__for_each(process, &table->all)
		known_process__exit(process);
	vec__for_each(root, &table->roots)
		held_root__delete(*root);
	vec__exit(&table->all);
	vec__exit(&table->roots);
	u64map__exit(&table->by_pid);
	u64map__exit(&table->root_by_id);
}

static struct known_process *processes__find(const struct processes *table, pid_t pid)
{
	u32 index = u64map__get(&table->by_pid, (u32)pid);

	return index == NO_ID ? NULL : &table->all.items[index];
}

static struct known_process *processes__add_thread(struct processes *table, pid_t pid, pid_t tid)
{
	struct known_process *process = processes__find(table, pid);

	if (!process) {
		*u64map__slot(&table->by_pid, (u32)pid) = table->all.nr;
		process = vec__add(&table->all);
		process->pid = pid;
		process->is_of_command = pid && pid == table->command;
	}
	*u64map__slot(&process->threads, (u32)tid) = 0;
	return process;
}

static void processes__note_fork(struct processes *table, const struct task_record *task,
				 bool is_description)
{
	struct known_process *earlier = processes__find(table, task->pid), *process;

	if (earlier && task->pid == task->tid && !is_description) {
		known_process__exit(earlier);
		*earlier = (struct known_process){ .pid = task->pid };
	}
	process = processes__add_thread(table, task->pid, task->tid);
	if (task->pid != task->tid)
		return;
	process->parent = task->ppid;
	process->is_of_command |= processes__is_of_command(table, task->ppid);
}

void processes__note(struct processes *table, const struct record *record, u64 time)
{
	struct known_process *process;
	struct task_record task;
	struct comm_record comm;
	struct mmap_record mmap;

	if (record->type == PERF_RECORD_FORK && !task_record__decode(record, &task)) {
		processes__note_fork(table, &task, fork_record__is_description(record));
	} else if (record->type == PERF_RECORD_EXIT && !task_record__decode(record, &task)) {
		process = processes__add_thread(table, task.pid, task.tid);
		u64map__remove(&process->threads, (u32)task.tid);
		process->end = time;
	} else if (record->type == PERF_RECORD_COMM && !comm_record__decode(record, &comm)) {
		process = processes__find(table, comm.pid);
		/* A thread that executes a program takes the leader's id, and no EXIT says so. */
		if (process && comm.exec)
			u64map__exit(&process->threads);
		processes__add_thread(table, comm.pid, comm.tid);
	} else if (record->type == PERF_RECORD_MMAP2 && record__tells_of_task(record) &&
		   !mmap_record__decode(record, &mmap) && !processes__find(table, mmap.pid)) {
		processes__add_thread(table, mmap.pid, mmap.pid);
	}
}

bool processes__has_ended(const struct processes *table, pid_t pid)
{
	const struct known_process *process = processes__find(table, pid);

	return !process || !process->threads.nr;
}

bool processes__is_of_command(const struct processes *table, pid_t pid)
{
	const struct known_process *process = processes__find(table, pid);

	return process && process->is_of_command;
}

void processes__forget(struct processes *table, u64 horizon)
{
	for (size_t i = table->all.nr; i--;) {
		struct known_process *process = &table->all.items[i];

		if (process->threads.nr || process->end > horizon)
			continue;
		known_process__exit(process);
		*u64map__slot(&table->by_pid, (u32)vec__last(&table->all)->pid) = i;
		u64map__remove(&table->by_pid, (u32)process->pid);
		*process = table->all.items[--table->all.nr];
	}
}

static u64 root_id__hash(const struct root_id *id)
{
	return hash_bytes(id, sizeof(*id));
}

static struct held_root *processes__hold_root(struct processes *table, pid_t pid,
					      const struct root_id *id)
{
	u32 *index = u64map__slot(&table->root_by_id, root_id__hash(id));
	struct held_root *root = *index == NO_ID ? NULL : table->roots.items[*index];
	__autofree char *mounts = NULL;

	if (root && !memcmp(&root->id, id, sizeof(*id)) &&
	    (root->dir >= 0 || !access(root->path, F_OK)))
		return root;
	root = xmalloc(sizeof(*root));
	*root = (struct held_root){
		.id = *id, .dir = -1, .mounts = -1, .path = process__root_path(pid)
	};
	if (table->nr_open_roots < file__max_descriptors() / DESCRIPTORS_PER_ROOT) {
		mounts = xasprintf("/proc/%d/ns/mnt", pid);
		root->mounts = open(mounts, O_RDONLY | O_CLOEXEC);
		root->dir = open(root->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	}
	if (root->dir >= 0) {
		free(root->path);
		root->path = xasprintf("/proc/self/fd/%d", root->dir);
		table->nr_open_roots++;
	}
	*index = table->roots.nr;
	vec__push(&table->roots, root);
	return root;
}

/* Finds the root that @pid is in now, which is NULL for ours. Returns false if it has ended. */
static bool processes__look_at_root(struct processes *table, pid_t pid, struct held_root **root)
{
	struct root_id id;

	if (!process__root_id(pid, &id))
		return false;
	if (!table->our_root.mounts && !process__root_id(0, &table->our_root))
		table->our_root = id;
	*root = memcmp(&table->our_root, &id, sizeof(id)) ? processes__hold_root(table, pid, &id) :
							    NULL;
	return true;
}

/* Returns NULL for our own root, and for one that is not known. */
static struct held_root *processes__find_root(struct processes *table, pid_t pid)
{
	for (int i = 0; i < MAX_ANCESTORS && pid > 0; i++) {
		struct known_process *process = processes__find(table, pid);
		struct held_root *root;

		if (processes__look_at_root(table, pid, &root)) {
			if (process) {
				held_root__unpin(process->root);
				process->root = held_root__pin(root);
				process->root_is_known = true;
			}
			return root;
		}
		if (!process || process->root_is_known)
			return process ? process->root : NULL;
		pid = process->parent;
	}
	return NULL;
}

const char *processes__root(struct processes *table, pid_t pid)
{
	return held_root__path(processes__find_root(table, pid));
}

struct held_root *processes__pin_root(struct processes *table, pid_t pid)
{
	return held_root__pin(processes__find_root(table, pid));
}

void processes__release_roots(struct processes *table)
{
	size_t kept = 0;

	u64map__exit(&table->root_by_id);
	vec__for_each(root, &table->roots) {
		if ((*root)->users) {
			*u64map__slot(&table->root_by_id, root_id__hash(&(*root)->id)) = kept;
			table->roots.items[kept++] = *root;
		} else {
			table->nr_open_roots -= (*root)->dir >= 0;
			held_root__delete(*root);
		}
	}
	table->roots.nr = kept;
}
