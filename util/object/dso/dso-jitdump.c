// SPDX-License-Identifier: GPL-2.0-only
#include "object/dso/dso-jitdump.h"

#include "base/sort.h"
#include "base/strpool.h"
#include "format/jit-marker.h"
#include "object/locator.h"

#define FUNCTION_ALIGN 16
#define LOADS_AHEAD    8

struct jit_dso {
	const char *member;
	struct located file;
	struct jitdump dump;
	u64_vec offsets; /* of each load */
	u64 end;
	u32 line_bias;
	bool is_mapped;
	size_t last_load; /* that was asked about */
	u64 last_record;  /* that was read */

	u32 lines_load; /* whose rows are in ->lines */
	jit_line_vec lines;
	struct strpool inlined_names;
	struct u64map cfi_by_record;
	VEC(struct span) cfi_copies;
};

/* Pages of the heap must not be released, and a pipe's members are there. */
static bool jit_dso__is_mapped(const struct dso *dso)
{
	const struct jit_dso *jit = dso->priv;

	return jit->file.path || !dso->locator->bundle->is_on_heap;
}

/* Takes over @file, which continues the one that it has read so far. */
static bool jit_dso__read_on(struct dso *dso, const struct located *file, struct error *err)
{
	struct jit_dso *jit = dso->priv;
	int ret;

	located__close(&jit->file);
	jit->file = *file;
	jit->is_mapped = jit_dso__is_mapped(dso);
	ret = jitdump__parse(&jit->dump, file->bytes, jit->is_mapped, err);
	dso->status = ret ? DSO_UNREADABLE : DSO_OK;
	jit->line_bias = jitdump__line_bias(&jit->dump, dso->id.path);
	vec__reserve(&jit->offsets, jit->dump.loads.nr - jit->offsets.nr);
	while (jit->offsets.nr < jit->dump.loads.nr) {
		u64 size = jit->dump.loads.items[jit->offsets.nr].size;

		vec__push(&jit->offsets, jit->end);
		jit->end += round_up(size + 1, FUNCTION_ALIGN);
	}
	return !ret;
}

/* By default .NET gives up on its dump in the middle of the first block of stubs. */
static bool ends_in_stub_block(const struct jitdump *dump)
{
	return memmem(dump->bytes.data + dump->parsed, min(dump->bytes.size - dump->parsed, 256),
		      "StubBlock", strlen("StubBlock"));
}

/*
 * Returns whether the dump was copied while its process ran. If so, a cut last record is expected,
 * and the process's perf map has the names that are missing.
 */
static bool jit_dso__was_growing(const struct dso *dso)
{
	__autofree char *mark =
		xasprintf(GROWING_MEMBER_FORMAT, ((const struct jit_dso *)dso->priv)->member ?: "");
	struct span unused;

	return bundle__find(dso->locator->bundle, mark, &unused);
}

/*
 * An excerpt lacks what its runtime was still holding back. If no perf map makes up for that, the
 * dump itself is better, provided that it is still there and has grown since.
 */
static void jit_dso__prefer_original(struct dso *dso)
{
	struct jit_dso *jit = dso->priv;
	const struct jitdump *excerpt = &jit->dump;
	struct located file;

	if (!excerpt->status.lags || jit_dso__was_growing(dso) ||
	    locator__open_plain(dso->locator, NULL, &dso->id, &file))
		return;
	if (file.bytes.size <= max(excerpt->status.size, excerpt->header_size) ||
	    memcmp(file.bytes.data, excerpt->bytes.data, excerpt->header_size) || file.is_sparse) {
		located__close(&file);
		return;
	}
	jitdump__exit(&jit->dump);
	jit->dump = (struct jitdump){ 0 };
	jit->offsets.nr = jit->end = 0;
	jit_dso__read_on(dso, &file, NULL);
}

static bool jit_dso__open(struct dso *dso, struct error *err)
{
	const struct jit_dso *jit = dso->priv;
	struct located file;
	int ret = locator__open_growing(dso->locator, jit->member, &dso->id, &file);

	if (ret) {
		error__format(err, "%s", ret == -ENODEV ? "not a regular file" : strerror(-ret));
		dso->status = ret == -ENOENT ? DSO_MISSING : DSO_UNREADABLE;
		return false;
	}
	/* Its runtime had written nothing yet. */
	if (!file.bytes.size && jit_dso__was_growing(dso)) {
		located__close(&file);
		return true;
	}
	if (!jit_dso__read_on(dso, &file, err))
		return false;
	jit_dso__prefer_original(dso);
	return true;
}

