// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/bpf-event.h"

#include <stdio.h>
#include <unistd.h>

#include "bpf/bpf-query.h"
#include "format/sideband.h"
#include "host/kernel-layout.h"

int bpf_event__check_access(void)
{
	u32 id = 0;
	int ret = bpf__next_program(&id);

	return ret == -ENOENT ? 0 : ret;
}

void bpf_event__capture_loads(struct bpf_store *store, struct span records)
{
	struct bpf_record event;
	struct record record;

	while (records__next(&records, &record)) {
		if (record.type == PERF_RECORD_BPF_EVENT && !bpf_record__decode(&record, &event) &&
		    event.type == PERF_BPF_EVENT_PROG_LOAD)
			bpf_store__capture(store, event.id);
	}
}

static bool is_loaded(u32 id)
{
	u32 next = id - 1;

	return !bpf__next_program(&next) && next == id;
}

static void keep_program(struct bpf_store *kept, struct bpf_store *store,
			 const struct bpf_program_info *program)
{
	const struct bpf_btf_blob *btf = bpf_store__btf(store, program->info.btf_id);

	bpf_store__insert_program(kept, xmemdup(program, sizeof(*program) + program->size));
	if (btf && !bpf_store__btf(kept, btf->id))
		bpf_store__insert_btf(kept, xmemdup(btf, sizeof(*btf) + btf->size));
}

void bpf_event__forget_unloaded(struct bpf_store *store, size_t nr_recent)
{
	const struct bpf_program_info *program;
	struct bpf_store other;
	struct bpf_index programs, btfs;

	bpf_store__init(&other);
	for (size_t i = 0; (program = bpf_store__program_at(store, i)); i++) {
		if (i + nr_recent >= store->programs.items.nr || is_loaded(program->info.id))
			keep_program(&other, store, program);
	}
	programs = other.programs;
	btfs = other.btfs;
	other.programs = store->programs;
	other.btfs = store->btfs;
	store->programs = programs;
	store->btfs = btfs;
	bpf_store__exit(&other);
}

static void synthesize_function(const struct bpf_function *function, const struct evsel *evsel,
				struct buf *out)
{
	struct ksymbol_record ksymbol = { .addr = function->addr,
					  .size = function->size,
					  .type = PERF_RECORD_KSYMBOL_TYPE_BPF };
	struct buf name = { 0 };

	bpf_function__add_name(function, &name);
	buf__putc(&name, '\0');
	ksymbol.name = name.data;
	ksymbol_record__encode(&ksymbol, evsel, out);
	buf__exit(&name);
}

static void synthesize_program(struct bpf_store *store, const struct bpf_program_info *program,
			       const struct evsel *evsel, struct buf *out)
{
	const struct bpf_prog_info *info = &program->info;
	struct bpf_function function;
	size_t start;

	for (u32 i = 0; bpf_store__function(store, program, i, &function); i++)
		synthesize_function(&function, evsel, out);
	start = record__begin(out, PERF_RECORD_BPF_EVENT, 0);
	buf__u16(out, PERF_BPF_EVENT_PROG_LOAD);
	buf__u16(out, 0);
	buf__u32(out, info->id);
	buf__add(out, info->tag, BPF_TAG_SIZE);
	record__end(out, start, evsel, NULL);
}

static bool may_have_image(u32 type)
{
	return type == BPF_PROG_TYPE_TRACING || type == BPF_PROG_TYPE_LSM ||
	       type == BPF_PROG_TYPE_EXT || type == BPF_PROG_TYPE_STRUCT_OPS ||
	       type == BPF_PROG_TYPE_XDP;
}

bool bpf_event__synthesize_programs(struct bpf_store *store, const struct evsel *evsel,
				    struct buf *out)
{
	bool images = false;

	for (u32 id = 0; !bpf__next_program(&id);) {
		const struct bpf_program_info *program = bpf_store__capture(store, id);

		if (!program)
			continue;
		synthesize_program(store, program, evsel, out);
		images |= may_have_image(program->info.type);
	}
	return images;
}

void bpf_event__synthesize_images(const struct host *host, bool out_of_line,
				  const struct evsel *evsel, struct buf *out)
{
	__autofree char *path = xasprintf("%s/kallsyms", host->procfs);
	__autofree char *line = NULL;
	FILE *stream = fopen(path, "re");
	struct kernel_symbol symbol;
	size_t size = 0;

	if (!stream)
		return;
	while (getline(&line, &size, stream) > 0) {
		struct ksymbol_record ksymbol;
		bool image;

		if (!strchr(line, '[') || !kernel_symbol__parse(line, &symbol) || !symbol.owner ||
		    !symbol.address)
			continue;
		image = !strcmp(symbol.owner, "[bpf]") && !str__starts(symbol.name, "bpf_prog_");
		if (!image && !(out_of_line && str__starts(symbol.owner, "[__builtin__")))
			continue;
		ksymbol = (struct ksymbol_record){
			.addr = symbol.address,
			.size = getpagesize() - symbol.address % getpagesize(),
			.type = image ? PERF_RECORD_KSYMBOL_TYPE_BPF : PERF_RECORD_KSYMBOL_TYPE_OOL,
			.name = symbol.name,
		};
		ksymbol_record__encode(&ksymbol, evsel, out);
	}
	fclose(stream); /* NOLINT(clang-analyzer-unix.Malloc): __autofree */
}
