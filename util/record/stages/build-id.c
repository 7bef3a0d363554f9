// SPDX-License-Identifier: GPL-2.0-only
/*
 * Notes the build-id of each file as it is mapped, and at the end writes down those that were hit.
 *
 * A hit is judged without an address space: a file counts if any sampled page, of whatever
 * process, lies in any of its mappings. That takes no ordering, and errs only towards too many.
 *
 * The header lists build-ids by path alone, but a container's paths are its own, and a program may
 * be rebuilt meanwhile. So the id of a file that is not at its path here, or is not the first that
 * was, goes into the record of each mapping, as with --buildid-mmap.
 *
 * A file is forgotten when a whole slice has passed without a mapping of it.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/sort.h"
#include "base/strpool.h"
#include "format/jitdump.h"
#include "format/sideband.h"
#include "host/kernel-layout.h"
#include "host/mapped-file.h"
#include "object/buildid-cache.h"
#include "record/debug-downloads.h"
#include "record/sampled-file.h"
#include "record/slice.h"
#include "record/stages/table.h"

#define MAX_ATTEMPTS 4
#define PAGE_BITS    12
#define RECENT_PAGES 1024
/* Past these, a file or every file just counts as hit. */
#define MAX_RANGES 256
#define MAX_PAGES  (1 << 20)
/* Of files that nothing else leads to. Holding one keeps its file system busy. */
#define MAX_HELD_FILES 4096

struct noted_file {
	const char *path;
	struct build_id id;
	u8 cpumode;
	bool hit;
	bool hidden;	/* a kernel whose addresses we may not see, so its symbols are not worth
			   caching */
	bool elsewhere; /* we have another file at its path, or none */
	bool rival;	/* another build had its path first */
	bool intact; /* it has not been written since it was mapped, or is the same build still */
	u64 device, inode, generation; /* as its mappings give them */
	struct sampled_file contents;
	u32 attempts;
	u32 next_of_path; /* in the list that ->first_by_path starts; or NO_ID */
	kernel_ranges ranges;
};

/* The files of one slice. */
struct noted_files {
	struct strpool identities; /* parallel to ->files */
	VEC(struct noted_file) files;
	struct u64map first_by_path;
};

struct build_id_stage {
	struct stage stage;
	struct noted_files now, before;
	size_t nr_held;
	struct mapped_inodes inodes;
	struct debug_downloads downloads; /* for all slices, once the last is complete */
	struct buf edited;
	struct u64map pages;
	u64 recent[RECENT_PAGES];
	bool all_hit;
	struct buf key;
};

static u32 noted_files__first_of_path(const struct noted_files *noted, const char *path)
{
	return u64map__get(&noted->first_by_path, hash_bytes(path, strlen(path)));
}

static void noted_files__add(struct noted_files *noted, struct noted_file file)
{
	u32 *first = u64map__slot(&noted->first_by_path, hash_bytes(file.path, strlen(file.path)));

	file.next_of_path = *first == NO_ID ? NO_ID : noted->files.items[*first].next_of_path;
	*(*first == NO_ID ? first : &noted->files.items[*first].next_of_path) = noted->files.nr;
	vec__push(&noted->files, file);
}

/* What was read from /proc has none. */
static bool noted_file__has_generation(const struct noted_file *file, u64 generation)
{
	return file->generation == generation || !file->generation || !generation;
}

/* Returns the latest version that was found of the inode that @file names, or NULL. */
static struct noted_file *noted_files__find_inode(const struct noted_files *noted,
						  const struct noted_file *file)
{
	struct noted_file *latest = NULL, *other;

	for (u32 i = noted_files__first_of_path(noted, file->path); i != NO_ID;
	     i = other->next_of_path) {
		other = &noted->files.items[i];
		if (other->contents.stamp.inode && other->device == file->device &&
		    other->inode == file->inode &&
		    noted_file__has_generation(other, file->generation) &&
		    (file->inode || build_id__equal(&other->id, &file->id)) &&
		    !strcmp(other->path, file->path) && (!latest || other > latest))
			latest = other;
	}
	return latest;
}

static void noted_files__exit(struct noted_files *noted)
{
	vec__for_each(file, &noted->files) {
		vec__exit(&file->ranges);
		sampled_file__exit(&file->contents);
	}
	vec__exit(&noted->files);
	strpool__exit(&noted->identities);
	u64map__exit(&noted->first_by_path);
}

static inline void build_id_stage__hit(struct build_id_stage *self, u64 address)
{
	u64 page = address >> PAGE_BITS, *recent = &self->recent[page % RECENT_PAGES];

	if (likely(*recent == page))
		return;
	*recent = page;
	*u64map__slot(&self->pages, page) = 0;
	self->all_hit |= self->pages.nr > MAX_PAGES;
}

