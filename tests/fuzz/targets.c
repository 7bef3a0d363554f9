// SPDX-License-Identifier: GPL-2.0-only
#include "tests/fuzz/targets.h"

#include <elf.h>
#include <stdio.h>
#include <unistd.h>

#include "event/evlist.h"
#include "format/bpf/bpf-info.h"
#include "format/bpf/btf-value.h"
#include "format/config.h"
#include "format/core-pmu.h"
#include "format/perf-map.h"
#include "host/look.h"
#include "host/maps-line.h"
#include "object/dso/dso-elf.h"
#include "object/dso/dso-jitdump.h"
#include "object/dso/dso-perf-map.h"
#include "object/dwarf/dwp-index.h"
#include "object/locator.h"
#include "runtime/jit-name.h"
#include "runtime/v8/source-map.h"
#include "unwind/cfi-row.h"
#include "unwind/frame-size.h"

#define MAX_PROBES     64
#define PACK_HEAD_SIZE 64

static bool follow_cfi(const struct dso_cfi *cfi)
{
	static const u64 stack[32] = { 1, 0x7000, 0x7010, 0x7020 };
	struct unwind_state frame = { .arch = unwind_arch__find(
					      cfi->is_64bit ? EM_X86_64 : EM_AARCH64, false),
				      .stack = { (const u8 *)stack, sizeof(stack) },
				      .stack_start = 0x7000,
				      .pc = cfi->pc };
	struct fde_finder finder = { 0 };
	struct cfi_row row = { 0 };
	struct fde fde;
	bool found = fde_finder__find(&finder, cfi, &fde);

	for (unsigned int reg = 0; reg < frame.arch->nr_regs; reg++)
		unwind_state__set(&frame, reg, 0x7000 + 8 * reg);
	if (found)
		cfi_row__from_fde(&row, frame.arch, cfi, &fde);
	if (row.kind == ROW_RULES)
		cfi_row__step(&row, &frame);
	fde_finder__exit(&finder);
	return found;
}

/* Flags, the offset of the address, and the size of a header, which follows the tables. */
static bool fuzz_cfi(struct span input)
{
	struct cursor cur = cursor__make(input.data, input.size, false);
	u8 flags = cursor__u8(&cur), offset = cursor__u8(&cur), header_size = cursor__u8(&cur);
	struct span tables = { cur.pos, cursor__left(&cur) - min(header_size, cursor__left(&cur)) };
	struct dso_cfi cfi = { .is_64bit = !(flags & 1),
			       .swap = flags & 2,
			       .pc = 0x1000 + offset,
			       .eh_frame_hdr = { tables.data + tables.size,
						 cursor__left(&cur) - tables.size },
			       .eh_frame_addr = 0x1100,
			       .eh_frame_hdr_addr = 0x1100 + tables.size };

	*(flags & 4 ? &cfi.debug_frame : &cfi.eh_frame) = tables;
	return follow_cfi(&cfi);
}

/* Asks all that can be asked about an offset. */
static bool probe(struct dso *dso, u64 offset)
{
	struct source_line lines[8];
	struct arena arena = { 0 };
	struct symbol symbol;
	struct jit_name name;
	struct dso_cfi cfi;
	bool named = dso__find_symbol(dso, offset, &symbol);
	u8 code[32];

	for_each_runtime(runtime) {
		if (named && jit_name__parse(symbol.name, runtime_set__of(runtime), &arena, &name))
			jit_name__lasting(name.name, &arena);
	}
	dso__find_lines(dso, offset, lines, ARRAY_SIZE(lines));
	dso__read(dso, offset, code, sizeof(code));
	dso__files_at(dso, offset, (struct dso_file[DSO_MAX_FILES]){ 0 });
	dso__find_referent(dso, offset, &(u64){ dso__address(dso, offset) }, &symbol);
	if (dso__find_cfi(dso, offset, &cfi))
		follow_cfi(&cfi);
	arena__exit(&arena);
	return named;
}

