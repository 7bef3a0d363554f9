/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names the stubs of the procedure linkage table and the slots of the GOT, which have no symbols.
 */
#ifndef LIVEPERF_OBJECT_ELF_ELF_PLT_H
#define LIVEPERF_OBJECT_ELF_ELF_PLT_H

#include "base/hash.h"
#include "object/elf/elf-symtab.h"

/* The target of the code that all stubs share. */
#define PLT_HEADER_NAME "*header*"

struct plt_stub {
	u64 start, end;
	const char *target; /* "" when it goes through an IFUNC resolver */
	u64 resolver;
};

/* Returns whether the link-time address @addr is in a stub. @dynamic is @elf's .dynsym. */
bool elf_plt__find(const struct elf_file *elf, struct elf_symtab *dynamic, u64 addr,
		   struct plt_stub *stub);

struct got_target {
	u64 symbol; /* its index in .dynsym; or 0, and then */
	u64 addend; /* a link-time address */
};

/* What the dynamic linker puts in each slot. A zeroed one is ready. */
struct elf_got {
	struct u64map by_slot;
	VEC(struct got_target) targets;
	bool indexed;
};

/* Returns what the slot at the link-time address @slot points to, or NULL if it is no slot. */
const struct got_target *elf_got__find(struct elf_got *got, const struct elf_file *elf, u64 slot);
void elf_got__exit(struct elf_got *got);

#endif