static void build_id_stage__sample(struct build_id_stage *self, const struct record *record)
{
	const u64 more_addresses = PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK;
	struct sample sample;
	const struct evsel *evsel = recording__decode(self->stage.layout, record, &sample);
	struct words regs;

	if (!evsel)
		return;
	self->all_hit |= !!(evsel->attr.sample_type & more_addresses);
	build_id_stage__hit(self, sample.ip);
	for (size_t i = 0; i < sample.callchain.nr; i++) {
		u64 address = words__get(sample.callchain, i, false);

		if (address == CONTEXT_USER_DEFERRED)
			break; /* what follows is a cookie */
		build_id_stage__hit(self, address);
	}
	/* A register beside a chain, such as the link register, may name one more caller. */
	if (!evsel__has(evsel, PERF_SAMPLE_CALLCHAIN) || !sample.user_regs.values)
		return;
	regs = (struct words){ sample.user_regs.values,
			       __builtin_popcountll(evsel->attr.sample_regs_user) };
	for (size_t i = 0; i < regs.nr; i++)
		build_id_stage__hit(self, words__get(regs, i, false));
}

static void build_id_stage__deferred_chain(struct build_id_stage *self, const struct record *record)
{
	struct words chain = deferred_record__chain(record);

	for (size_t i = 0; i < chain.nr; i++)
		build_id_stage__hit(self, words__get(chain, i, false));
}

/* What the slice before knew holds if the file is unchanged, or can no longer be looked at. */
static bool noted_file__inherit(struct noted_file *file, struct noted_file *earlier,
				const struct stat *st)
{
	if (!earlier || (st && !file_stamp__matches(&earlier->contents.stamp, st)))
		return false;
	file->id = earlier->id;
	file->intact |= earlier->id.size > 0;
	sampled_file__move(&file->contents, &earlier->contents);
	return true;
}

/* A long-lived mapping is described in every slice, and its file may have been touched meanwhile.
 */
static void noted_file__read(struct noted_file *file, const struct noted_file *earlier, int fd,
			     const struct stat *st)
{
	sampled_file__exit(&file->contents);
	file->contents.stamp = file_stamp__of(st);
	file->contents.is_elf = file->id.size || build_id__read_fd(fd, &file->id) != -ENOEXEC;
	if (!earlier || file->intact)
		return;
	file->intact = file->id.size && build_id__equal(&file->id, &earlier->id);
	file->contents.checksum = earlier->contents.checksum;
}

static void build_id_stage__identify_user(struct build_id_stage *self, struct noted_file *file,
					  struct mapped_file mapped)
{
	struct noted_file *earlier = noted_files__find_inode(&self->before, file);
	enum mapped_whereabouts found;
	struct stat st = { 0 };
	int fd;

	mapped.root = processes__root(self->stage.ctx->processes, mapped.pid);
	found = mapped_file__open(&mapped, &fd);
	if (found == MAPPED_NOWHERE) {
		file->elsewhere |= noted_file__inherit(file, earlier, NULL);
		return;
	}
	file->attempts = MAX_ATTEMPTS;
	file->elsewhere = found != MAPPED_AT_PATH;
	fstat(fd, &st);
	if (!file_stamp__matches(&file->contents.stamp, &st) &&
	    !noted_file__inherit(file, earlier, &st))
		noted_file__read(file, earlier, fd, &st);
	sampled_file__set_root(&file->contents, found == MAPPED_IN_ROOT ? mapped.root : NULL);
	/* The cache takes the others, and a reader looks for a deleted file only by its id. */
	if (found == (file->id.size ? MAPPED_UNLINKED : MAPPED_IN_ROOT) &&
	    self->nr_held < MAX_HELD_FILES)
		self->nr_held += sampled_file__hold(&file->contents, fd);
	close(fd);
}

static void build_id_stage__identify(struct build_id_stage *self, struct noted_file *file,
				     const struct mapped_file *mapped)
{
	char module[64];

	if (file->cpumode == PERF_RECORD_MISC_KERNEL) {
		kernel_module__name(file->path, module);
		kernel__build_id(self->stage.ctx->host,
				 strcmp(file->path, KALLSYMS_NAME) ? module : NULL, &file->id);
	} else if (!strcmp(file->path, "[vdso]")) {
		/* One below 4 GiB is a 32-bit process's, and not the one that we have. */
		if (sizeof(long) == 4 || mapped->start >> 32)
			build_id__read(NULL, file->path, &file->id);
	} else {
		build_id_stage__identify_user(self, file, *mapped);
	}
}

/* Returns when @record was made, in nanoseconds since 1970, or 0 if that is unknown. */
static u64 wall_time_of(const struct recording *layout, const struct record *record)
{
	struct sample id;
	const struct evsel *evsel = recording__decode(layout, record, &id);
	u64 now = evsel ? evsel__now(evsel) : 0;

	if (!now || !id.time || id.time == UINT64_MAX)
		return 0;
	return clock__wall_ns() - now + id.time;
}

