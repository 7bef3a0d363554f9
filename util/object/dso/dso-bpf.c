// SPDX-License-Identifier: GPL-2.0-only
#include "object/dso/dso-bpf.h"

#include "base/cursor.h"
#include "base/str.h"
#include "format/wall.h"
#include "object/dso/dso-kernel.h"

struct bpf_dso {
	u64 addr, size;
	bool out_of_line; /* a page that text pokes fill */
	struct dso *kernel;
	struct bpf_function function; /* ->program is NULL until it is described */
};

static bool bpf_dso__find_symbol(struct dso *dso, u64 offset, struct symbol *symbol)
{
	const struct bpf_dso *bpf = dso->priv;

	*symbol = (struct symbol){ .start = 0, .end = bpf->size, .name = dso->id.path };
	return offset < bpf->size;
}

static size_t bpf_dso__find_lines(struct dso *dso, u64 offset, struct source_line *lines,
				  size_t max)
{
	const struct bpf_dso *bpf = dso->priv;
	struct bpf_line line;

	if (!max || !bpf->function.program || !bpf_function__line(&bpf->function, offset, &line))
		return 0;
	*lines = (struct source_line){ .file = line.file, .line = line.number };
	return 1;
}

static ssize_t bpf_dso__read(struct dso *dso, u64 offset, void *data, size_t size)
{
	const struct bpf_dso *bpf = dso->priv;

	if (address__is_wall_mark(bpf->addr))
		return -ENODATA;
	if (offset >= bpf->size)
		return 0;
	size = min(size, bpf->size - offset);
	if (bpf->function.code.size) {
		memcpy(data, bpf->function.code.data + offset, size);
		return size;
	}
	if (bpf->kernel && dso_kernel__read_memory(bpf->kernel, bpf->addr + offset, data, size))
		return size;
	memset(data, 0, size);
	return bpf->out_of_line ? (ssize_t)size : -ENODATA;
}

static u64 bpf_dso__address(struct dso *dso, u64 offset)
{
	return ((const struct bpf_dso *)dso->priv)->addr + offset;
}

/* The kernel announces its pages of probes and ftrace's trampolines in the same way. */
static enum lang bpf_dso__lang(const struct dso *dso)
{
	return str__starts(dso->name, "bpf_") ? LANG_BPF : LANG_KERNEL;
}

/* A program's BTF holds the text of its lines. */
static const char *bpf_dso__find_source_text(struct dso *dso, u64 offset)
{
	const struct bpf_dso *bpf = dso->priv;
	struct bpf_line line;

	if (!bpf->function.program || !bpf_function__line(&bpf->function, offset, &line))
		return NULL;
	return line.text;
}

static const char *bpf_dso__explain_no_code(struct dso *dso, u64 offset __maybe_unused)
{
	const struct bpf_dso *bpf = dso->priv;

	if (address__is_wall_mark(bpf->addr))
		return "no code: it names a state of the thread; look at its callers";
	return "no code: it is not among the recording's BPF programs; record as root, and with --kcore for trampolines that are there from the start";
}

struct dso *dso_bpf__new(const struct ksymbol_record *ksymbol, struct dso *kernel,
			 struct locator *locator)
{
	static const struct dso_ops ops = {
		.traits = { .in_kernel = true, .unloadable = true },
		.lang = bpf_dso__lang,
		.find_symbol = bpf_dso__find_symbol,
		.find_lines = bpf_dso__find_lines,
		.read = bpf_dso__read,
		.address = bpf_dso__address,
		.find_source_text = bpf_dso__find_source_text,
		.explain_no_code = bpf_dso__explain_no_code,
	};
	const struct bpf_dso bpf = {
		.addr = ksymbol->addr,
		.size = ksymbol->size,
		.out_of_line = ksymbol->type == PERF_RECORD_KSYMBOL_TYPE_OOL,
		.kernel = kernel,
	};
	struct dso *dso = dso__new(&(struct dso_id){ .path = ksymbol->name }, &ops, locator);

	dso->priv = arena__memdup(&dso->arena, &bpf, sizeof(bpf));
	if (address__is_wall_mark(ksymbol->addr))
		dso->name = dso->short_name = "[kernel.wait]";
	return dso;
}

static bool has_tag(const struct dso *dso, u64 tag)
{
	__autofree char *prefix = xasprintf("bpf_prog_%016" PRIx64, tag);

	return str__starts(dso->id.path, prefix);
}

void dso_bpf__describe(struct dso *dso, const struct bpf_function *function)
{
	/* The kernel names a program's first function by the tag of the whole. */
	u64 whole = load_u64(function->program->info.tag, !HOST_BIG_ENDIAN);
	struct bpf_dso *bpf = dso->priv;

	if (function->addr == bpf->addr && function->size == bpf->size &&
	    (has_tag(dso, function->tag) || has_tag(dso, whole)))
		bpf->function = *function;
}
