/* SPDX-License-Identifier: GPL-2.0-only */
/* Names the stubs of the procedure linkage table, which have no symbols. */
#ifndef LIVEPERF_OBJECT_ELF_PLT_H
#define LIVEPERF_OBJECT_ELF_PLT_H

#include "object/elf-symtab.h"

struct plt_stub {
	u64 start, end;
	const char *target; /* "" when it goes through an IFUNC resolver */
	u64 resolver;
};

/* Whether the link-time address @addr is in a stub. @dynamic is @elf's .dynsym. */
bool elf_plt__find(const struct elf_file *elf, const struct elf_symtab *dynamic, u64 addr,
		   struct plt_stub *stub);

#endif
