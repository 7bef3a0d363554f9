/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Builds a shared object for any class and byte order. The caller appends each section's contents
 * to a buffer, where they have the offsets that they will have in the file. Then it finishes the
 * file in one of two ways, which give the same bytes.
 *
 * elf_writer__write() has libelf write the file. That takes a system call for every section and
 * every gap. elf_writer__encode() completes the file in the buffer, and libelf only encodes each
 * header. It is for files that stay in memory, and for 'inject --jit' where that makes a file for
 * each function: the "libraries" benchmark shows the command over a fifth faster for it, and
 * tests/genelf.c compares the two.
 *
 * Different writers may be used on different threads.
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
	GElf_Ehdr header; /* the caller may set e_entry and e_type */
	VEC(GElf_Shdr) sections;
	VEC(GElf_Phdr) segments; /* the caller adds them */
	size_t segment_room;
	struct buf names;
};

/*
 * Replaces the contents of @out with room for the file's header and for @segment_room entries of
 * the table of segments. If that table turns out longer, it goes at the end of the file.
 */
void elf_writer__init(struct elf_writer *writer, const struct elf_target *target,
		      size_t segment_room, struct buf *out);
/* Frees what the writer holds, but not @out. */
void elf_writer__exit(struct elf_writer *writer);

/* Returns the header for the caller to complete. It is valid until the next section begins. */
GElf_Shdr *elf_writer__begin_section(struct elf_writer *writer, const char *name, u32 type,
				     u64 align);
void elf_writer__end_section(struct elf_writer *writer);

/* These append to the current section. */
void elf_writer__add_symbol(struct elf_writer *writer, const GElf_Sym *symbol);
void elf_writer__add_note(struct elf_writer *writer, const char *owner, u32 type,
			  struct span contents);

/* Finishes the file by writing it to the empty, regular file @fd. Returns 0 or a negative errno. */
int elf_writer__write(struct elf_writer *writer, int fd);
/* Finishes the file in the buffer. */
void elf_writer__encode(struct elf_writer *writer);

#endif
