// SPDX-License-Identifier: GPL-2.0-only
#include "host/moved-text.h"

#include <limits.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/str.h"
#include "base/timeline.h"
#include "host/mapped-file.h"
#include "host/process.h"
#include "host/remote.h"
#include "object/elf/elf-file.h"

/* So many blocks of a segment are compared, spread evenly. */
#define NR_BLOCKS   32
#define BLOCK_BYTES 4096
/* Breakpoints, probes and relocations may have changed one byte in so many. */
#define PATCH_RATIO  64
#define MIN_EVIDENCE 16
#define MAX_FETCHED  (16 << 20)
#define MAX_SEGMENTS 64
/* How far after its headers a program is taken to have text. */
#define MAX_TEXT_DISTANCE (UINT64_C(1) << 31)

enum likeness {
	LIKE_SAME,
	LIKE_BLANK,
	LIKE_OTHER,
	LIKE_UNREADABLE
};

struct trial {
	const struct text_suspect *suspect;
	struct elf_file elf;
	struct remote *remote;
	mmap_records now; /* the process's mappings, once they are needed */
	struct buf now_text;
	u64 bias; /* what turns a link-time address into the process's */
};

static u64 page_start(u64 address)
{
	return address - address % getpagesize();
}

/* Returns whether @mapping can be one of @segment, and at which bias the file is loaded then. */
static bool segment__explains(const struct elf_segment *segment, const struct mmap_record *mapping,
			      u64 *bias)
{
	*bias = mapping->start - mapping->pgoff - (segment->addr - segment->offset);
	return segment->type == PT_LOAD &&
	       !(segment->flags & PF_X) == !(mapping->prot & PROT_EXEC) &&
	       mapping->pgoff >= page_start(segment->offset) &&
	       mapping->pgoff < segment->offset + segment->file_size;
}

/* Returns the addresses of the copy that @segment's code would have, which may be none. */
static struct range trial__overlap(const struct trial *trial, const struct elf_segment *segment)
{
	const struct mmap_record *copy = trial->suspect->copy;

	if (segment->type != PT_LOAD || !(segment->flags & PF_X) ||
	    segment->offset > trial->elf.bytes.size ||
	    segment->file_size > trial->elf.bytes.size - segment->offset)
		return (struct range){ 0 };
	return range__common(range__from(trial->bias + segment->addr, segment->file_size),
			     range__from(copy->start, copy->size));
}

static u64 trial__offset_of(const struct trial *trial, const struct elf_segment *segment,
			    u64 address)
{
	return address - trial->bias - segment->addr + segment->offset;
}

/* A loader may copy only some functions, or may not have finished, so zeros say nothing. */
static enum likeness trial__compare(const struct trial *trial, const struct elf_segment *segment,
				    struct range range)
{
	u64 step = max((range.end - range.start) / NR_BLOCKS, BLOCK_BYTES), same = 0, other = 0;
	u8 memory[BLOCK_BYTES];

	for (u64 done = 0; done < range.end - range.start; done += step) {
		u64 at = range.start + done;
		struct span file = { trial->elf.bytes.data + trial__offset_of(trial, segment, at),
				     min(range.end - at, BLOCK_BYTES) };

		file = elf_file__fetch(&trial->elf, file);
		if (!file.size)
			return LIKE_OTHER;
		if (!remote__read_now(trial->remote, at, memory, file.size))
			return other ? LIKE_OTHER : LIKE_UNREADABLE;
		for (size_t i = 0; i < file.size; i++) {
			same += memory[i] && memory[i] == file.data[i];
			other += memory[i] && memory[i] != file.data[i];
		}
	}
	if (other * PATCH_RATIO > same)
		return LIKE_OTHER;
	return same < MIN_EVIDENCE ? LIKE_BLANK : LIKE_SAME;
}

/*
 * No record tells of munmap(), so only the process can say. If the file itself is at @range again,
 * it was unloaded and loaded anew since the suspect was there.
 */