static bool probe_jitdump(struct locator *locator, const char *member)
{
	struct dso *dso =
		dso_jitdump__new(&(struct dso_id){ .path = "/jit-1.dump" }, member, locator);
	const struct jitdump *dump = dso_jitdump__dump(dso);
	bool named = false;

	dso__load(dso);
	for (u32 i = 0; i < min(dump->loads.nr, MAX_PROBES); i++) {
		named |= probe(dso, dso_jitdump__offset(dso, i));
		probe(dso, dso_jitdump__offset(dso, i) + dump->loads.items[i].size - 1);
	}
	dso__delete(dso);
	return named;
}

static bool probe_perf_map(struct locator *locator, struct span text)
{
	struct dso *dso = dso_perf_map__new(
		&(struct perf_map_source){ .pid = 1, .member = "perf-map/1" }, locator);
	struct perf_map map = { 0 };
	bool named = false;

	perf_map__parse(&map, text);
	for (size_t i = 0; i < min(map.entries.nr, MAX_PROBES); i++) {
		named |= probe(dso, map.entries.items[i].start);
		dso__is_doubtful(dso, map.entries.items[i].end - 1);
	}
	perf_map__exit(&map);
	dso__delete(dso);
	return named;
}

static bool probe_elf(struct locator *locator, const char *path, size_t size)
{
	struct dso *dso = dso_elf__new(&(struct dso_id){ .path = path }, locator);
	bool named = false;

	for (size_t i = 0; i < MAX_PROBES; i++)
		named |= probe(dso, size * i / MAX_PROBES);
	dso__delete(dso);
	return named;
}

/* Takes @bundle over. */
static bool probe_members(struct bundle *bundle)
{
	struct locator locator;
	bool named = false;

	locator__init(&locator, NULL);
	locator.bundle = bundle;
	locator.symfs = EMPTY_ROOT;
	for (u32 i = 0; i < bundle->members.nr; i++) {
		const char *member = strpool__str(&bundle->names, i);

		if (str__starts(member, "jitdump/"))
			named |= probe_jitdump(&locator, member);
		else if (!strcmp(member, "perf-map/1"))
			named |= probe_perf_map(&locator, bundle->members.items[i]);
		else if (str__starts(member, "file/"))
			named |= probe_elf(&locator, member + strlen("file/"),
					   bundle->members.items[i].size);
	}
	locator__exit(&locator);
	bundle__exit(bundle);
	return named;
}

static bool probe_as(const char *member, struct span input)
{
	struct bundle bundle = { 0 };

	bundle__set(&bundle, member, input);
	return probe_members(&bundle);
}

bool fuzz_jitdump(struct span input)
{
	return probe_as("jitdump/1/jit-1.dump", input);
}

bool fuzz_perf_map(struct span input)
{
	return probe_as("perf-map/1", input);
}

static bool fuzz_elf(struct span input)
{
	return probe_as("file//program", input);
}

/* A library that starts on the second page, behind the header of a zip archive's entry. */
static bool fuzz_pack(struct span input)
{
	struct buf pack = { 0 };
	size_t head = min(input.size, PACK_HEAD_SIZE);
	bool named;

	buf__fill(&pack, 0, 4096 - head);
	buf__add(&pack, input.data, input.size);
	named = probe_as("file//pack", buf__span(&pack));
	buf__exit(&pack);
	return named;
}

/* A unit's id, and an index that divides each section of the input's own size. */
static bool fuzz_dwp_index(struct span input)
{
	struct cursor cur = cursor__make(input.data, input.size, false);
	struct span sections[NR_DWP_SECTIONS];
	u64 id = cursor__u64(&cur);

	for (int i = 0; i < NR_DWP_SECTIONS; i++)
		sections[i] = input;
	if (!dwp_index__narrow(cur, id, sections))
		return false;
	for (int i = 0; i < NR_DWP_SECTIONS; i++) {
		if (sections[i].size &&
		    sections[i].data + sections[i].size > input.data + input.size)
			abort();
	}
	return true;
}