static void jit_dso__load(struct dso *dso)
{
	const struct jit_dso *jit = dso->priv;
	const struct jitdump *dump = &jit->dump;
	struct diag *diag = dso->locator->diag;
	const char *path = dso->id.path;
	struct error err;

	if (!jit_dso__open(dso, &err)) {
		diag__warn(diag, "%s: %s; its code is named only where a perf map lists it", path,
			   err.text);
		return;
	}
	if (dump->header_size && dump->version != JITDUMP_VERSION)
		diag__warn(diag, "%s: its version is %u, and is read as version 1", path,
			   dump->version);
	if (dump->flags & ~(u64)JITDUMP_FLAG_TSC)
		diag__warn(diag,
			   "%s: its flags (%#" PRIx64 ") have unknown bits, which are ignored",
			   path, dump->flags);
	if (dump->skipped)
		diag__warn(diag,
			   "%s: skipped %" PRIu64 " bytes that are no record, from offset %#" PRIx64
			   "; a forked child may have written them",
			   path, dump->skipped, dump->first_skipped);
	if (jitdump__is_torn(dump) && !jit_dso__was_growing(dso))
		diag__warn(
			diag,
			"%s: cut off in the record at offset %#" PRIx64
			"; later code is named only where a perf map lists it, so let the runtime exit by itself or have it write a map too%s",
			path, dump->parsed,
			ends_in_stub_block(dump) ?
				"; for .NET, set DOTNET_PerfMapStubGranularity=2" :
				"");
}

/* Questions mostly come in order, so the pages that one leaves behind are released. */
static void jit_dso__move_to(struct jit_dso *jit, u64 record)
{
	struct span bytes = jit->file.bytes;
	u64 last = jit->last_record;

	jit->last_record = record;
	if (!jit->is_mapped)
		return;
	if (record >= last)
		file_map__release_passed(bytes, last, record);
	else
		file_map__release_passed(bytes, record + FILE_PAGE_SIZE, last + FILE_PAGE_SIZE);
}

/* Returns how many loads start at or before @offset. The answer is mostly near the last. */
static size_t jit_dso__count_loads(struct jit_dso *jit, u64 offset)
{
	size_t first = jit->last_load, nr = LOADS_AHEAD;
	const u64 *offsets = jit->offsets.items;

	if (first + nr >= jit->offsets.nr || offset < offsets[first] ||
	    offset >= offsets[first + nr]) {
		first = 0;
		nr = jit->offsets.nr;
	}
	return nr ? first + count_at_most(offsets + first, nr, sizeof(u64), offset) : 0;
}

/* Returns the load that owns @offset, or NULL. */
static const struct jit_load *jit_dso__find(struct jit_dso *jit, u64 offset, u64 *start)
{
	size_t index = jit_dso__count_loads(jit, offset);
	const struct jit_load *load;

	if (!index)
		return NULL;
	load = &jit->dump.loads.items[index - 1];
	*start = jit->offsets.items[index - 1];
	jit->last_load = index - 1;
	jit_dso__move_to(jit, load->record);
	return offset - *start < load->size ? load : NULL;
}

static bool jit_dso__find_symbol(struct dso *dso, u64 offset, struct symbol *symbol)
{
	struct jit_dso *jit = dso->priv;
	u64 start;
	const struct jit_load *load = jit_dso__find(jit, offset, &start);
	const char *name = NULL;

	if (!load)
		return false;
	for (size_t i = 1; i <= LOADS_AHEAD && jit->last_load + i < jit->dump.loads.nr; i++) {
		prefetch(jit->dump.bytes.data + load[i].record);
		prefetch(jit->dump.bytes.data + load[i].record + 64);
	}
	if (dso->locator->no_source_maps)
		name = jitdump__generated_name(&jit->dump, load);
	name = arena__strdup(&dso->arena, name ?: jitdump__function(&jit->dump, load).name);
	*symbol = (struct symbol){ .start = start, .end = start + load->size, .name = name };
	return true;
}

