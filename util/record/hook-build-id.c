// SPDX-License-Identifier: GPL-2.0-only
/*
 * Notes the build-id of each file as it is mapped, and at the end writes down those that were hit.
 *
 * A hit is judged without an address space: a file counts if any sampled page, of whatever
 * process, lies in any of its mappings. That takes no ordering, and errs only towards too many.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/sort.h"
#include "base/strpool.h"
#include "object/buildid-cache.h"
#include "record/hooks.h"
#include "record/kernel-layout.h"
#include "record/mapped-file.h"

#define PAGE_BITS    12
#define RECENT_PAGES 1024
/* Past these, a file or every file just counts as hit. */
#define MAX_RANGES 256
#define MAX_PAGES  (1 << 20)
#define MAX_ROOTS  64

struct noted_file {
	const char *path;
	struct build_id id;
	u8 cpumode;
	bool hit;
	bool hidden; /* a kernel whose addresses we may not see, so its symbols are not worth
			caching */
	u32 root;    /* the container that it is in, or NO_ID */
	u32 attempts;
	kernel_ranges ranges;
};

/* The root directory of a container, held open so that its files can be cached after it ends. */
struct noted_root {
	int fd;
	dev_t device;
	ino_t inode;
};

struct build_id_hook {
	struct record_hook hook;
	struct strpool identities; /* parallel to ->files */
	VEC(struct noted_file) files;
	VEC(struct noted_root) roots;
	struct u64map pages;
	u64 recent[RECENT_PAGES];
	bool all_hit;
	struct buf key;
};

static inline void build_id_hook__hit(struct build_id_hook *self, u64 address)
{
	u64 page = address >> PAGE_BITS, *recent = &self->recent[page % RECENT_PAGES];

	if (likely(*recent == page))
		return;
	*recent = page;
	*u64map__slot(&self->pages, page) = 0;
	self->all_hit |= self->pages.nr > MAX_PAGES;
}

static void build_id_hook__sample(struct build_id_hook *self, const struct recorder *rec,
				  struct span record)
{
	const u64 more_addresses = PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK;
	struct sample_view view;

	if (!recorder__view_sample(rec, record, &view))
		return;
	self->all_hit |= !!(view.event->attr.sample_type & more_addresses);
	build_id_hook__hit(self, view.ip);
	for (u64 i = 0; i < view.chain_length; i++)
		build_id_hook__hit(self, load_u64(view.chain + i * sizeof(u64), false));
}

static u32 build_id_hook__hold_root(struct build_id_hook *self, pid_t pid)
{
	__autofree char *path = xasprintf("/proc/%d/root", pid);
	struct stat st;
	int fd;

	if (stat(path, &st))
		return NO_ID;
	vec__for_each(root, &self->roots) {
		if (root->device == st.st_dev && root->inode == st.st_ino)
			return root - self->roots.items;
	}
	fd = self->roots.nr < MAX_ROOTS ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	if (fd < 0)
		return NO_ID;
	vec__push(&self->roots, (struct noted_root){ fd, st.st_dev, st.st_ino });
	return self->roots.nr - 1;
}

static void build_id_hook__identify(struct build_id_hook *self, const struct recorder *rec,
				    struct noted_file *file, const struct mapped_file *mapped)
{
	char module[64];

	if (file->cpumode == PERF_RECORD_MISC_KERNEL) {
		kernel_module__name(file->path, module);
		kernel__build_id(rec->host, strcmp(file->path, KALLSYMS_NAME) ? module : NULL,
				 &file->id);
	} else if (!strcmp(file->path, "[vdso]")) {
		/* One below 4 GiB is a 32-bit process's, and not the one that we have. */
		if (sizeof(long) == 4 || mapped->start >> 32)
			build_id__read(NULL, file->path, &file->id);
	} else if (mapped_file__build_id(mapped, &file->id) == MAPPED_IN_ROOT) {
		file->root = build_id_hook__hold_root(self, mapped->pid);
	}
}

static void build_id_hook__mmap(struct build_id_hook *self, const struct recorder *rec,
				const struct perf_event_header *header, struct span record)
{
	struct cursor cur =
		cursor__make(record.data + sizeof(*header), record.size - sizeof(*header), false);
	struct cursor identity = cursor__make(NULL, 0, false);
	struct mapped_file mapped = { .pid = cursor__u32(&cur) };
	u8 cpumode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct build_id id = { 0 };
	struct noted_file *file;
	u32 index;

	cursor__u32(&cur);
	mapped.start = cursor__u64(&cur);
	mapped.size = cursor__u64(&cur);
	cursor__u64(&cur);
	if (header->type == PERF_RECORD_MMAP2) {
		identity = cursor__sub(&cur, 24);
		cursor__u64(&cur);
	}
	mapped.path = cursor__str(&cur);
	if (cur.overrun || header->misc & PERF_RECORD_MISC_MMAP_DATA ||
	    str__starts(mapped.path, "//"))
		return;
	if (str__starts(mapped.path, KALLSYMS_NAME))
		mapped.path = KALLSYMS_NAME;

	self->key.len = 0;
	buf__add(&self->key, mapped.path, strlen(mapped.path) + 1);
	buf__add(&self->key, identity.pos, cursor__left(&identity));
	index = strpool__intern(&self->identities, self->key.data, self->key.len);
	if (header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID && cursor__left(&identity)) {
		build_id__set(&id, identity.pos + 4, identity.pos[0]);
	} else {
		cursor__u64(&identity);
		mapped.inode = cursor__u64(&identity);
		mapped.generation = cursor__u64(&identity);
	}
	if (index == self->files.nr)
		vec__push(&self->files,
			  (struct noted_file){ .path = strpool__str(&self->identities, index),
					       .id = id,
					       .cpumode = cpumode,
					       .root = NO_ID });
	file = &self->files.items[index];
	file->hidden = cpumode == PERF_RECORD_MISC_KERNEL && !mapped.start;
	/* A later process may still be there to lead us to a file that the first could not. */
	if (!file->id.size && file->attempts++ < 4)
		build_id_hook__identify(self, rec, file, &mapped);
	file->hit |= file->ranges.nr >= MAX_RANGES;
	if (!file->hit)
		vec__push(&file->ranges,
			  (struct kernel_range){ mapped.start, mapped.start + mapped.size });
}

