/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An ELF file of either class and byte order, read by libelf from bytes that the caller owns.
 *
 * The headers are copied into plain structs, and a section whose bytes lie outside the file has
 * none. libelf is never asked to change anything, so the bytes may be mapped read-only. A zeroed
 * elf_file has no sections. Like libelf's handles, it belongs to one thread at a time.
 *
 * The bytes may be those of a file_copy. Then only the headers are there at first, and any other
 * span has to pass through elf_file__data() or elf_file__fetch() before it is read.
 */
#ifndef LIVEPERF_OBJECT_ELF_ELF_FILE_H
#define LIVEPERF_OBJECT_ELF_ELF_FILE_H

#include <gelf.h>

#include "base/cursor.h"
#include "base/file-copy.h"
#include "base/vec.h"
#include "format/build-id.h"

struct elf_section {
	Elf_Scn *handle; /* NULL for one that was restored */
	const char *name;
	u32 type, link, info;
	u64 flags, addr, offset, size, align, entry_size;
	struct span raw; /* empty if it has no bytes, or they lie outside the file */

	/* These belong to elf-contents.c. */
	struct span copy; /* the inflated or changed contents, once there are any */
	Elf *copy_owner;  /* the handle that holds them, if libelf inflated them */
	Elf_Data *copy_table;
	bool inflate_tried;
};

struct elf_segment {
	u32 type, flags;
	u64 offset, addr, file_size, memory_size, align;
};

struct elf_file {
	Elf *handle;
	struct span bytes;
	struct file_copy *source; /* of the bytes; NULL if they are all there */
	bool is_64bit, swap;
	bool lost_sections;	/* it should have a table of them, which is cut off or damaged */
	bool sections_restored; /* by elf-dynamic.h, so its symbols' indexes of them mean nothing */
	bool lacks_code;	/* it is a debug file, and its segments are those of its program */
	bool inflate_by_libelf; /* the caller may set it; see elf-contents.h */
	u16 type, machine;
	struct build_id build_id;
	VEC(struct elf_section) sections;
	VEC(struct elf_segment) segments;
};

/* Tells libelf our version of ELF, which must precede any other call to it. Safe across threads. */
void libelf__init(void);

/* Returns -ENOEXEC if @bytes are no ELF file. A damaged table of sections counts as empty. */
int elf_file__init(struct elf_file *elf, struct span bytes);
/* The same for a file that is read as far as it is needed. @source must outlive @elf. */
int elf_file__init_from(struct elf_file *elf, struct file_copy *source);
/* The same for a file inside another: @bytes are part of @source's. That may be NULL. */
int elf_file__init_part(struct elf_file *elf, struct span bytes, struct file_copy *source);
void elf_file__exit(struct elf_file *elf);

/* Returns @part of its bytes, ready to be read, or an empty span if it is no longer to be had. */
static inline struct span elf_file__fetch(const struct elf_file *elf, struct span part)
{
	return file_copy__fetch(elf->source, part);
}

/* Returns whether @bytes are an ELF file. If it has no build-id, @id is left empty. */
bool elf__read_build_id(struct span bytes, struct build_id *id);

/* These find only sections that have bytes. A name in .debug_ matches its .zdebug_ form too. */
struct elf_section *elf_file__section(const struct elf_file *elf, const char *name);
struct elf_section *elf_file__section_of_type(const struct elf_file *elf, u32 type);
struct elf_section *elf_file__section_at(const struct elf_file *elf, u64 index);

/* Finds the link-time address of the byte at a file offset. */
bool elf_file__address_of(const struct elf_file *elf, u64 offset, u64 *addr);
/* Fetches the bytes from a link-time address to the end of its segment, or the first @limit. */
struct span elf_file__bytes_at(const struct elf_file *elf, u64 addr, size_t limit);

/* For the contents of sections that libelf has no type for, such as code and debug links. */
static inline struct cursor elf_file__cursor(const struct elf_file *elf, struct span data)
{
	return cursor__make(data.data, data.size, elf->swap);
}

#endif
