/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds symbols by address in one ELF symbol table. libelf reads the entries, and has no such
 * search.
 *
 * A profile touches few of a large program's symbols, so the table is not sorted. One pass drops
 * each entry into a bucket by address; a bucket is sorted when it is first hit, and a name is read
 * only to answer. A zeroed table is empty. One thread at a time may use it.
 */
#ifndef LIVEPERF_OBJECT_ELF_ELF_SYMTAB_H
#define LIVEPERF_OBJECT_ELF_ELF_SYMTAB_H

#include "object/dso/dso.h"
#include "object/elf/elf-file.h"

struct elf_symtab {
	const struct elf_file *elf;
	struct elf_section *unread; /* NULL once ->entries has been read */
	Elf_Data *entries;
	struct span names;  /* empty unless they end with a NUL */
	bool fetches_names; /* one by one, since they are most of such a table */
	size_t nr;
	bool labels_split; /* a label inside a function names the rest of it, as in kallsyms */
	/* The index, built by the first search. */
	struct symtab_area *areas; /* by section */
	struct symtab_bucket *buckets;
	size_t nr_buckets;
	u32 *members; /* the indexes of the symbols, one bucket after another */
	struct arena arena;
};

/* Uses the symbols in @section, which may be NULL. @elf must outlive the table. */
void elf_symtab__init(struct elf_symtab *table, const struct elf_file *elf,
		      struct elf_section *section);
/* The same, but from a file that is not mapped, a large table is read as far as it is asked. */
void elf_symtab__init_lazily(struct elf_symtab *table, const struct elf_file *elf,
			     struct elf_section *section);
void elf_symtab__read_all(struct elf_symtab *table);
void elf_symtab__exit(struct elf_symtab *table);
/* Returns roughly how many bytes its index takes. */
size_t elf_symtab__weight(const struct elf_symtab *table);

/* Finds the symbol at a link-time address. Among aliases it chooses the one that perf shows. */
bool elf_symtab__find(struct elf_symtab *table, u64 addr, struct symbol *symbol);
/*
 * Appends the names of the functions with just the bounds of @symbol, which the table has found.
 * Returns whether all of them are local.
 */
bool elf_symtab__aliases(struct elf_symtab *table, const struct symbol *symbol, str_vec *names);
/* Returns whether any name ends in @text. From then on, ->names has its size. */
bool elf_symtab__mentions(struct elf_symtab *table, const char *text);
/* The table has to have been read whole. */
bool elf_symtab__address_of(const struct elf_symtab *table, const char *name, u64 *addr);
/* Returns the name of the symbol at @index, or "" if there is no such entry. */
const char *elf_symtab__name_at(struct elf_symtab *table, u64 index);

#endif