static void build_id_hook__records(struct record_hook *hook, struct recorder *rec,
				   struct span *records)
{
	struct build_id_hook *self = container_of(hook, struct build_id_hook, hook);
	struct perf_event_header header;
	struct span record;

	for (struct span rest = *records; records__next(&rest, &header, &record);) {
		if (header.type == PERF_RECORD_SAMPLE && !self->all_hit)
			build_id_hook__sample(self, rec, record);
		else if (header.type == PERF_RECORD_MMAP || header.type == PERF_RECORD_MMAP2)
			build_id_hook__mmap(self, rec, &header, record);
	}
}

static void build_id_hook__mark_hits(struct build_id_hook *self, bool all)
{
	VEC(struct keyed) pages = { 0 };

	for (size_t i = 0; i < self->pages.cap; i++) {
		if (self->pages.slots[i].used)
			vec__push(&pages, (struct keyed){ self->pages.slots[i].key, 0 });
	}
	keyed__sort(pages.items, pages.nr);
	vec__for_each(file, &self->files) {
		file->hit |= all;
		vec__for_each(range, &file->ranges) {
			size_t below =
				vec__count_at_most(&pages, key, (range->end - 1) >> PAGE_BITS);

			file->hit |=
				below && pages.items[below - 1].key >= range->start >> PAGE_BITS;
		}
	}
	vec__exit(&pages);
}

static void build_id_hook__cache(struct build_id_hook *self, struct recorder *rec,
				 struct buildid_cache *cache, const struct noted_file *file)
{
	__autofree char *root = NULL;
	struct error err = { "" };
	int ret;

	if (file->root != NO_ID)
		root = xasprintf("/proc/self/fd/%d", self->roots.items[file->root].fd);
	ret = buildid_cache__add(cache, root, file->path, &file->id, &err);
	if (ret)
		diag__say(rec->diag, ret == -EFBIG || ret == -ENOSPC ? DIAG_NOTE : DIAG_DEBUG, "%s",
			  err.text);
}

static void build_id_hook__forget(struct build_id_hook *self)
{
	vec__for_each(file, &self->files)
		vec__exit(&file->ranges);
	vec__for_each(root, &self->roots)
		close(root->fd);
	vec__exit(&self->files);
	vec__exit(&self->roots);
	strpool__exit(&self->identities);
	u64map__exit(&self->pages);
	buf__exit(&self->key);
	*self = (struct build_id_hook){ .hook = self->hook };
}

static int build_id_hook__finish(struct record_hook *hook, struct recorder *rec,
				 struct error *err __maybe_unused)
{
	struct build_id_hook *self = container_of(hook, struct build_id_hook, hook);
	struct strpool written = { 0 };
	struct buildid_cache cache;
	struct buf entry = { 0 };

	build_id_hook__mark_hits(self, self->all_hit || rec->options.buildid_all);
	buildid_cache__init(&cache, NULL);
	vec__for_each(file, &self->files) {
		size_t before = written.strings.nr;

		if (!file->id.size || (!file->hit && strcmp(file->path, KALLSYMS_NAME)) ||
		    !rec->writing)
			continue;
		entry.len = 0;
		build_id_entry__encode(
			&(struct build_id_entry){ file->id, file->cpumode, -1, file->path },
			&entry);
		if (strpool__intern(&written, entry.data, entry.len) < before)
			continue;
		writer__add_feature(&rec->writer, FEATURE_BUILD_ID, buf__span(&entry));
		if (file->hit && !file->hidden && !rec->options.no_buildid_cache &&
		    !rec->writer.error)
			build_id_hook__cache(self, rec, &cache, file);
	}
	buildid_cache__exit(&cache);
	strpool__exit(&written);
	buf__exit(&entry);
	build_id_hook__forget(self);
	return 0;
}

static void build_id_hook__destroy(struct record_hook *hook)
{
	struct build_id_hook *self = container_of(hook, struct build_id_hook, hook);

	build_id_hook__forget(self);
	free(self);
}

struct record_hook *build_id_hook__new(void)
{
	struct build_id_hook *self = xcalloc(1, sizeof(*self));

	self->hook = (struct record_hook){
		.records = build_id_hook__records,
		.finish = build_id_hook__finish,
		.destroy = build_id_hook__destroy,
	};
	return &self->hook;
}
