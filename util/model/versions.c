// SPDX-License-Identifier: GPL-2.0-only
/* The copies in a bundle of files that shared their path with others, and have no id to go by. */
#include "base/str.h"
#include "model/machine-internal.h"

/* A hostile bundle may have any number for one inode. */
#define MAX_VERSIONS 4096

struct file_version {
	u64 first, last; /* the times of its mappings */
	const char *member;
	u32 next; /* of the same inode and path; or NO_ID */
};

void machine__init_versions(struct machine *machine)
{
	const struct bundle *bundle = &machine->slice->bundle;

	for (u32 i = 0; i < bundle->members.nr; i++) {
		const char *name = strpool__str(&bundle->names, i), *times = strrchr(name, '@');
		struct file_version version;
		char *end;
		u32 *head;

		if (!str__starts(name, VERSION_MEMBER_PREFIX) || !times)
			continue;
		version.first = strtoull(times + 1, &end, 10);
		version.last = *end == '-' ? strtoull(end + 1, NULL, 10) : 0;
		version.member = arena__strdup(&machine->arena, name);
		head = u64map__slot(&machine->version_by_file, hash_bytes(name, times - name));
		version.next = *head;
		*head = machine->versions.nr;
		vec__push(&machine->versions, version);
	}
}

u32 machine__find_version(const struct machine *machine, const struct mmap_record *mmap,
			  const char **member)
{
	__autofree char *file = NULL;
	u32 index;

	if (!machine->versions.nr)
		return NO_ID;
	file = xasprintf(VERSION_MEMBER_FORMAT, mmap->major, mmap->minor, mmap->inode, mmap->path);
	index = u64map__get(&machine->version_by_file, hash_bytes(file, strlen(file)));
	for (int i = 0; index != NO_ID && i < MAX_VERSIONS; i++) {
		const struct file_version *version = &machine->versions.items[index];

		if (machine->now.time >= version->first && machine->now.time <= version->last) {
			*member = version->member;
			return index;
		}
		index = version->next;
	}
	return NO_ID;
}