static bool trial__is_loaded_around(struct trial *trial, struct range range)
{
	const struct text_suspect *suspect = trial->suspect;
	bool is_loaded = false;
	u64 bias;

	if (suspect->is_program)
		return true;
	if (!trial->now.nr) {
		process__read(suspect->copy->pid, "maps", &trial->now_text);
		maps_text__parse(buf__str(&trial->now_text), suspect->copy->pid, &trial->now);
	}
	vec__for_each(mapping, &trial->now) {
		if (!mmap_record__has_same_file(mapping, suspect->original))
			continue;
		if (range.start - mapping->start < mapping->size)
			return false;
		vec__for_each(segment, &trial->elf.segments)
			is_loaded |=
				segment__explains(segment, mapping, &bias) && bias == trial->bias;
	}
	return is_loaded;
}

static enum text_verdict trial__judge_segment(struct trial *trial,
					      const struct elf_segment *segment, struct range range,
					      bool needs_proof)
{
	enum likeness likeness = trial__compare(trial, segment, range);

	if (!trial__is_loaded_around(trial, range))
		return TEXT_UNLOADED;
	if (likeness == LIKE_BLANK)
		return TEXT_BLANK;
	return likeness == LIKE_SAME || (likeness == LIKE_UNREADABLE && !needs_proof) ? TEXT_MOVED :
											TEXT_OTHER;
}

static void add_rest_of_copy(const struct mmap_record *copy, struct range range,
			     mmap_records *parts)
{
	struct mmap_record rest = *copy;

	rest.start = range.start;
	rest.size = range.end - range.start;
	rest.pgoff += range.start - copy->start;
	if (range.start < range.end)
		vec__push(parts, rest);
}

static enum text_verdict trial__judge(struct trial *trial, bool needs_proof, mmap_records *parts)
{
	const struct mmap_record *copy = trial->suspect->copy;
	struct range left = range__from(copy->start, copy->size);
	enum text_verdict best = TEXT_OTHER, verdict;

	vec__for_each(segment, &trial->elf.segments) {
		struct range range = range__common(trial__overlap(trial, segment), left);
		struct mmap_record text = *trial->suspect->original;

		if (range.start >= range.end)
			continue;
		verdict = trial__judge_segment(trial, segment, range, needs_proof);
		if (best != TEXT_MOVED && verdict != TEXT_OTHER)
			best = verdict;
		if (verdict != TEXT_MOVED)
			continue;
		range = range__common((struct range){ page_start(range.start),
						      round_up(range.end, (u64)getpagesize()) },
				      left);
		text.pid = copy->pid;
		text.tid = copy->tid;
		text.start = range.start;
		text.size = range.end - range.start;
		text.pgoff = trial__offset_of(trial, segment, range.start);
		text.prot = PROT_READ | PROT_EXEC;
		add_rest_of_copy(copy, (struct range){ left.start, range.start }, parts);
		vec__push(parts, text);
		left.start = range.end;
	}
	if (best == TEXT_MOVED)
		add_rest_of_copy(copy, left, parts);
	return best;
}

/* Segments can share a page of the file, so a mapping may not tell where the file is loaded. */
static enum text_verdict trial__try_biases(struct trial *trial, mmap_records *parts)
{
	const struct text_suspect *suspect = trial->suspect;
	enum text_verdict verdict = TEXT_OTHER;
	u64 biases[MAX_SEGMENTS];
	size_t nr = 0;

	if (trial->elf.segments.nr > MAX_SEGMENTS)
		return TEXT_UNLOADED;
	vec__for_each(segment, &trial->elf.segments) {
		if (segment__explains(segment, suspect->original, &biases[nr]) &&
		    (!nr || biases[nr] != biases[nr - 1]))
			nr++;
	}
	for (size_t i = 0; i < nr && verdict != TEXT_MOVED && verdict != TEXT_BLANK; i++) {
		trial->bias = biases[i];
		verdict = trial__judge(trial, suspect->needs_proof || nr > 1, parts);
	}
	return verdict;
}

enum text_verdict moved_text__judge(const struct text_suspect *suspect, mmap_records *parts)
{
	struct mapped_file file = mapped_file__of(suspect->original);
	enum text_verdict verdict = TEXT_UNLOADED;
	struct trial trial = { .suspect = suspect };
	struct file_copy *bytes;
	int fd;

