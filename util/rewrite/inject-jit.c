// SPDX-License-Identifier: GPL-2.0-only
#include "rewrite/inject-jit.h"

#include <libgen.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/str.h"
#include "object/dso/dso-jitdump.h"
#include "object/elf/genelf.h"
#include "rewrite/jit-usage.h"

#define MAX_PACKED_CODE (256 << 20)
#define NAME_DIGITS	12

/* Where a load's code is in the files that were written. */
struct jit_image {
	const char *path; /* NULL if it is in none */
	u64 pgoff, size;  /* of its mapping */
};

struct pending_mapping {
	u64 key;
	struct jit_use use;
};

struct injector {
	struct rewriter *rewriter;
	const struct session *session;
	struct inject_jit_options options;
	bool file_each, has_aux;
	struct jit_usage usage;
	struct jit_image **images; /* by jit and load */
	struct u64map names;	   /* part of the build-id of the file that has each */
	struct error *err;

	/* The file that is being put together. */
	VEC(struct genelf_function) functions;
	u32_vec loads;
	u64 code_size;
	struct arena arena;
	jit_line_vec lines;
	struct buf elf;
};

/* Beside the dump, as perf has it, but only if it is really there: its path proves nothing. */
static const char *injector__directory(struct injector *injector, const struct jit *jit)
{
	struct arena *arena = &injector->rewriter->arena;
	const char *found = dso_jitdump__found_at(jit->dso), *output = injector->options.output;
	__autofree char *real = NULL;
	char *dir;

	if (found && !strcmp(found, jit->dso->id.path)) {
		dir = dirname(arena__strdup(arena, found));
		if (dir[0] == '/' && !access(dir, W_OK))
			return strcmp(dir, "/") ? dir : "";
	}
	real = realpath(str__starts(output, "/dev/") ? "." : dirname(arena__strdup(arena, output)),
			NULL);
	return arena__strdup(arena, real ?: ".");
}

static void injector__add_function(struct injector *injector, const struct jit *jit, u32 index)
{
	const struct jitdump *dump = dso_jitdump__dump(jit->dso);
	const struct jit_load *load = &dump->loads.items[index];
	struct jit_function function = jitdump__function(dump, load);
	struct genelf_line *lines;
	struct buf name = { 0 };

	/* Other tools print a name as it is. */
	if (!text_is_printable(function.name, strlen(function.name))) {
		buf__add_printable(&name, function.name, strlen(function.name));
		function.name = arena__strndup(&injector->arena, name.data, name.len);
		buf__exit(&name);
	}
	jitdump__lines(dump, load, dso_jitdump__line_bias(jit->dso), &injector->arena,
		       &injector->lines);
	lines = arena__alloc(&injector->arena, injector->lines.nr * sizeof(*lines));
	for (size_t i = 0; i < injector->lines.nr; i++) {
		const struct jit_line *line = &injector->lines.items[i];

		lines[i] = (struct genelf_line){ .offset = line->offset,
						 .line = line->line,
						 .discriminator = line->discriminator,
						 .file = line->file };
	}
	vec__push(&injector->functions,
		  (struct genelf_function){ .name = function.name,
					    .code = function.code.size ? function.code.data : NULL,
					    .size = load->size,
					    .lines = lines,
					    .nr_lines = injector->lines.nr,
					    .offset = 0 });
	vec__push(&injector->loads, index);
	injector->code_size += load->size;
}

/*
 * Upstream's unwinder reads a function's tables through its mapping, so that reaches past the
 * code; but not over a neighbour that is still to run.
 */
static u64 injector__mapping_size(const struct injector *injector, const struct jit *jit,
				  const struct jit_load *load, u64 wanted)
{
	const u64 *last_used =
		injector->usage.last_used[jit - injector->session->machine.jits.items];
	u64 time = jit__time(jit, &injector->session->recording, load);
	u32 limit = vec__count_at_most(&jit->births, key, time), next;

	for (u64 size = load->size; size < wanted; size = round_up(size + 1, 8)) {
		u32 birth = timeline__find(&jit->timeline, load->addr + size, limit, &next);

		if (birth != NO_ID && last_used[jit->births.items[birth].value] > time)
			return max(jit->timeline.ranges.items[birth].start,
				   load->addr + load->size) -
			       load->addr;
	}
	return max(wanted, load->size);
}

