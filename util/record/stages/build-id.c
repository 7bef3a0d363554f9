// SPDX-License-Identifier: GPL-2.0-only
/*
 * Notes the build-id of each file as it is mapped, and at the end writes down those that were hit.
 *
 * A file may be removed or replaced before then. So it is held from its first sample on, and where
 * that costs little from its mapping on. The slice gets a copy of it only if it has gone.
 *
 * The header lists build-ids by path alone, but a container's paths are its own, and a program may
 * be rebuilt meanwhile. So the id of a file that is not at its path here, or is not the first that
 * was, goes into the record of each mapping, as with --buildid-mmap.
 *
 * A file is forgotten when a whole slice has passed without a mapping of it.
 */
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/sort.h"
#include "base/strpool.h"
#include "format/jitdump.h"
#include "format/sideband.h"
#include "host/kernel-layout.h"
#include "host/loaded-image.h"
#include "object/buildid-cache.h"
#include "record/debug-downloads.h"
#include "record/sampled-file.h"
#include "record/sampled-pages.h"
#include "record/slice.h"
#include "record/stages/table.h"

#define MAX_ATTEMPTS 4
/* Past this, a file just counts as hit. */
#define MAX_RANGES 256
/* Of the files that are held and have no samples, the oldest make way. */
#define MAX_RESERVED 256
/* Once so much has been copied, the other files wait for the next round. */
#define ROUND_COPY_SIZE (8 << 20)
/* One short-lived file is often followed by more, so rounds come sooner for a while. */
#define ALERT_NS      (300 * NSEC_PER_MSEC)
#define ALERT_TICK_MS 10

struct noted_file {
	const char *path;
	struct build_id id;
	u8 cpumode;
	bool hit;
	bool is_needed; /* it has had a sample, or its process one that may lead into it */
	bool hidden;	/* a kernel whose addresses we may not see, so its symbols are not worth
			   caching */
	bool elsewhere; /* we have another file at its path, or none */
	bool rival;	/* another file had its path first */
	bool intact; /* it has not been written since it was mapped, or is the same build still */
	u64 device, inode, generation; /* as its mappings give them */
	u64 first_mapped, last_mapped; /* on the events' clock */
	s32 mapper;		       /* the last */
	struct sampled_file contents;
	u32 attempts;
	u32 next_of_path; /* in the list that ->first_by_path starts; or NO_ID */
	VEC(struct range) ranges;
};

/* The files of one slice. */
struct noted_files {
	struct strpool identities; /* parallel to ->files */
	VEC(struct noted_file) files;
	struct u64map first_by_path;
	u32_vec waiting;  /* for their first sample */
	u32_vec reserved; /* the oldest first */
};