/*
 * A file that is written over keeps its inode, so its time is part of its identity. Returns false
 * if it was written after @mapped_at, in which case the contents that were mapped are gone.
 */
static bool add_file_time(const struct mapped_file *mapped, u64 mapped_at, struct buf *key)
{
	u64 written;
	struct stat st;
	bool same;

	if (!mapped_file__stat(mapped, &st))
		return true;
	written = timespec__ns(&st.st_mtim);
	same = !mapped_at || written <= mapped_at || written > clock__wall_ns();
	buf__u64(key, same ? written : ~written);
	return same;
}

static void build_id_stage__find_rival(struct build_id_stage *self, u32 index)
{
	struct noted_file *file = &self->now.files.items[index];
	u32 first = noted_files__first_of_path(&self->now, file->path);

	/* What is the same build before and after a write was only touched. */
	if (!file->intact &&
	    (first == index || !build_id__equal(&file->id, &self->now.files.items[first].id)))
		file->id.size = 0;
	file->rival = first != index && file->cpumode == PERF_RECORD_MISC_USER &&
		      !build_id__equal(&file->id, &self->now.files.items[first].id);
}

static bool noted_file__is_tagged(const struct noted_file *file)
{
	return (file->elsewhere || file->rival) && file->id.size;
}

/* Returns the file, which is valid until the next call, or NULL. */
static const struct noted_file *build_id_stage__mmap(struct build_id_stage *self,
						     const struct record *record)
{
	struct mapped_file mapped;
	struct mmap_record mmap;
	struct noted_file *file;
	bool intact;
	u32 index;

	if (mmap_record__decode(record, &mmap) || record->misc & PERF_RECORD_MISC_MMAP_DATA ||
	    str__starts(mmap.path, "//") || jitdump__is_marker(mmap.path))
		return NULL;
	mapped = mapped_file__of(&mmap);
	mapped.inodes = &self->inodes;
	if (str__starts(mmap.path, KALLSYMS_NAME))
		mapped.path = KALLSYMS_NAME;

	self->key.len = 0;
	buf__add(&self->key, mapped.path, strlen(mapped.path) + 1);
	buf__add(&self->key, (u64[]){ mapped.device, mmap.inode, mmap.generation },
		 3 * sizeof(u64));
	buf__add(&self->key, mmap.build_id.data, mmap.build_id.size);
	intact = add_file_time(&mapped, wall_time_of(self->stage.layout, record), &self->key);
	index = strpool__intern(&self->now.identities, self->key.data, self->key.len);
	if (index == self->now.files.nr)
		noted_files__add(
			&self->now,
			(struct noted_file){ .path = strpool__str(&self->now.identities, index),
					     .id = mmap.build_id,
					     .device = mapped.device,
					     .inode = mmap.inode,
					     .generation = mmap.generation,
					     .intact = intact,
					     .cpumode = mmap.cpumode });
	file = &self->now.files.items[index];
	file->hidden = mmap.cpumode == PERF_RECORD_MISC_KERNEL && !mapped.start;
	/* A later process may still be there to lead us to a file that the first could not. */
	if ((!file->id.size || mmap.cpumode == PERF_RECORD_MISC_USER) &&
	    file->attempts++ < MAX_ATTEMPTS)
		build_id_stage__identify(self, file, &mapped);
	build_id_stage__find_rival(self, index);
	file->hit |= file->ranges.nr >= MAX_RANGES;
	if (!file->hit)
		vec__push(&file->ranges,
			  (struct kernel_range){ mapped.start, mapped.start + mapped.size });
	return file;
}

/* Puts @id in place of the device and inode of the MMAP2 at @record. */
static void tag_mapping(char *record, u16 misc, const struct build_id *id)
{
	char *identity = record + sizeof(struct perf_event_header) + 4 * sizeof(u64);

	misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	memcpy(record + offsetof(struct perf_event_header, misc), &misc, sizeof(misc));
	memset(identity, 0, sizeof(u32));
	identity[0] = (char)id->size;
	memcpy(identity + sizeof(u32), id->data, BUILD_ID_MAX);
}

static struct span build_id_stage__process(struct stage *stage, struct span records)
{
	struct build_id_stage *self = container_of(stage, struct build_id_stage, stage);
	struct record record;