static int injector__write_file(struct injector *injector, const struct jit *jit, const char *dir)
{
	const struct recording *recording = &injector->session->recording;
	const struct jitdump *dump = dso_jitdump__dump(jit->dso);
	const struct jit_load *first = &dump->loads.items[injector->loads.items[0]];
	struct jit_image *images = injector->images[jit - injector->session->machine.jits.items];
	bool narrow = jitdump__is_32bit(dump);
	struct genelf elf = {
		.machine = narrow ? dump->machine : recording->env.machine,
		.is_64bit = !narrow && !recording->env.is_32bit,
		.swap = dump->swap,
		/* Upstream's libdw glue places files in /tmp by one rule, and all others by
		   another. */
		.align = injector->options.all || !strcmp(dir, "/tmp") ? 8 : 0x1000,
		.functions = injector->functions.items,
		.nr_functions = injector->functions.nr,
	};
	bool by_libelf = !injector->file_each || injector->session->locator.write_by_libelf;
	struct jit_unwind unwind = { 0 };
	struct elf_writer writer;
	char id[BUILD_ID_TEXT];
	const char *path;
	int ret;

	if (injector->file_each && jitdump__unwind(dump, first, &unwind) && unwind.eh_frame.size &&
	    unwind.eh_frame_hdr.size) {
		elf.eh_frame = unwind.eh_frame;
		elf.eh_frame_hdr = unwind.eh_frame_hdr;
	}
	if (genelf__build(&elf, &writer, &injector->elf))
		return error__set(injector->err, -EFBIG,
				  "%s: a function is over a gigabyte long; the dump is damaged",
				  jit->dso->id.path);
	/* What a packed file holds depends on the recording, so its contents name it. */
	if (injector->file_each)
		path = arena__printf(&injector->rewriter->arena, "%s/jitted-%u-%" PRIu64 ".so", dir,
				     first->pid, jitdump__function(dump, first).index);
	else
		path = arena__printf(&injector->rewriter->arena, "%s/jitted-%u-%.*s.so", dir,
				     first->pid, NAME_DIGITS, build_id__format(&elf.build_id, id));
	if (injector->file_each) {
		/* Two dumps can use one pid and index, from two containers or across an exec. */
		u32 *owner = u64map__slot(&injector->names, hash_bytes(path, strlen(path)));

		if (*owner != NO_ID && *owner != load_u32(elf.build_id.data, false) / 2)
			path = arena__printf(&injector->rewriter->arena, "%s/jitted-%u-%.*s.so",
					     dir, first->pid, NAME_DIGITS,
					     build_id__format(&elf.build_id, id));
		else
			*owner = load_u32(elf.build_id.data, false) / 2;
	}
	ret = genelf__save(&writer, path, by_libelf, injector->err);
	elf_writer__exit(&writer);
	vec__push(&injector->rewriter->build_ids,
		  (struct build_id_entry){ .id = elf.build_id,
					   .cpumode = PERF_RECORD_MISC_USER,
					   .pid = HOST_PID,
					   .path = path });

	for (size_t i = 0; i < injector->functions.nr; i++) {
		const struct genelf_function *function = &injector->functions.items[i];
		u64 size = elf.eh_frame.size ?
				   injector__mapping_size(injector, jit, first,
							  elf.unwind_end - function->offset) :
				   function->size;

		images[injector->loads.items[i]] =
			(struct jit_image){ .path = path, .pgoff = function->offset, .size = size };
	}
	injector->functions.nr = injector->loads.nr = injector->code_size = 0;
	arena__exit(&injector->arena);
	return ret;
}

static int injector__write_dump(struct injector *injector, size_t index)
{
	const struct jit *jit = &injector->session->machine.jits.items[index];
	const char *dir = injector__directory(injector, jit);
	int ret = 0;

	injector->images[index] = xcalloc(jit->births.nr, sizeof(struct jit_image));
	for (u32 load = 0; load < jit->births.nr && !ret; load++) {
		if (!injector->options.all && !injector->usage.last_used[index][load])
			continue;
		injector__add_function(injector, jit, load);
		if (injector->file_each || injector->code_size > MAX_PACKED_CODE)
			ret = injector__write_file(injector, jit, dir);
	}
	return ret || !injector->loads.nr ? ret : injector__write_file(injector, jit, dir);
}

/* When a function's mapping must take effect: at its load, and after all that could bury it. */
static u64 injector__key(const struct injector *injector, const struct jit_use *use)
{
	const struct session *session = injector->session;
	const struct jit *jit = &session->machine.jits.items[use->jit];
	u32 moment =
		max(use->mapping_moment, session->machine.spaces.items[use->space].born.moment);
	const struct keyed *after = &session->recording.sideband.items[moment - 1];

	if (!session->recording.timed)
		return max(after->value, jit->marker) + 1;
	return max(jit->births.items[use->birth].key, after->key + 1);
}

static int compare_mappings(const void *left, const void *right)
{
	const struct pending_mapping *a = left, *b = right;

	if (a->key != b->key)
		return compare(a->key, b->key);
	if (a->use.jit != b->use.jit)
		return compare(a->use.jit, b->use.jit);
	if (a->use.birth != b->use.birth)
		return compare(a->use.birth, b->use.birth);
	return compare(a->use.space, b->use.space);
}

