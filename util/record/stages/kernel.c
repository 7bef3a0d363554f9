// SPDX-License-Identifier: GPL-2.0-only
/* The kernel writes no record of its own mappings, nor of a module that is loaded. */
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "host/kernel-layout.h"
#include "record/stages/table.h"
#include "record/synthesize.h"

#define TRAMPOLINE_SIZE 4096
/* Listing a hundred modules takes longer than all the rest of a quiet round. */
#define BACKGROUND_CHECK_NS (2 * NSEC_PER_SEC)

struct kernel_stage {
	struct stage stage;
	struct kernel_text text;
	kernel_modules modules, latest;
	bool watch_modules;
	u64 checked_at; /* by the events' clock; a module not known by then was loaded later */
	u64 last_sample_time; /* it stands in for a clock that only the kernel can read */
	const char *module_dir;
	struct buf module_index;    /* modules.dep */
	struct u64map module_paths; /* the hash of a name, to its line there */
	struct buf out;
};

static void kernel_stage__index_modules(struct kernel_stage *self, struct host *host)
{
	const char *release = host__line(host, "%s/sys/kernel/osrelease", host->procfs);
	char *rest, *line, name[64];

	self->module_dir = arena__printf(&host->arena, "/lib/modules/%s", release ?: "");
	file__read(arena__printf(&host->arena, "%s/modules.dep", self->module_dir), 64 << 20,
		   &self->module_index);
	for (rest = buf__str(&self->module_index); (line = strsep(&rest, "\n"));) {
		line[strcspn(line, ":")] = '\0';
		kernel_module__name(line, name);
		*u64map__slot(&self->module_paths, hash_bytes(name, strlen(name))) =
			line - self->module_index.data;
	}
}

/* Its file, or else "[name]"; to be freed. */
static char *kernel_stage__module_path(struct kernel_stage *self, struct host *host,
				       const char *name)
{
	const char *path;
	u32 offset;

	if (!self->module_dir)
		kernel_stage__index_modules(self, host);
	offset = u64map__get(&self->module_paths, hash_bytes(name, strlen(name)));
	if (offset == NO_ID)
		return xasprintf("[%s]", name);
	path = self->module_index.data + offset;
	return *path == '/' ? xstrdup(path) : xasprintf("%s/%s", self->module_dir, path);
}

static struct synthetic_mmap kernel_mmap(u64 start, u64 size, u64 pgoff, const char *path)
{
	return (struct synthetic_mmap){ .cpumode = PERF_RECORD_MISC_KERNEL,
					.pid = -1,
					.start = start,
					.size = size,
					.pgoff = pgoff,
					.prot = PROT_READ | PROT_EXEC,
					.path = path };
}

static void kernel_stage__add_module(struct kernel_stage *self, const struct kernel_module *module,
				     u64 time)
{
	const struct stage *stage = &self->stage;
	__autofree char *path = kernel_stage__module_path(self, stage->ctx->host, module->name);
	struct synthetic_mmap map = kernel_mmap(module->start, module->size, 0, path);

	map.time = time;
	if (stage->ctx->options->buildid_mmap)
		kernel__build_id(stage->ctx->host, module->name, &map.id);
	synthesize__mmap(&self->out, stage->ctx->events, &map);
}

static const struct evsel *kernel_stage__evsel(const struct kernel_stage *self)
{
	return evlist__first_evsel(self->stage.ctx->events);
}

/* Returns the time by the events' clock. */
static u64 kernel_stage__now(const struct kernel_stage *self)
{
	return evsel__now(kernel_stage__evsel(self)) ?: self->last_sample_time;
}

static int kernel_stage__start(struct stage *stage, struct error *err __maybe_unused)
{
	struct kernel_stage *self = container_of(stage, struct kernel_stage, stage);
	__autofree char *modules = xasprintf("%s/modules", stage->ctx->host->procfs);

	if (!evlist__sees_kernel(stage->ctx->events))
		return 0;
	kernel_text__read(&self->text, stage->ctx->host);
	self->watch_modules = self->text.start && !access(modules, R_OK);
	if (!self->text.start)
		diag__warn(
			stage->ctx->diag,
			"kernel addresses are hidden (kernel.kptr_restrict is %ld), so kernel code stays "
			"unnamed; as root: sysctl kernel.kptr_restrict=0",
			host__sysctl(stage->ctx->host, "kptr_restrict", 0));
	return 0;
}

