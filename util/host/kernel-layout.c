// SPDX-License-Identifier: GPL-2.0-only
#include "host/kernel-layout.h"

#include <stdio.h>

#include "base/file.h"

bool kernel_symbol__parse(char *line, struct kernel_symbol *symbol)
{
	char *c;

	symbol->address = strtoull(line, &c, 16);
	if (c == line || c[0] != ' ' || !c[1] || c[2] != ' ')
		return false;
	symbol->type = c[1];
	symbol->name = c + 3;
	c += 3 + strcspn(c + 3, "\t \n");
	symbol->owner = *c && c[1] == '[' ? c + 1 : NULL;
	*c = '\0';
	if (symbol->owner)
		c[1 + strcspn(c + 1, "\n")] = '\0';
	return true;
}

/* From _stext to _etext, which spares us the tens of milliseconds that all of kallsyms takes. */
static u64 code_size_from_iomem(const struct host *host __maybe_unused)
{
	u64 size = 0;
#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)
	__autofree char *path = xasprintf("%s/iomem", host->procfs);
	struct buf text = { 0 };
	char *rest, *line;

	file__read(path, 1 << 20, &text);
	for (rest = buf__str(&text); !size && (line = strsep(&rest, "\n"));) {
		u64 first, last;

		if (!str__ends(line, " : Kernel code"))
			continue;
		first = strtoull(line, &line, 16);
		last = strtoull(line + 1, NULL, 16);
		size = last > first ? last - first + 1 : 0;
	}
	buf__exit(&text);
#endif
	return size;
}

void kernel_text__read(struct kernel_text *text, struct host *host)
{
	__autofree char *path = xasprintf("%s/kallsyms", host->procfs);
	__autofree char *line = NULL;
	/* Only those kernels have entry trampolines, which come last in kallsyms. */
	bool to_the_end =
		str__starts(host__line(host, "%s/sys/kernel/osrelease", host->procfs) ?: "", "4.");
	u64 stext = 0, size = code_size_from_iomem(host);
	FILE *stream = fopen(path, "re");
	struct kernel_symbol symbol;
	size_t line_size = 0;

	*text = (struct kernel_text){ .symbol = "_text" };
	while (stream && getline(&line, &line_size, stream) > 0) {
		if (!kernel_symbol__parse(line, &symbol))
			continue;
		if (!strcmp(symbol.name, "_text")) {
			text->start = symbol.address;
		} else if (!strcmp(symbol.name, "_stext")) {
			stext = symbol.address;
			if (!stext)
				break;
		} else if (!strcmp(symbol.name, "_etext")) {
			text->end = symbol.address;
		} else if (!strcmp(symbol.name, "_entry_trampoline")) {
			text->trampoline = symbol.address;
		} else if (!strcmp(symbol.name, "__entry_SYSCALL_64_trampoline")) {
			vec__push(&text->trampolines, symbol.address);
		}
		if (!to_the_end && stext && symbol.address > stext && (size || text->end))
			break;
	}
	if (stream) /* NOLINT(clang-analyzer-unix.Malloc): __autofree */
		fclose(stream);
	if (stext && !text->start) {
		text->symbol = "_stext";
		text->start = stext;
	}
	if (text->start && !text->end)
		text->end = size ? (stext ?: text->start) + size : UINT64_MAX;
}

void kernel_text__exit(struct kernel_text *text)
{
	vec__exit(&text->trampolines);
}

static int compare_modules(const void *left, const void *right)
{
	const struct kernel_module *a = left, *b = right;

	return compare(a->start, b->start);
}

void kernel_modules__read(kernel_modules *modules, const struct host *host)
{
	__autofree char *path = xasprintf("%s/modules", host->procfs);
	struct buf text = { 0 };
	char *rest, *line;

	modules->nr = 0;
	file__read(path, 16 << 20, &text);
	/* "name size users dependents state address" */
	for (rest = buf__str(&text); (line = strsep(&rest, "\n"));) {
		const char *address = strstr(line, " 0x"), *size = strchr(line, ' ');
		struct kernel_module module = { 0 };

		if (!address || !size)
			continue;
		snprintf(module.name, sizeof(module.name), "%.*s", (int)(size - line), line);
		module.size = strtoull(size, NULL, 10);
		module.start = strtoull(address, NULL, 16);
		if (module.start)
			vec__push(modules, module);
	}
	buf__exit(&text);
	/* The size counts a module's data too, which newer kernels put elsewhere. */
	vec__sort(modules, compare_modules);
	for (size_t i = 1; i < modules->nr; i++) {
		struct kernel_module *before = &modules->items[i - 1];

		before->size = min(before->size, modules->items[i].start - before->start);
	}
}

bool kernel__build_id(const struct host *host, const char *name, struct build_id *id)
{
	__autofree char *path =
		name ? xasprintf("%s/module/%s/notes/.note.gnu.build-id", host->sysfs, name) :
		       xasprintf("%s/kernel/notes", host->sysfs);
	struct buf notes = { 0 };
	bool found = !file__read(path, 1 << 20, &notes) &&
		     build_id__from_notes(buf__span(&notes), false, id);

	buf__exit(&notes);
	return found;
}

void kernel_module__name(const char *path, char name[64])
{
	const char *base = str__basename(path) + (*path == '[');

	snprintf(name, 64, "%.*s", (int)strcspn(base, ".]"), base);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
}
