/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The contents of ELF sections, inflated where they are compressed. They live as long as the
 * elf_file, and the same one thread at a time may ask for them.
 *
 * libelf reads a compressed section's header. libdeflate or libzstd then inflates it, in place of
 * libelf's elf_compress(), which knows no zstd before version 0.189. The "libraries" benchmark
 * shows 'script' over a fifth faster for it. ->inflate_by_libelf chooses elf_compress(), and
 * tests/lines.c compares the two.
 */
#ifndef LIVEPERF_OBJECT_ELF_ELF_CONTENTS_H
#define LIVEPERF_OBJECT_ELF_ELF_CONTENTS_H

#include <pthread.h>

#include "object/elf/elf-file.h"

/* Returns the contents, inflated on first use. They are empty if damaged or if @section is NULL. */
struct span elf_file__data(const struct elf_file *elf, struct elf_section *section);

static inline struct span elf_file__named_data(const struct elf_file *elf, const char *name)
{
	return elf_file__data(elf, elf_file__section(elf, name));
}

/* Makes ->copy, which elf_file__data() gives from then on. Returns NULL for empty contents. */
u8 *elf_file__writable_data(const struct elf_file *elf, struct elf_section *section);

/* Returns whether it holds symbols, relocations or notes. */
bool elf_section__is_table(const struct elf_section *section);

/*
 * Returns such a section's entries in the form that gelf_getsym() and its like take. Returns NULL,
 * which they take too, if @section is NULL, empty or damaged.
 */
Elf_Data *elf_file__table(const struct elf_file *elf, struct elf_section *section);

/* Reads an entry of a REL or RELA section's table. One of REL has no addend, and gets 0. */
bool elf_table__relocation(Elf_Data *table, u64 index, GElf_Rela *relocation);

/* A walk over the loaded RELA sections, which the dynamic linker applies. Start with just ->elf. */
struct dynamic_relocations {
	const struct elf_file *elf;
	size_t next_section;
	Elf_Data *table;
	u64 index;
};

/* Returns false after the last. */
bool dynamic_relocations__next(struct dynamic_relocations *walk, GElf_Rela *relocation);

/*
 * Inflates the sections with these different @names now, on several cores if that is worth it.
 * @lock is NULL, or is held and guards the file; then others may have it for as long as that takes.
 */
void elf_file__inflate(const struct elf_file *elf, const char *const *names, size_t nr,
		       pthread_mutex_t *lock);

/* Returns roughly how many bytes of memory it holds, besides the file's own. */
size_t elf_file__weight(const struct elf_file *elf);

/* Frees ->copy; for elf_file__exit(). */
void elf_section__drop_copy(struct elf_section *section);

#endif