struct build_id_stage {
	struct stage stage;
	struct noted_files now, before;
	struct file_holdings holdings;
	u64 alert_until;
	struct mapped_inodes inodes;
	struct debug_downloads downloads; /* for all slices, once the last is complete */
	struct buf edited;
	struct sampled_pages pages;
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
	vec__exit(&noted->waiting);
	vec__exit(&noted->reserved);
	strpool__exit(&noted->identities);
	u64map__exit(&noted->first_by_path);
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

static bool is_zip(int fd)
{
	char magic[4];

	return pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	       !memcmp(magic, "PK\3\4", sizeof(magic));
}

/* A long-lived mapping is described in every slice, and its file may have been touched meanwhile.
 */
static void noted_file__read(struct noted_file *file, const struct noted_file *earlier, int fd,
			     const struct stat *st)
{
	sampled_file__exit(&file->contents);
	file->contents.stamp = file_stamp__of(st);
	file->contents.has_code =
		file->id.size || build_id__read_fd(fd, &file->id) != -ENOEXEC || is_zip(fd);
	if (!earlier || file->intact)
		return;
	file->intact = file->id.size && build_id__equal(&file->id, &earlier->id);
	file->contents.checksum = earlier->contents.checksum;
}

static void noted_files__add_reserved(struct noted_files *noted, const struct noted_file *file)
{
	u32_vec *reserved = &noted->reserved;
	struct noted_file *oldest;

	vec__push(reserved, file - noted->files.items);
	if (reserved->nr <= MAX_RESERVED)
		return;
	oldest = &noted->files.items[reserved->items[0]];
	if (!oldest->is_needed)
		sampled_file__let_go(&oldest->contents);
	memmove(reserved->items, reserved->items + 1, --reserved->nr * sizeof(*reserved->items));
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
		if (noted_file__inherit(file, earlier, NULL)) {
			file->elsewhere = true;
			return;
		}
		fd = file->contents.stamp.inode ?
			     -EEXIST :
			     mapped_file__rebuild(&mapped, file_holdings__room(&self->holdings));
		if (fd < 0)
			return;
		found = MAPPED_UNLINKED;
	}
	file->attempts = MAX_ATTEMPTS;
	file->elsewhere = found != MAPPED_AT_PATH;
	fstat(fd, &st);
	if (!file_stamp__matches(&file->contents.stamp, &st) &&
	    !noted_file__inherit(file, earlier, &st))
		noted_file__read(file, earlier, fd, &st);
	sampled_file__set_root(&file->contents, found == MAPPED_IN_ROOT ? mapped.root : NULL);
	/* From a container, the cache takes what has a build-id. */
	if (found == MAPPED_UNLINKED || (found == MAPPED_IN_ROOT && !file->id.size))
		sampled_file__hold(&file->contents, fd, &self->holdings);
	else if (file->intact &&
		 sampled_file__reserve(&file->contents, fd,
				       &(struct dso_id){ .path = file->path, .build_id = file->id },
				       &self->holdings))
		noted_files__add_reserved(&self->now, file);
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
static bool add_file_time(const struct stat *st, u64 mapped_at, struct buf *key)
{
	u64 written = timespec__ns(&st->st_mtim);
	bool same = !mapped_at || written <= mapped_at || written > clock__wall_ns();

	buf__u64(key, same ? written : ~written);
	return same;
}

/* Returns the index of the version that @record maps, which is added if it is new. */
static u32 build_id_stage__find_file(struct build_id_stage *self, const struct record *record,
				     const struct mmap_record *mmap,
				     const struct mapped_file *mapped)
{
	struct noted_file file = { .path = mapped->path,
				   .id = mmap->build_id,
				   .device = mapped->device,
				   .inode = mmap->inode,
				   .generation = mmap->generation,
				   .first_mapped = UINT64_MAX,
				   .intact = true,
				   .cpumode = mmap->cpumode };
	const struct noted_file *known;
	struct stat st;
	u32 index;

	self->key.len = 0;
	buf__add(&self->key, file.path, strlen(file.path) + 1);
	buf__add(&self->key, (u64[]){ file.device, file.inode, file.generation }, 3 * sizeof(u64));
	buf__add(&self->key, file.id.data, file.id.size);
	if (mapped_file__stat(mapped, &st)) {
		file.intact =
			add_file_time(&st, wall_time_of(self->stage.layout, record), &self->key);
	} else {
		/* It may have left its path since an earlier mapping, unless its number is reused.
		 */
		known = noted_files__find_inode(&self->now, &file);
		if (known && !known->elsewhere && file.inode &&
		    (known->contents.is_held || (file.generation && known->generation)))
			return known - self->now.files.items;
	}
	index = strpool__intern(&self->now.identities, self->key.data, self->key.len);
	if (index < self->now.files.nr)
		return index;
	file.path = strpool__str(&self->now.identities, index);
	noted_files__add(&self->now, file);
	if (file.cpumode == PERF_RECORD_MISC_USER) {
		vec__push(&self->now.waiting, index);
		sampled_pages__renew(&self->pages);
		if (file.path[0] == '/' && !path__is_of_package(file.path) &&
		    !noted_files__find_inode(&self->before, &file))
			self->alert_until = clock__now_ns() + ALERT_NS;
	}
	return index;
}

/* A reader doubts the listed id of a file whose place another has taken, even if that is a copy. */
static bool noted_file__replaces(const struct noted_file *file, const struct noted_file *first)
{
	return !build_id__equal(&file->id, &first->id) ||
	       (file->device == first->device &&
		(file->inode != first->inode ||
		 !noted_file__has_generation(first, file->generation)));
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
		      noted_file__replaces(file, &self->now.files.items[first]);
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
	u64 time;
	u32 index;

	if (mmap_record__decode(record, &mmap) || record->misc & PERF_RECORD_MISC_MMAP_DATA ||
	    str__starts(mmap.path, "//") || jitdump__is_marker(mmap.path))
		return NULL;
	mapped = mapped_file__of(&mmap);
	mapped.inodes = &self->inodes;
	if (str__starts(mmap.path, KALLSYMS_NAME))
		mapped.path = KALLSYMS_NAME;

	index = build_id_stage__find_file(self, record, &mmap, &mapped);
	time = recording__key_of(self->stage.layout, record);
	file = &self->now.files.items[index];
	file->hidden = mmap.cpumode == PERF_RECORD_MISC_KERNEL && !mapped.start;
	/* A later process may still be there to lead us to a file that the first could not. */
	if ((!file->id.size || mmap.cpumode == PERF_RECORD_MISC_USER) &&
	    file->attempts++ < MAX_ATTEMPTS)
		build_id_stage__identify(self, file, &mapped);
	build_id_stage__find_rival(self, index);
	file->hit |= file->ranges.nr >= MAX_RANGES;
	if (!file->hit)
		vec__push(&file->ranges, range__from(mapped.start, mapped.size));
	file->first_mapped = min(file->first_mapped, time);
	file->last_mapped = max(file->last_mapped, time);
	file->mapper = mmap.pid;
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

		if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
			file = build_id_stage__mmap(self, &record);
		else
			sampled_pages__note(&self->pages, stage->layout, &record);
		if (!file || !noted_file__is_tagged(file) || record.type != PERF_RECORD_MMAP2)
			continue;
		if (!self->edited.len)
			buf__add(&self->edited, records.data, records.size);
		tag_mapping(self->edited.data + (record.data - records.data), record.misc,
			    &file->id);
	}
	return self->edited.len ? buf__span(&self->edited) : records;
}