	file.pid = suspect->copy->pid;
	file.root = suspect->root;
	if (mapped_file__open(&file, &fd) == MAPPED_NOWHERE)
		return verdict;
	if (!file_copy__new(fd, MAX_FETCHED, &bytes) && !elf_file__init_from(&trial.elf, bytes)) {
		trial.remote = remote__new();
		remote__look_at(trial.remote, file.pid);
		verdict = trial__try_biases(&trial, parts);
		remote__delete(trial.remote);
	}
	elf_file__exit(&trial.elf);
	file_copy__delete(bytes);
	vec__exit(&trial.now);
	buf__exit(&trial.now_text);
	close(fd);
	return verdict;
}

/* The search through all the mappings of one process. */
struct survey {
	const mmap_records *mappings;
	struct arena *arena;
	bool has_looked; /* for the next two */
	char *root;
	struct mmap_record program; /* its path is NULL if it is not known */
};

/* With every segment moved, only the address of its headers tells where the program is. */
static void survey__look_at_process(struct survey *survey, pid_t pid)
{
	__autofree char *link = xasprintf("/proc/%d/exe", pid);
	u64 headers = process__program_headers(pid);
	char path[PATH_MAX];
	ssize_t len = readlink(link, path, sizeof(path));
	struct stat st;

	survey->has_looked = true;
	survey->root = process__is_contained(pid) ? process__root_path(pid) : NULL;
	if (!headers || len <= 0 || stat(link, &st))
		return;
	survey->program = (struct mmap_record){ .start = page_start(headers),
						.major = major(st.st_dev),
						.minor = minor(st.st_dev),
						.inode = st.st_ino,
						.flags = MAP_PRIVATE,
						.cpumode = PERF_RECORD_MISC_USER,
						.path = arena__strndup(survey->arena, path, len) };
}

/* A file that the loader mapped has a neighbour, which is another of its segments. */
static bool survey__is_segment(const struct survey *survey, const struct mmap_record *mapping)
{
	const struct mmap_record *first = survey->mappings->items;

	return mapping->inode && !mmap_record__is_anonymous(mapping) &&
	       ((mapping > first && mmap_record__has_same_file(mapping, mapping - 1)) ||
		(mapping < vec__last(survey->mappings) &&
		 mmap_record__has_same_file(mapping, mapping + 1)));
}

/* Returns the nearest file on one side with nothing but executable memory in between, or NULL. */
static const struct mmap_record *survey__neighbour(const struct survey *survey,
						   const struct mmap_record *copy, int direction)
{
	size_t index = copy - survey->mappings->items;

	for (int i = 0; i < MAX_SEGMENTS && (index += direction) < survey->mappings->nr; i++) {
		const struct mmap_record *other = &survey->mappings->items[index];

		if (other->inode && !mmap_record__is_anonymous(other) &&
		    !mmap_record__has_same_file(other, copy))
			return other;
		if (!(other->prot & PROT_EXEC))
			break;
	}
	return NULL;
}

static bool survey__restore(struct survey *survey, const struct mmap_record *copy,
			    mmap_records *parts)
{
	struct text_suspect suspect = { .copy = copy };

	if (!mmap_record__may_hold_foreign_code(copy) || survey__is_segment(survey, copy))
		return false;
	if (!survey->has_looked)
		survey__look_at_process(survey, copy->pid);
	suspect.root = survey->root;
	for (int direction = -1; direction <= 1; direction += 2) {
		suspect.original = survey__neighbour(survey, copy, direction);
		if (suspect.original && moved_text__judge(&suspect, parts) == TEXT_MOVED)
			return true;
	}
	if (!survey->program.path || mmap_record__has_same_file(copy, &survey->program) ||
	    copy->start + copy->size <= survey->program.start ||
	    copy->start > survey->program.start + MAX_TEXT_DISTANCE)
		return false;
	suspect.original = &survey->program;
	suspect.is_program = suspect.needs_proof = true;
	/* Some linkers put the headers into the segment of the text. */
	for (int with_text = 0; with_text <= 1; with_text++) {
		survey->program.prot = with_text ? PROT_EXEC : 0;
		if (moved_text__judge(&suspect, parts) == TEXT_MOVED)
			return true;
	}
	return false;
}

void moved_text__restore(mmap_records *mappings, struct arena *arena)
{
	struct survey survey = { .mappings = mappings, .arena = arena };
	mmap_records restored = { 0 };

	vec__for_each(mapping, mappings) {
		if (!survey__restore(&survey, mapping, &restored))
			vec__push(&restored, *mapping);
	}
	vec__exit(mappings);
	*mappings = restored;
	free(survey.root);
}
