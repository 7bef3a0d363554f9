// SPDX-License-Identifier: GPL-2.0-only
#include "host/processes.h"

#include <fcntl.h>
#include <unistd.h>

/* Past this many, a container can be read only while the process that led to it runs. */
#define MAX_HELD      96
#define MAX_ROOTS     4096
#define MAX_ANCESTORS 256
#define OUR_ROOT      (NO_ID - 1)

static void held_root__exit(struct held_root *root)
{
	if (root->dir >= 0)
		close(root->dir);
	if (root->mounts >= 0)
		close(root->mounts);
	free(root->path);
}

void processes__exit(struct processes *table)
{
	vec__for_each(root, &table->roots)
		held_root__exit(root);
	vec__exit(&table->roots);
	u64map__exit(&table->root_by_pid);
	u64map__exit(&table->parent_by_pid);
}

void processes__note_fork(struct processes *table, pid_t parent, pid_t child)
{
	*u64map__slot(&table->parent_by_pid, (u32)child) = parent;
}

bool processes__descends(const struct processes *table, pid_t pid, pid_t ancestor)
{
	for (int i = 0; i < MAX_ANCESTORS && pid > 0 && pid != ancestor; i++)
		pid = (pid_t)u64map__get(&table->parent_by_pid, (u32)pid);
	return pid == ancestor;
}

/* Returns the index of the root that @pid is in now, OUR_ROOT, or NO_ID if it has ended. */
static u32 processes__hold_root(struct processes *table, pid_t pid)
{
	struct held_root root = { .dir = -1, .mounts = -1 };
	__autofree char *mounts = NULL;
	struct root_id ours;

	if (!process__root_id(pid, &root.id))
		return NO_ID;
	if (!process__root_id(0, &ours) || !memcmp(&ours, &root.id, sizeof(ours)))
		return OUR_ROOT;
	vec__for_each(known, &table->roots) {
		if (!memcmp(&known->id, &root.id, sizeof(root.id)) &&
		    (known->dir >= 0 || !access(known->path, F_OK)))
			return known - table->roots.items;
	}
	if (table->roots.nr >= MAX_ROOTS)
		return NO_ID;
	root.path = process__root_path(pid);
	if (table->roots.nr < MAX_HELD) {
		mounts = xasprintf("/proc/%d/ns/mnt", pid);
		root.mounts = open(mounts, O_RDONLY | O_CLOEXEC);
		root.dir = open(root.path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	}
	if (root.dir >= 0) {
		free(root.path);
		root.path = xasprintf("/proc/self/fd/%d", root.dir);
	}
	vec__push(&table->roots, root);
	return table->roots.nr - 1;
}

/* Returns NULL for our own root, and for one that is not known. */
static struct held_root *processes__find_root(struct processes *table, pid_t pid)
{
	for (int i = 0; i < MAX_ANCESTORS && pid > 0; i++) {
		u32 index = processes__hold_root(table, pid);

		if (index == NO_ID)
			index = u64map__get(&table->root_by_pid, (u32)pid);
		else
			*u64map__slot(&table->root_by_pid, (u32)pid) = index;
		if (index != NO_ID)
			return index == OUR_ROOT ? NULL : &table->roots.items[index];
		pid = (pid_t)u64map__get(&table->parent_by_pid, (u32)pid);
	}
	return NULL;
}

const char *processes__root(struct processes *table, pid_t pid)
{
	const struct held_root *root = processes__find_root(table, pid);

	return root ? root->path : NULL;
}

const char *processes__lasting_root(struct processes *table, pid_t pid)
{
	struct held_root *root = processes__find_root(table, pid);

	if (!root)
		return NULL;
	root->lasting = true;
	return root->path;
}

void processes__release_roots(struct processes *table)
{
	__autofree u32 *new_index = xcalloc(table->roots.nr, sizeof(*new_index));
	struct u64map seen = table->root_by_pid;
	size_t nr_roots = table->roots.nr;

	table->roots.nr = 0;
	for (size_t i = 0; i < nr_roots; i++) {
		struct held_root *root = &table->roots.items[i];

		new_index[i] = root->lasting ? table->roots.nr : NO_ID;
		if (root->lasting)
			table->roots.items[table->roots.nr++] = *root;
		else
			held_root__exit(root);
	}
	table->root_by_pid = (struct u64map){ 0 };
	for (size_t i = 0; i < seen.cap; i++) {
		u32 index = seen.slots[i].value;

		if (seen.slots[i].used && index < nr_roots && new_index[index] != NO_ID)
			*u64map__slot(&table->root_by_pid, seen.slots[i].key) = new_index[index];
	}
	u64map__exit(&seen);
}