static bool noted_file__is_sampled(const struct noted_file *file, const struct sampled_pages *pages)
{
	vec__for_each(range, &file->ranges) {
		if (sampled_pages__have_range(pages, *range))
			return true;
	}
	return file->hit;
}

static int build_id_stage__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	struct build_id_stage *self = container_of(stage, struct build_id_stage, stage);
	bool any_fresh = sampled_pages__choose_fresh(&self->pages);
	size_t nr_waiting = 0;
	u64 copied = 0;

	vec__for_each(index, &self->now.waiting) {
		struct noted_file *file = &self->now.files.items[*index];

		file->is_needed |=
			any_fresh && (noted_file__is_sampled(file, &self->pages) ||
				      sampled_pages__have_process(&self->pages, file->mapper));
		if (!file->is_needed || copied >= ROUND_COPY_SIZE)
			self->now.waiting.items[nr_waiting++] = *index;
		else if (file->intact && !stage->ctx->ending)
			copied += sampled_file__secure(
				&file->contents,
				&(struct dso_id){ .path = file->path, .build_id = file->id },
				&self->holdings);
	}
	self->now.waiting.nr = nr_waiting;
	sampled_pages__drop_chosen(&self->pages);
	return 0;
}

static int build_id_stage__patience(struct stage *stage)
{
	u64 alert_until = container_of(stage, struct build_id_stage, stage)->alert_until;

	return clock__now_ns() < alert_until ? ALERT_TICK_MS : INT_MAX;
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
	sampled_pages__exit(&self->pages);
}

