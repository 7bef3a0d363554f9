// SPDX-License-Identifier: GPL-2.0-only
/* The kernel writes no record of its own mappings, nor of a module that is loaded. */
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "host/kernel-layout.h"
#include "record/hooks.h"
#include "record/synthesize.h"

#define TRAMPOLINE_SIZE 4096

struct kernel_hook {
	struct record_hook hook;
	struct kernel_text text;
	kernel_modules modules, latest;
	bool watch_modules;
	u64 checked_at; /* by the events' clock; a module not known by then was loaded later */
	const char *module_dir;
	struct buf module_index;    /* modules.dep */
	struct u64map module_paths; /* the hash of a name, to its line there */
	struct buf out;
};

static void kernel_hook__index_modules(struct kernel_hook *self, struct host *host)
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
static char *kernel_hook__module_path(struct kernel_hook *self, struct host *host, const char *name)
{
	const char *path;
	u32 offset;

	if (!self->module_dir)
		kernel_hook__index_modules(self, host);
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

static void kernel_hook__add_module(struct kernel_hook *self, struct recorder *rec,
				    const struct kernel_module *module, u64 time)
{
	__autofree char *path = kernel_hook__module_path(self, rec->host, module->name);
	struct synthetic_mmap map = kernel_mmap(module->start, module->size, 0, path);

	map.time = time;
	if (rec->options.buildid_mmap)
		kernel__build_id(rec->host, module->name, &map.id);
	synthesize__mmap(&self->out, &rec->events, &map);
}

static u64 event_clock_now(const struct recorder *rec)
{
	const struct perf_event_attr *attr = &rec->events.events.items[0]->attr;
	struct timespec now;

	if (!attr->use_clockid || clock_gettime(attr->clockid, &now))
		return rec->slice.last_time;
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static int kernel_hook__start(struct record_hook *hook, struct recorder *rec,
			      struct error *err __maybe_unused)
{
	struct kernel_hook *self = container_of(hook, struct kernel_hook, hook);
	__autofree char *modules = xasprintf("%s/modules", rec->host->procfs);

	if (!recorder__sees_kernel(rec))
		return 0;
	kernel_text__read(&self->text, rec->host);
	self->watch_modules = self->text.start && !access(modules, R_OK);
	if (!self->text.start)
		diag__warn(
			rec->diag,
			"kernel addresses are hidden (kernel.kptr_restrict is %ld), so kernel code stays "
			"unnamed; as root: sysctl kernel.kptr_restrict=0",
			host__sysctl(rec->host, "kptr_restrict", 0));
	return 0;
}

static int kernel_hook__begin(struct record_hook *hook, struct recorder *rec,
			      struct error *err __maybe_unused)
{
	struct kernel_hook *self = container_of(hook, struct kernel_hook, hook);
	const struct kernel_text *text = &self->text;
	__autofree char *name = NULL;
	struct synthetic_mmap map;

	if (!text->symbol)
		return 0;
	name = xasprintf("[kernel.kallsyms]%s", text->symbol);
	map = kernel_mmap(text->start, text->end - text->start, text->start, name);
	if (rec->options.buildid_mmap)
		kernel__build_id(rec->host, NULL, &map.id);
	self->out.len = 0;
	synthesize__mmap(&self->out, &rec->events, &map);
	vec__for_each(address, &text->trampolines) {
		map = kernel_mmap(*address, TRAMPOLINE_SIZE, text->trampoline,
				  "__entry_SYSCALL_64_trampoline");
		synthesize__mmap(&self->out, &rec->events, &map);
	}
	self->checked_at = event_clock_now(rec);
	if (self->watch_modules)
		kernel_modules__read(&self->modules, rec->host);
	vec__for_each(module, &self->modules)
		kernel_hook__add_module(self, rec, module, 0);
	recorder__emit(rec, buf__span(&self->out));
	return 0;
}

static int kernel_hook__round(struct record_hook *hook, struct recorder *rec,
			      struct error *err __maybe_unused)
{
	struct kernel_hook *self = container_of(hook, struct kernel_hook, hook);
	kernel_modules known = self->modules;
	u64 now = event_clock_now(rec);
	size_t i = 0;

	if (!self->watch_modules)
		return 0;
	self->out.len = 0;
	kernel_modules__read(&self->latest, rec->host);
	vec__for_each(module, &self->latest) {
		while (i < known.nr && known.items[i].start < module->start)
			i++;
		if (i == known.nr || known.items[i].start != module->start ||
		    strcmp(known.items[i].name, module->name))
			kernel_hook__add_module(self, rec, module, self->checked_at);
	}
	self->modules = self->latest;
	self->latest = known;
	self->checked_at = now;
	recorder__emit(rec, buf__span(&self->out));
	return 0;
}

static void kernel_hook__destroy(struct record_hook *hook)
{
	struct kernel_hook *self = container_of(hook, struct kernel_hook, hook);

	kernel_text__exit(&self->text);
	vec__exit(&self->modules);
	vec__exit(&self->latest);
	buf__exit(&self->module_index);
	u64map__exit(&self->module_paths);
	buf__exit(&self->out);
	free(self);
}

struct record_hook *kernel_hook__new(void)
{
	struct kernel_hook *self = xcalloc(1, sizeof(*self));

	self->hook = (struct record_hook){
		.start = kernel_hook__start,
		.begin = kernel_hook__begin,
		.round = kernel_hook__round,
		.destroy = kernel_hook__destroy,
	};
	return &self->hook;
}