	self->edited.len = 0;
	for (struct span rest = records; records__next(&rest, &record);) {
		const struct noted_file *file = NULL;

		if (record.type == PERF_RECORD_SAMPLE && !self->all_hit)
			build_id_stage__sample(self, &record);
		else if (record.type == RECORD_CALLCHAIN_DEFERRED && !self->all_hit)
			build_id_stage__deferred_chain(self, &record);
		else if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
			file = build_id_stage__mmap(self, &record);
		if (!file || !noted_file__is_tagged(file) || record.type != PERF_RECORD_MMAP2)
			continue;
		if (!self->edited.len)
			buf__add(&self->edited, records.data, records.size);
		tag_mapping(self->edited.data + (record.data - records.data), record.misc,
			    &file->id);
	}
	return self->edited.len ? buf__span(&self->edited) : records;
}

static void build_id_stage__mark_hits(struct build_id_stage *self, bool all)
{
	VEC(struct keyed) pages = { 0 };

	for (size_t i = 0; i < self->pages.cap; i++) {
		if (self->pages.slots[i].used)
			vec__push(&pages, (struct keyed){ self->pages.slots[i].key, 0 });
	}
	keyed__sort(pages.items, pages.nr);
	vec__for_each(file, &self->now.files) {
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

/* Whether a reader could take what is listed under the path of @file for another file. */
static bool build_id_stage__shares_path(const struct build_id_stage *self,
					const struct noted_file *file)
{
	for (u32 i = noted_files__first_of_path(&self->now, file->path); i != NO_ID;
	     i = self->now.files.items[i].next_of_path) {
		const struct noted_file *other = &self->now.files.items[i];

		if (other != file && (file->elsewhere || other->device == file->device) &&
		    !noted_file__is_tagged(other) &&
		    !(file->id.size && build_id__equal(&other->id, &file->id)) &&
		    !strcmp(other->path, file->path))
			return true;
	}
	return false;
}

/* The slice borrows copies of files until it is complete, which is before the next one ends. */
static void build_id_stage__turn_over(struct build_id_stage *self)
{
	noted_files__exit(&self->before);
	self->before = self->now;
	self->now = (struct noted_files){ 0 };
	u64map__exit(&self->pages);
	memset(self->recent, 0, sizeof(self->recent));
	self->all_hit = false;
	self->nr_held = 0;
}

static int build_id_stage__end_slice(struct stage *stage, struct slice *slice,
				     struct error *err __maybe_unused)
{
	struct build_id_stage *self = container_of(stage, struct build_id_stage, stage);
	const struct record_options *options = stage->ctx->options;
	struct strpool written = { 0 };
	struct buildid_cache cache;
	struct buf entry = { 0 };

	build_id_stage__mark_hits(self, self->all_hit || options->buildid_all);
	buildid_cache__init(&cache, NULL);
	vec__for_each(file, &self->now.files) {
		size_t before = written.strings.nr;
		bool ambiguous;

		if ((!file->hit && strcmp(file->path, KALLSYMS_NAME)) || !slice)
			continue;
		ambiguous = file->cpumode == PERF_RECORD_MISC_USER &&
			    build_id_stage__shares_path(self, file);
		entry.len = 0;
		build_id_entry__encode(
			&(struct build_id_entry){ file->id, file->cpumode, -1, file->path },
			&entry);
		if ((ambiguous && !file->id.size) ||
		    (!ambiguous && strpool__intern(&written, entry.data, entry.len) < before))
			continue;
		if (file->id.size && !ambiguous)
			writer__add_feature(&slice->writer, FEATURE_BUILD_ID, buf__span(&entry));
		if (!file->id.size && !file->elsewhere && file->inode)
			sampled_file__add_checksum(&file->contents, file->path, slice);
		if (!file->hit || file->hidden || options->no_buildid_cache || slice->writer.error)
			continue;
		sampled_file__keep(&file->contents,
				   &(struct dso_id){ .path = file->path, .build_id = file->id },
				   slice, &cache, stage->ctx->diag);
		if (options->debuginfod && file->cpumode == PERF_RECORD_MISC_USER)
			debug_downloads__add(&self->downloads, options->debuginfod,
					     stage->ctx->diag, file->path, &file->id);
	}
	buildid_cache__exit(&cache);
	strpool__exit(&written);
	buf__exit(&entry);
	build_id_stage__turn_over(self);
	return 0;
}

static void build_id_stage__exit(struct stage *stage)
{
	struct build_id_stage *self = container_of(stage, struct build_id_stage, stage);

	noted_files__exit(&self->now);
	noted_files__exit(&self->before);
	u64map__exit(&self->pages);
	buf__exit(&self->edited);
	buf__exit(&self->key);
	debug_downloads__finish(&self->downloads);
}

static bool build_id_stage__is_wanted(const struct record_options *options)
{
	return options->output && !options->no_buildid;
}

const struct stage_ops build_id_stage = {
	.name = "build-id",
	.size = sizeof(struct build_id_stage),
	.is_wanted = build_id_stage__is_wanted,
	.process = build_id_stage__process,
	.end_slice = build_id_stage__end_slice,
	.exit = build_id_stage__exit,
};