static void kernel_stage__describe(struct stage *stage)
{
	struct kernel_stage *self = container_of(stage, struct kernel_stage, stage);
	const struct kernel_text *text = &self->text;
	__autofree char *name = NULL;
	struct synthetic_mmap map;

	if (!text->symbol)
		return;
	name = xasprintf("[kernel.kallsyms]%s", text->symbol);
	map = kernel_mmap(text->start, text->end - text->start, text->start, name);
	if (stage->ctx->options->buildid_mmap)
		kernel__build_id(stage->ctx->host, NULL, &map.id);
	self->out.len = 0;
	synthesize__mmap(&self->out, stage->ctx->events, &map);
	vec__for_each(address, &text->trampolines) {
		map = kernel_mmap(*address, TRAMPOLINE_SIZE, text->trampoline,
				  "__entry_SYSCALL_64_trampoline");
		synthesize__mmap(&self->out, stage->ctx->events, &map);
	}
	self->last_sample_time = 0;
	self->checked_at = kernel_stage__now(self);
	if (self->watch_modules)
		kernel_modules__read(&self->modules, stage->ctx->host);
	vec__for_each(module, &self->modules)
		kernel_stage__add_module(self, module, 0);
	stage__emit(stage, buf__span(&self->out));
}

static struct span kernel_stage__process(struct stage *stage, struct span records)
{
	struct kernel_stage *self = container_of(stage, struct kernel_stage, stage);
	struct record record;
	struct sample sample;

	if (!self->watch_modules || kernel_stage__evsel(self)->attr.use_clockid)
		return records;
	for (struct span rest = records; records__next(&rest, &record);) {
		if (record.type == PERF_RECORD_SAMPLE &&
		    recording__decode(stage->layout, &record, &sample))
			self->last_sample_time = max(self->last_sample_time, sample.time);
	}
	return records;
}

static void kernel_stage__check_modules(struct stage *stage, u64 interval)
{
	struct kernel_stage *self = container_of(stage, struct kernel_stage, stage);
	kernel_modules known = self->modules;
	u64 now = kernel_stage__now(self);
	size_t i = 0;

	if (!self->watch_modules || now - self->checked_at < interval)
		return;
	self->out.len = 0;
	kernel_modules__read(&self->latest, stage->ctx->host);
	vec__for_each(module, &self->latest) {
		while (i < known.nr && known.items[i].start < module->start)
			i++;
		if (i == known.nr || known.items[i].start != module->start ||
		    strcmp(known.items[i].name, module->name))
			kernel_stage__add_module(self, module, self->checked_at);
	}
	self->modules = self->latest;
	self->latest = known;
	self->checked_at = now;
	stage__emit(stage, buf__span(&self->out));
}

static int kernel_stage__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	kernel_stage__check_modules(stage,
				    stage->ctx->options->is_background ? BACKGROUND_CHECK_NS : 0);
	return 0;
}

static int kernel_stage__end_slice(struct stage *stage, struct slice *slice __maybe_unused,
				   struct error *err __maybe_unused)
{
	if (stage->ctx->options->is_background)
		kernel_stage__check_modules(stage, 0);
	return 0;
}

static void kernel_stage__exit(struct stage *stage)
{
	struct kernel_stage *self = container_of(stage, struct kernel_stage, stage);

	kernel_text__exit(&self->text);
	vec__exit(&self->modules);
	vec__exit(&self->latest);
	buf__exit(&self->module_index);
	u64map__exit(&self->module_paths);
	buf__exit(&self->out);
}

const struct stage_ops kernel_stage = {
	.name = "kernel",
	.size = sizeof(struct kernel_stage),
	.start = kernel_stage__start,
	.describe = kernel_stage__describe,
	.process = kernel_stage__process,
	.end_round = kernel_stage__end_round,
	.end_slice = kernel_stage__end_slice,
	.exit = kernel_stage__exit,
};
