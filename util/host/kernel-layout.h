/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the running kernel and its modules are in memory. */
#ifndef LIVEPERF_HOST_KERNEL_LAYOUT_H
#define LIVEPERF_HOST_KERNEL_LAYOUT_H

#include "format/build-id.h"
#include "host/host.h"

struct kernel_range {
	u64 start, end;
};

typedef VEC(struct kernel_range) kernel_ranges;

struct kernel_text {
	const char *symbol; /* the one at ->start, which readers relocate by */
	u64 start, end;	    /* 0 where the addresses are hidden */
	u64 trampoline;	    /* the address of what ->trampolines are aliases of */
	u64_vec trampolines;
};

struct kernel_module {
	char name[64];
	u64 start, size;
};

typedef VEC(struct kernel_module) kernel_modules;

/* One line of kallsyms. */
struct kernel_symbol {
	u64 address;
	char type;
	const char *name, *owner; /* the second is "[module]", or NULL */
};

/* Cuts @line into its parts. */
bool kernel_symbol__parse(char *line, struct kernel_symbol *symbol);

void kernel_text__read(struct kernel_text *text, struct host *host);
void kernel_text__exit(struct kernel_text *text);

/* Replaces @modules with those loaded now, by address and without overlap. */
void kernel_modules__read(kernel_modules *modules, const struct host *host);
/* Of the loaded module @name, or of the kernel if that is NULL. */
bool kernel__build_id(const struct host *host, const char *name, struct build_id *id);
/* "nf_nat" for "/lib/modules/.../nf-nat.ko.xz" or "[nf_nat]". */
void kernel_module__name(const char *path, char name[64]);

#endif
