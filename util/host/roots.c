// SPDX-License-Identifier: GPL-2.0-only
#include "host/roots.h"

#include <fcntl.h>
#include <unistd.h>

/* Past this many, a container can be read only while the process that led to it runs. */
#define MAX_HELD      96
#define MAX_ROOTS     4096
#define MAX_ANCESTORS 256
#define OUR_ROOT      (NO_ID - 1)

void roots__exit(struct roots *roots)
{
	vec__for_each(root, &roots->held) {
		if (root->dir >= 0)
			close(root->dir);
		if (root->mounts >= 0)
			close(root->mounts);
		free(root->path);
	}
	vec__exit(&roots->held);
	u64map__exit(&roots->by_pid);
	u64map__exit(&roots->parents);
	*roots = (struct roots){ 0 };
}

void roots__note_fork(struct roots *roots, pid_t parent, pid_t child)
{
	*u64map__slot(&roots->parents, (u32)child) = parent;
}

bool roots__descends(const struct roots *roots, pid_t pid, pid_t ancestor)
{
	for (int i = 0; i < MAX_ANCESTORS && pid > 0 && pid != ancestor; i++)
		pid = (pid_t)u64map__get(&roots->parents, (u32)pid);
	return pid == ancestor;
}

static u32 roots__hold(struct roots *roots, pid_t pid)
{
	struct held_root root = { .dir = -1, .mounts = -1 };
	__autofree char *mounts = NULL;
	struct root_id ours;

	if (!process__root_id(pid, &root.id))
		return NO_ID;
	if (!process__root_id(0, &ours) || !memcmp(&ours, &root.id, sizeof(ours)))
		return OUR_ROOT;
	vec__for_each(known, &roots->held) {
		if (!memcmp(&known->id, &root.id, sizeof(root.id)) &&
		    (known->dir >= 0 || !access(known->path, F_OK)))
			return known - roots->held.items;
	}
	if (roots->held.nr >= MAX_ROOTS)
		return NO_ID;
	root.path = xasprintf("/proc/%d/root", pid);
	if (roots->held.nr < MAX_HELD) {
		mounts = xasprintf("/proc/%d/ns/mnt", pid);
		root.mounts = open(mounts, O_RDONLY | O_CLOEXEC);
		root.dir = open(root.path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	}
	if (root.dir >= 0) {
		free(root.path);
		root.path = xasprintf("/proc/self/fd/%d", root.dir);
	}
	vec__push(&roots->held, root);
	return roots->held.nr - 1;
}

const char *roots__find(struct roots *roots, pid_t pid)
{
	for (int i = 0; i < MAX_ANCESTORS && pid > 0; i++) {
		u32 index = roots__hold(roots, pid);

		if (index == NO_ID)
			index = u64map__get(&roots->by_pid, (u32)pid);
		else
			*u64map__slot(&roots->by_pid, (u32)pid) = index;
		if (index != NO_ID)
			return index == OUR_ROOT ? NULL : roots->held.items[index].path;
		pid = (pid_t)u64map__get(&roots->parents, (u32)pid);
	}
	return NULL;
}
