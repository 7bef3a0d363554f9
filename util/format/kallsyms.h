/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's list of its symbols, indexed by address. Read-only once it is parsed. */
#ifndef LIVEPERF_FORMAT_KALLSYMS_H
#define LIVEPERF_FORMAT_KALLSYMS_H

#include "base/sort.h"
#include "base/vec.h"

/* A zeroed one is empty. It points into the text that it was parsed from. */
struct kallsyms {
	struct span text;
	VEC(struct keyed) symbols; /* where each line's type letter is, by address */
};

struct kallsyms_symbol {
	u64 start, end;
	char type;
	const char *name, *module; /* neither is terminated; a module has no brackets */
	size_t name_len, module_len;
};

/* Indexes @text. Symbols whose addresses kptr_restrict has zeroed are left out. */
void kallsyms__parse(struct kallsyms *kallsyms, struct span text);
void kallsyms__exit(struct kallsyms *kallsyms);

/* Finds the symbol at or before @addr. It ends at the next one, or else with its page. */
bool kallsyms__find(const struct kallsyms *kallsyms, u64 addr, struct kallsyms_symbol *symbol);
/* Returns the address of the core kernel's symbol @name, or 0 if there is none. */
u64 kallsyms__address(const struct kallsyms *kallsyms, const char *name);

#endif
