/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The headers of an ELF file of either class and byte order. It points into bytes that the caller
 * owns, and copies nothing but the headers and the sections it has to inflate. A zeroed one has
 * no sections. One thread at a time may use it, except that different sections may be inflated
 * at once.
 */
#ifndef LIVEPERF_OBJECT_ELF_ELF_FILE_H
#define LIVEPERF_OBJECT_ELF_ELF_FILE_H

#include <elf.h>

#include "base/cursor.h"
#include "base/vec.h"
#include "format/build-id.h"

struct elf_section {
	const char *name;
	u32 type, link, info;
	u64 flags, addr, offset, size, align, entry_size;
	struct span raw;  /* empty if it has no bytes, or they lie outside the file */
	struct span copy; /* the inflated or changed contents, once there are any */
	bool inflate_tried;
};

struct elf_segment {
	u32 type, flags;
	u64 offset, addr, file_size;
};

struct elf_file {
	struct span bytes;
	bool is_64bit, swap;
	u16 type, machine;
	struct build_id build_id;
	VEC(struct elf_section) sections;
	VEC(struct elf_segment) segments;
};

/* -ENOEXEC if it is no ELF file. A damaged table of sections counts as an empty one. */
int elf_file__init(struct elf_file *elf, struct span bytes);
void elf_file__exit(struct elf_file *elf);

/* False if @bytes are no ELF file; true with an empty @id if it has none. */
bool elf__read_build_id(struct span bytes, struct build_id *id);

/* These find only sections that have bytes. A name in .debug_ matches its .zdebug_ form too. */
struct elf_section *elf_file__section(const struct elf_file *elf, const char *name);
struct elf_section *elf_file__section_of_type(const struct elf_file *elf, u32 type);
struct elf_section *elf_file__section_at(const struct elf_file *elf, u64 index);

bool elf_section__is_compressed(const struct elf_section *section);
/* The contents, inflated on first use; empty if damaged or if @section is NULL. */
struct span elf_file__data(const struct elf_file *elf, struct elf_section *section);
/* Makes ->copy, which elf_file__data() gives from then on. NULL if there are no contents. */
u8 *elf_file__writable_data(const struct elf_file *elf, struct elf_section *section);

/* The link-time address of the byte at a file offset. */
bool elf_file__address_of(const struct elf_file *elf, u64 offset, u64 *addr);
/* The bytes from a link-time address to the end of its segment. */
struct span elf_file__bytes_at(const struct elf_file *elf, u64 addr);

static inline struct cursor elf_file__cursor(const struct elf_file *elf, struct span data)
{
	return cursor__make(data.data, data.size, elf->swap);
}

/* An address or size, whose width depends on the class. */
static inline u64 elf_file__word(const struct elf_file *elf, struct cursor *cur)
{
	return elf->is_64bit ? cursor__u64(cur) : cursor__u32(cur);
}

#endif