static bool fuzz_archive(struct span input)
{
	struct bundle bundle = { 0 };

	bundle__parse(&bundle, input, NULL);
	return probe_members(&bundle);
}

static bool fuzz_bpf_info(struct span input)
{
	const struct bpf_program_info *program;
	const struct bpf_btf_blob *btf;
	struct bpf_store store;
	struct buf out = { 0 };
	bool understood;

	bpf_store__init(&store);
	bpf_store__decode_programs(&store, input, false);
	bpf_store__decode_btfs(&store, input, false);
	for (size_t i = 0; (program = bpf_store__program_at(&store, i)); i++) {
		for (int array = 0; array < NR_BPF_ARRAYS; array++) {
			struct span items = bpf_program_info__array(program, array);

			buf__add(&out, items.data, items.size);
		}
		bpf_program_info__encode(program, &out);
	}
	for (size_t i = 0; (btf = bpf_store__btf_at(&store, i)); i++) {
		for (u32 type = 0; type < MAX_PROBES; type++)
			buf__puts(&out, bpf_btf_blob__type_name(btf, type) ?: "");
	}
	understood = out.len;
	buf__exit(&out);
	bpf_store__exit(&store);
	return understood;
}

/* The input is also the value. Every type has to print it as something. */
static bool fuzz_btf(struct span input)
{
	struct buf raw = { 0 }, text = { 0 };
	struct btf_table table;
	bool understood;

	btf_table__init(&table, input);
	understood = table.type_by_tag.nr;
	buf__u32(&raw, 0);
	buf__u32(&raw, input.size);
	buf__add(&raw, input.data, input.size);
	for (u32 id = 1; id <= min(table.types.nr, MAX_PROBES); id++) {
		*u64map__slot(&table.type_by_tag, 0) = id;
		text.len = 0;
		if (!btf_table__print(&table, buf__span(&raw), &text) || !text.len)
			abort();
	}
	btf_table__exit(&table);
	buf__exit(&raw);
	buf__exit(&text);
	return understood;
}

static bool fuzz_config(struct span input)
{
	struct config config = { 0 };
	bool understood = !config__parse(&config, "input", input, NULL) && config.settings.nr;

	vec__for_each(setting, &config.settings)
		setting__to_bool(setting);
	config__exit(&config);
	return understood;
}

static bool fuzz_events(struct span input)
{
	__autofree char *text = xstrndup(input.size ? (const char *)input.data : "", input.size);
	struct callchain_options callchain = { 0 };
	struct evlist list;
	struct error err;
	struct host host;
	bool understood;

	host__init(&host);
	evlist__init(&list, &host);
	understood = !evlist__parse(&list, text, &err);
	callchain_options__parse(&callchain, text, &err);
	evlist__exit(&list);
	host__exit(&host);
	return understood;
}

/* A recorded event's name. The input is also the header's lists of PMUs. */
static bool fuzz_event_name(struct span input)
{
	__autofree char *name = xstrndup(input.size ? (const char *)input.data : "", input.size);
	struct env env = {
		.features = { [FEATURE_PMU_MAPPINGS] = input, [FEATURE_HYBRID_TOPOLOGY] = input }
	};
	struct arena arena = { 0 };
	struct event_parts parts;
	struct core_pmus pmus;

	core_pmus__init(&pmus, &env);
	parts = core_pmus__split_event(&pmus, &(struct evsel){ .name = name }, &arena);
	if (strncmp(event_parts__plain_name(&parts, &arena), parts.stem, strlen(parts.stem)))
		abort();
	core_pmus__exit(&pmus);
	arena__exit(&arena);
	return parts.pmu;
}

