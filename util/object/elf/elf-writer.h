/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Builds a shared object in memory, for any class and byte order. The caller appends each
 * section's contents to the buffer, and libelf encodes the headers, symbols and notes.
 *
 * The file is not written by elf_update(). That makes a system call for every section and gap,
 * which 'inject --jit' cannot afford for each function, and it clears a table of segments that
 * lies between sections, as this one must. Different writers may be used on different threads.
 */
#ifndef LIVEPERF_OBJECT_ELF_ELF_WRITER_H
#define LIVEPERF_OBJECT_ELF_ELF_WRITER_H

#include <gelf.h>

#include "base/buf.h"
#include "base/vec.h"

struct elf_target {
	u16 machine;
	bool is_64bit;
	bool swap; /* it has the other byte order than the host */
};

struct elf_writer {
	struct elf_target target;
	struct buf *out;
	GElf_Ehdr header; /* the caller may set e_entry */
	VEC(GElf_Shdr) sections;
	struct buf names;
};

/*
 * Replaces the contents of @out with room for the file's header and one segment's, which is where
 * perf puts the first section. elf_writer__finish() must follow; it frees what the writer holds.
 */
void elf_writer__begin(struct elf_writer *writer, const struct elf_target *target, struct buf *out);
void elf_writer__finish(struct elf_writer *writer);

/* Returns the header for the caller to complete. It is valid until the next section begins. */
GElf_Shdr *elf_writer__begin_section(struct elf_writer *writer, const char *name, u32 type,
				     u64 align);
void elf_writer__end_section(struct elf_writer *writer);

/* These append to the current section. */
void elf_writer__add_symbol(struct elf_writer *writer, const GElf_Sym *symbol);
void elf_writer__add_note(struct elf_writer *writer, const char *owner, u32 type,
			  struct span contents);

/* Appends the table of segments. Call it at most once, between sections. */
void elf_writer__add_segments(struct elf_writer *writer, const GElf_Phdr *segments, size_t nr);

#endif