static void injector__add_mapping(struct injector *injector, const struct pending_mapping *pending)
{
	const struct machine *machine = &injector->session->machine;
	const struct recording *recording = &injector->session->recording;
	const struct jit *jit = &machine->jits.items[pending->use.jit];
	const struct jit_image *image =
		&injector->images[pending->use.jit][jit->births.items[pending->use.birth].value];
	struct rewriter *rewriter = injector->rewriter;
	s32 pid = machine->spaces.items[pending->use.space].pid;
	const struct mmap_record mmap = {
		.pid = pid,
		.tid = pid,
		.start = jit->timeline.ranges.items[pending->use.birth].start,
		.size = image->size,
		.pgoff = image->pgoff,
		.generation = 1,
		.prot = PROT_READ | PROT_EXEC,
		.flags = MAP_SHARED,
		.cpumode = PERF_RECORD_MISC_USER,
		.path = image->path,
	};
	const struct sample id = {
		.pid = pid, .tid = pid, .time = pending->key, .swap = recording->swap
	};
	size_t offset = rewriter->inserted.len;

	mmap_record__encode(&mmap, recording->evsels.items, &id, &rewriter->inserted);
	vec__push(&rewriter->insertions,
		  (struct insertion){ .key = pending->key,
				      .offset = offset,
				      .size = rewriter->inserted.len - offset });
}

static void injector__add_mappings(struct injector *injector)
{
	const struct machine *machine = &injector->session->machine;
	VEC(struct pending_mapping) pending = { 0 };

	vec__for_each(use, &injector->usage.uses)
		vec__push(&pending, (struct pending_mapping){ injector__key(injector, use), *use });
	for (u32 i = 0; injector->options.all && i < machine->jits.nr; i++) {
		for (u32 birth = 0; birth < machine->jits.items[i].births.nr; birth++) {
			const struct jit_use use = { .jit = i,
						     .birth = birth,
						     .space = machine->jits.items[i].space };

			vec__push(&pending,
				  (struct pending_mapping){ injector__key(injector, &use), use });
		}
	}
	vec__sort(&pending, compare_mappings);
	for (size_t i = 0; i < pending.nr; i++) {
		if (!i || compare_mappings(&pending.items[i - 1], &pending.items[i]))
			injector__add_mapping(injector, &pending.items[i]);
	}
	vec__exit(&pending);
}

static void injector__drop_records(struct injector *injector)
{
	const struct session *session = injector->session;
	struct rewriter *rewriter = injector->rewriter;

	for (size_t i = 0; i < session->recording.sideband.nr; i++) {
		u64 position = session->recording.sideband.items[i].value;
		struct record record = recording__record(&session->recording, position);
		struct validity valid = ALWAYS;
		struct mmap_record mmap;
		u32 space;

		if ((record.type != PERF_RECORD_MMAP && record.type != PERF_RECORD_MMAP2) ||
		    mmap_record__decode(&record, &mmap))
			continue;
		if (jitdump__is_marker(mmap.path))
			*u64map__slot(&rewriter->dropped, position) = 1;
		if (!injector->has_aux ||
		    (!str__starts(mmap.path, "//anon") && !str__starts(mmap.path, "/memfd:")))
			continue;
		/* What a trace runs through is not known, so nothing may cover any function. */
		space = machine__find_space(&session->machine, mmap.pid, i + 1, &valid);
		if (space != NO_ID && session->machine.spaces.items[space].jits.nr &&
		    position > session->machine.jits
				       .items[session->machine.spaces.items[space].jits.items[0]]
				       .marker)
			*u64map__slot(&rewriter->dropped, position) = 1;
	}
	for (u32 i = 0; i < rewriter->bundle.members.nr; i++) {
		if (str__starts(strpool__str(&rewriter->bundle.names, i), "jitdump/"))
			rewriter->bundle.members.items[i] = (struct span){ 0 };
	}
}

int rewriter__inject_jit(struct rewriter *rewriter, const struct inject_jit_options *options,
			 struct error *err)
{
	const struct session *session = rewriter->session;
	struct injector injector = {
		.rewriter = rewriter, .session = session, .options = *options, .err = err
	};
	size_t nr_jits = session->machine.jits.nr;
	int ret = 0;

	injector.has_aux = session->recording.counts[RECORD_AUXTRACE];
	injector.file_each = injector.options.all |= injector.has_aux;
	/* Upstream's unwinders allow a file only one place in memory. */
	vec__for_each(evsel, &session->recording.evsels)
		injector.file_each |= evsel__has_user_stack(evsel) && !rewriter->edit_sample;
	injector.images = xcalloc(nr_jits, sizeof(*injector.images));
	jit_usage__find(&injector.usage, session);
	for (size_t i = 0; i < nr_jits && !ret; i++)
		ret = injector__write_dump(&injector, i);
	if (!ret) {
		injector__add_mappings(&injector);
		injector__drop_records(&injector);
	}

	for (size_t i = 0; i < nr_jits; i++)
		free(injector.images[i]);
	free(injector.images);
	jit_usage__exit(&injector.usage);
	u64map__exit(&injector.names);
	vec__exit(&injector.functions);
	vec__exit(&injector.loads);
	vec__exit(&injector.lines);
	buf__exit(&injector.elf);
	arena__exit(&injector.arena);
	return ret;
}