static bool fuzz_maps_line(struct span input)
{
	__autofree char *line = xstrndup(input.size ? (const char *)input.data : "", input.size);
	struct maps_line map;

	return maps_line__parse(line, &map) && strlen(map.path);
}

/* A map, or a script's last comment. No process has the id -1, so no file is opened. */
static bool fuzz_source_map(struct span input)
{
	struct source_position at;
	struct source_map *map;
	struct error err;
	bool mapped = false;

	if (source_map__parse(input, "/app/out", &map, &err) &&
	    source_map__find(-1, "/app/out/a.js", input, &map, &err))
		return false;
	for (u32 probe = 0; probe < MAX_PROBES; probe++) {
		if (!source_map__lookup(map, probe / 8, probe % 8 * 4, &at))
			continue;
		if (!*at.file || (at.name && !*at.name))
			abort();
		mapped = true;
	}
	source_map__delete(map);
	return mapped;
}

/* A thread's files "syscall" and "stack", one after the other. */
static bool fuzz_look(struct span input)
{
	__autofree char *text = xcalloc(1, input.size + 1);
	struct look look = { 0 };
	struct span name;

	memcpy(text, input.data, input.size);
	while (kernel_stack__next(&input, &name)) {
		if (!name.size || memchr(name.data, '\n', name.size))
			abort();
	}
	return look__parse_syscall(&look, text) == LOOK_BLOCKED;
}

static bool fuzz_frame_size(struct span input)
{
	return x86_function__frame_distance(input, input.size / 2) != UNKNOWN_DISTANCE;
}

const struct fuzz_target fuzz_targets[] = {
	{ .name = "agent-text", .run = fuzz_agent_text },
	{ .name = "archive", .run = fuzz_archive },
	{ .name = "bpf-info", .run = fuzz_bpf_info },
	{ .name = "btf", .run = fuzz_btf },
	{ .name = "cfi", .run = fuzz_cfi },
	{ .name = "config", .run = fuzz_config },
	{ .name = "dwp-index", .run = fuzz_dwp_index },
	{ .name = "demangle", .run = fuzz_demangle },
	{ .name = "long-name", .run = fuzz_long_name },
	{ .name = "elf", .run = fuzz_elf },
	{ .name = "event-name", .run = fuzz_event_name },
	{ .name = "events", .run = fuzz_events },
	{ .name = "followed-dump", .run = fuzz_followed_dump },
	{ .name = "followed-map", .run = fuzz_followed_map },
	{ .name = "frame-size", .run = fuzz_frame_size },
	{ .name = "go-table", .run = fuzz_go_table },
	{ .name = "inferred-frames", .run = fuzz_inferred_frames },
	{ .name = "jitdump", .run = fuzz_jitdump },
	{ .name = "jvm-memory", .run = fuzz_jvm_memory },
	{ .name = "live-pipe", .run = fuzz_live_pipe },
	{ .name = "loaded-image", .run = fuzz_loaded_image },
	{ .name = "look", .run = fuzz_look },
	{ .name = "maps-line", .run = fuzz_maps_line },
	{ .name = "pack", .run = fuzz_pack },
	{ .name = "parcel", .run = fuzz_parcel },
	{ .name = "perf-data", .run = fuzz_perf_data },
	{ .name = "perf-map", .run = fuzz_perf_map },
	{ .name = "python-memory", .run = fuzz_python_memory },
	{ .name = "php-memory", .run = fuzz_php_memory },
	{ .name = "reply", .run = fuzz_reply },
	{ .name = "ruby-memory", .run = fuzz_ruby_memory },
	{ .name = "source-map", .run = fuzz_source_map },
	{ .name = "v8-memory", .run = fuzz_v8_memory },
	{ 0 },
};

const struct fuzz_target *fuzz_target__find(const char *name)
{
	for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
		if (!strcmp(name, target->name))
			return target;
	}
	return NULL;
}