static size_t jit_dso__find_inlines(struct dso *dso, const struct jit_load *load, u32 offset,
				    struct source_line *lines, size_t max)
{
	struct jit_frame frames[MAX_INLINE_DEPTH];
	struct jit_dso *jit = dso->priv;
	size_t nr = 0;

	max = min(max, ARRAY_SIZE(frames));
	if (dso->locator->no_source_maps)
		nr = jitdump__generated_inlines(&jit->dump, load, offset, frames, max);
	nr = nr ?: jitdump__inlines(&jit->dump, load, offset, frames, max);
	for (size_t i = 0; i < nr; i++)
		lines[i] =
			(struct source_line){ strpool__add(&jit->inlined_names, frames[i].function),
					      strpool__add(&jit->inlined_names, frames[i].file),
					      frames[i].line };
	return nr;
}

static size_t jit_dso__find_lines(struct dso *dso, u64 offset, struct source_line *lines,
				  size_t max)
{
	struct jit_dso *jit = dso->priv;
	u64 start;
	const struct jit_load *load = jit_dso__find(jit, offset, &start);
	size_t low = 0, high, depth;

	if (!load || !max)
		return 0;
	depth = jit_dso__find_inlines(dso, load, offset - start, lines, max);
	if (depth)
		return depth;
	if (jit->lines_load != (u32)(load - jit->dump.loads.items))
		jitdump__lines(&jit->dump, load, jit->line_bias, &dso->arena, &jit->lines);
	jit->lines_load = load - jit->dump.loads.items;
	for (high = jit->lines.nr; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (jit->lines.items[middle].offset <= offset - start)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return 0;
	*lines = (struct source_line){ NULL, jit->lines.items[low - 1].file,
				       jit->lines.items[low - 1].line };
	return 1;
}

/* The tables are copied, so that they outlive a refresh. */
static bool jit_dso__find_cfi(struct dso *dso, u64 offset, struct dso_cfi *cfi)
{
	struct jit_dso *jit = dso->priv;
	struct jit_unwind unwind;
	u64 start;
	const struct jit_load *load = jit_dso__find(jit, offset, &start);
	u32 *copy;

	if (!load || !jitdump__unwind(&jit->dump, load, &unwind) || !unwind.eh_frame.size)
		return false;
	copy = u64map__slot(&jit->cfi_by_record, load->unwind);
	if (*copy == NO_ID) {
		const struct span parts[] = { unwind.eh_frame, unwind.eh_frame_hdr };

		*copy = jit->cfi_copies.nr;
		for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
			vec__push(&jit->cfi_copies,
				  (struct span){
					  arena__memdup(&dso->arena, parts[i].data, parts[i].size),
					  parts[i].size });
	}
	*cfi = (struct dso_cfi){
		.eh_frame = jit->cfi_copies.items[*copy],
		.eh_frame_hdr = jit->cfi_copies.items[*copy + 1],
		.eh_frame_addr = unwind.eh_frame_addr,
		.eh_frame_hdr_addr = unwind.eh_frame_hdr_addr,
		.pc = load->addr + offset - start,
		.is_64bit = !jitdump__is_32bit(&jit->dump),
		.swap = jit->dump.swap,
	};
	return true;
}

/* The gaps between functions read as zeros, so that any range can be read. */
static ssize_t jit_dso__read(struct dso *dso, u64 offset, void *data, size_t size)
{
	struct jit_dso *jit = dso->priv;
	size_t index = count_at_most(jit->offsets.items, jit->offsets.nr, sizeof(u64), offset);

	if (offset >= jit->end ||
	    (jitdump_path__is_frame_dump(dso->id.path) &&
	     !jitdump__function(&jit->dump, &jit->dump.loads.items[index - 1]).code.size))
		return 0;
	size = min(size, jit->end - offset);
	memset(data, 0, size);
	for (index--; index < jit->offsets.nr && jit->offsets.items[index] < offset + size;
	     index++) {
		struct span code =
			jitdump__function(&jit->dump, &jit->dump.loads.items[index]).code;
		u64 start = jit->offsets.items[index];
		u64 from = max(start, offset), to = min(start + code.size, offset + size);

		if (from < to)
			memcpy((u8 *)data + (from - offset), code.data + (from - start), to - from);
	}
	return size;
}

static const char *jit_dso__explain_no_code(struct dso *dso, u64 offset)
{
	if (dso->status == DSO_OK && jitdump_path__is_of_vm(dso->id.path))
		return "no code: the recording has only its name; annotate its caller";
	if (dso->status == DSO_OK && jitdump_path__is_of_interpreter(dso->id.path))
		return "no code: the language has no source for it; annotate its caller, or the C function that it stands for";
	return dso__explain_missing_file(dso, offset);
}

static u64 jit_dso__address(struct dso *dso, u64 offset)
{
	struct jit_dso *jit = dso->priv;
	size_t index = jit_dso__count_loads(jit, offset);

	return index ? jit->dump.loads.items[index - 1].addr + offset -
			       jit->offsets.items[index - 1] :
		       offset;
}

static u16 jit_dso__machine(struct dso *dso)
{
	const struct jit_dso *jit = dso->priv;

	return jitdump__is_32bit(&jit->dump) ? jit->dump.machine : 0;
}

static enum lang jit_dso__lang(const struct dso *dso __maybe_unused)
{
	return LANG_JIT;
}

/* V8 says nothing of what it inlines. */
static bool jit_dso__omits_inlines(struct dso *dso)
{
	return dso_jitdump__dump(dso)->is_v8;
}

static size_t jit_dso__files(struct dso *dso, struct dso_file files[DSO_MAX_FILES])
{
	const struct jit_dso *jit = dso->priv;

	files[0] = (struct dso_file){ .member = jit->member, .bytes = jit->dump.bytes };
	return jit->dump.bytes.size ? 1 : 0;
}

static void jit_dso__release(struct dso *dso)
{
	struct jit_dso *jit = dso->priv;

	located__close(&jit->file);
	jitdump__exit(&jit->dump);
	vec__exit(&jit->offsets);
	vec__exit(&jit->lines);
	strpool__exit(&jit->inlined_names);
	vec__exit(&jit->cfi_copies);
	u64map__exit(&jit->cfi_by_record);
	free(jit);
}

struct dso *dso_jitdump__new(const struct dso_id *id, const char *member, struct locator *locator)
{
	static const struct dso_ops ops = {
		.traits = { .dates_code = true },
		.lang = jit_dso__lang,
		.load = jit_dso__load,
		.find_symbol = jit_dso__find_symbol,
		.find_lines = jit_dso__find_lines,
		.find_cfi = jit_dso__find_cfi,
		.read = jit_dso__read,
		.address = jit_dso__address,
		.machine = jit_dso__machine,
		.omits_inlines = jit_dso__omits_inlines,
		.explain_no_code = jit_dso__explain_no_code,
		.files = jit_dso__files,
		.release = jit_dso__release,
	};
	struct dso *dso = dso__new(id, &ops, locator);
	struct jit_dso *jit = dso->priv = xcalloc(1, sizeof(*jit));

	jit->member = arena__strdup(&dso->arena, member);
	jit->lines_load = NO_ID;
	/* So the workers of a server share their rows. */
	if (jitdump_path__is_frame_dump(id->path))
		dso->short_name = jitdump_path__is_of_vm(id->path) ? VM_DSO : INTERPRETER_DSO;
	return dso;
}

const struct jitdump *dso_jitdump__dump(const struct dso *dso)
{
	return &((const struct jit_dso *)dso->priv)->dump;
}

u32 dso_jitdump__line_bias(const struct dso *dso)
{
	return ((const struct jit_dso *)dso->priv)->line_bias;
}

u64 dso_jitdump__offset(const struct dso *dso, u32 load)
{
	return ((const struct jit_dso *)dso->priv)->offsets.items[load];
}

void dso_jitdump__refresh(struct dso *dso)
{
	const struct jit_dso *jit = dso->priv;
	struct located file;

	dso->loaded = true;
	if (locator__open_member(dso->locator, jit->member, &file) &&
	    file.bytes.size > jit->file.bytes.size)
		jit_dso__read_on(dso, &file, NULL);
}

const char *dso_jitdump__found_at(const struct dso *dso)
{
	return ((const struct jit_dso *)dso->priv)->file.path;
}