/* Returns the name of the member by which a reader tells @file from others at its path. */
static char *noted_file__version_member(const struct noted_file *file)
{
	return xasprintf(VERSION_MEMBER_FORMAT VERSION_TIMES_FORMAT, major(file->device),
			 minor(file->device), file->inode, file->path, file->first_mapped,
			 file->last_mapped);
}

/* Sees to it that a reader will find the file. @is_ambiguous says that its path is not enough. */
static void build_id_stage__keep(struct build_id_stage *self, struct noted_file *file,
				 bool is_ambiguous, struct slice *slice,
				 struct buildid_cache *cache)
{
	const struct stage_context *ctx = self->stage.ctx;
	__autofree char *member = is_ambiguous && !noted_file__is_tagged(file) ?
					  noted_file__version_member(file) :
					  NULL;
	const struct dso_id id = { .path = file->path, .build_id = file->id, .member = member };

	if (file->intact && sampled_file__needs_lending(&file->contents, &id, ctx->ending))
		sampled_file__lend(&file->contents, &id, slice, ctx->diag);
	else if (!ctx->options->no_buildid_cache)
		sampled_file__cache(&file->contents, &id, cache, ctx->diag);
	if (ctx->options->own_cache)
		buildid_cache__touch(cache, &file->id);
	if (ctx->options->debuginfod && !ctx->options->no_buildid_cache &&
	    file->cpumode == PERF_RECORD_MISC_USER)
		debug_downloads__add(&self->downloads, ctx->options->debuginfod, ctx->diag,
				     file->path, &file->id);
}

static int build_id_stage__end_slice(struct stage *stage, struct slice *slice,
				     struct error *err __maybe_unused)
{
	struct build_id_stage *self = container_of(stage, struct build_id_stage, stage);
	bool all_hit = self->pages.is_partial || stage->ctx->options->buildid_all;
	struct strpool written = { 0 };
	struct buildid_cache cache;
	struct buf entry = { 0 };

	sampled_pages__choose_all(&self->pages);
	buildid_cache__init(&cache, stage->ctx->options->own_cache);
	vec__for_each(file, &self->now.files) {
		size_t before = written.strings.nr;
		bool ambiguous;

		file->hit = all_hit || noted_file__is_sampled(file, &self->pages);
		if ((!file->hit && strcmp(file->path, KALLSYMS_NAME)) || !slice)
			continue;
		ambiguous = file->cpumode == PERF_RECORD_MISC_USER &&
			    build_id_stage__shares_path(self, file);
		entry.len = 0;
		build_id_entry__encode(
			&(struct build_id_entry){ file->id, file->cpumode, -1, file->path },
			&entry);
		if (!ambiguous && strpool__intern(&written, entry.data, entry.len) < before)
			continue;
		if (file->id.size && !ambiguous)
			writer__add_feature(&slice->writer, FEATURE_BUILD_ID, buf__span(&entry));
		if (!file->id.size && !ambiguous && !file->elsewhere && file->inode)
			sampled_file__add_checksum(&file->contents, file->path, slice);
		if (file->hit && !file->hidden && !slice->writer.error)
			build_id_stage__keep(self, file, ambiguous, slice, &cache);
	}
	buildid_cache__exit(&cache);
	strpool__exit(&written);
	buf__exit(&entry);
	build_id_stage__turn_over(self);
	return 0;
}

static int build_id_stage__start(struct stage *stage, struct error *err __maybe_unused)
{
	file_holdings__init(&container_of(stage, struct build_id_stage, stage)->holdings);
	return 0;
}

static void build_id_stage__exit(struct stage *stage)
{
	struct build_id_stage *self = container_of(stage, struct build_id_stage, stage);

	noted_files__exit(&self->now);
	noted_files__exit(&self->before);
	sampled_pages__exit(&self->pages);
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
	.start = build_id_stage__start,
	.process = build_id_stage__process,
	.end_round = build_id_stage__end_round,
	.patience = build_id_stage__patience,
	.end_slice = build_id_stage__end_slice,
	.exit = build_id_stage__exit,
};
