// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/elf-file.h"

#include <sys/mman.h>

#include "base/str.h"
#include "object/decompress.h"

#define COMPRESS_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
/* Beyond what deflate can do, and what zstd does to real debug information. */
#define MAX_RATIO 2048

struct table {
	u64 offset, nr;
	u16 entry_size;
};

static struct span slice(struct span bytes, u64 offset, u64 size)
{
	if (offset > bytes.size || size > bytes.size - offset)
		return (struct span){ 0 };
	return (struct span){ bytes.data + offset, size };
}

static struct cursor table__entry(const struct table *table, const struct elf_file *elf, u64 index)
{
	if (table->offset > elf->bytes.size)
		return elf_file__cursor(elf, (struct span){ 0 });
	return elf_file__cursor(elf, slice(elf->bytes, table->offset + index * table->entry_size,
					   table->entry_size));
}

static bool read_segment(const struct elf_file *elf, struct cursor cur, struct elf_segment *segment)
{
	segment->type = cursor__u32(&cur);
	if (elf->is_64bit)
		segment->flags = cursor__u32(&cur);
	segment->offset = elf_file__word(elf, &cur);
	segment->addr = elf_file__word(elf, &cur);
	elf_file__word(elf, &cur);
	segment->file_size = elf_file__word(elf, &cur);
	elf_file__word(elf, &cur);
	if (!elf->is_64bit)
		segment->flags = cursor__u32(&cur);
	return !cur.overrun;
}

static bool read_section(const struct elf_file *elf, struct cursor cur, struct span names,
			 struct elf_section *section)
{
	struct cursor name = elf_file__cursor(elf, names);

	*section = (struct elf_section){ 0 };
	cursor__take(&name, cursor__u32(&cur));
	section->name = cursor__str(&name);
	section->type = cursor__u32(&cur);
	section->flags = elf_file__word(elf, &cur);
	section->addr = elf_file__word(elf, &cur);
	section->offset = elf_file__word(elf, &cur);
	section->size = elf_file__word(elf, &cur);
	section->link = cursor__u32(&cur);
	section->info = cursor__u32(&cur);
	section->align = elf_file__word(elf, &cur);
	section->entry_size = elf_file__word(elf, &cur);
	if (section->type != SHT_NOBITS && section->type != SHT_NULL)
		section->raw = slice(elf->bytes, section->offset, section->size);
	return !cur.overrun;
}

static void read_sections(struct elf_file *elf, struct table table, u32 names_index)
{
	struct elf_section section;
	struct span names = { 0 };

	/* Counts too large for the header are kept in the first entry. */
	if (!table.offset || !read_section(elf, table__entry(&table, elf, 0), names, &section))
		return;
	table.nr = table.nr ?: section.size;
	if (names_index == SHN_XINDEX)
		names_index = section.link;
	if (read_section(elf, table__entry(&table, elf, names_index), names, &section))
		names = section.raw;
	for (u64 i = 0; i < table.nr; i++) {
		if (!read_section(elf, table__entry(&table, elf, i), names, &section))
			break;
		vec__push(&elf->sections, section);
	}
}

static void find_build_id(struct elf_file *elf)
{
	vec__for_each(section, &elf->sections) {
		if (section->type == SHT_NOTE &&
		    build_id__from_notes(section->raw, elf->swap, &elf->build_id))
			return;
	}
	vec__for_each(segment, &elf->segments) {
		if (segment->type == PT_NOTE &&
		    build_id__from_notes(slice(elf->bytes, segment->offset, segment->file_size),
					 elf->swap, &elf->build_id))
			return;
	}
}

int elf_file__init(struct elf_file *elf, struct span bytes)
{
	struct cursor cur = cursor__make(bytes.data, bytes.size, false);
	const u8 *ident = cursor__take(&cur, EI_NIDENT);
	struct table segments, sections;
	struct elf_segment segment;
	u16 names_index;

	*elf = (struct elf_file){ 0 };
	if (!ident || memcmp(ident, ELFMAG, SELFMAG))
		return -ENOEXEC;
	elf->is_64bit = ident[EI_CLASS] == ELFCLASS64;
	elf->swap = cur.swap = (ident[EI_DATA] == ELFDATA2MSB) != HOST_BIG_ENDIAN;
	elf->type = cursor__u16(&cur);
	elf->machine = cursor__u16(&cur);
	cursor__u32(&cur);
	elf_file__word(elf, &cur);
	segments.offset = elf_file__word(elf, &cur);
	sections.offset = elf_file__word(elf, &cur);
	cursor__take(&cur, 6);
	segments.entry_size = cursor__u16(&cur);
	segments.nr = cursor__u16(&cur);
	sections.entry_size = cursor__u16(&cur);
	sections.nr = cursor__u16(&cur);
	names_index = cursor__u16(&cur);
	if (cur.overrun)
		return -ENOEXEC;

	elf->bytes = bytes;
	for (u64 i = 0; i < segments.nr; i++) {
		if (!read_segment(elf, table__entry(&segments, elf, i), &segment))
			break;
		vec__push(&elf->segments, segment);
	}
	read_sections(elf, sections, names_index);
	find_build_id(elf);
	return 0;
}

void elf_file__exit(struct elf_file *elf)
{
	vec__for_each(section, &elf->sections) {
		if (section->copy.size)
			munmap((void *)section->copy.data, section->copy.size);
	}
	vec__exit(&elf->sections);
	vec__exit(&elf->segments);
	*elf = (struct elf_file){ 0 };
}

bool elf__read_build_id(struct span bytes, struct build_id *id)
{
	struct elf_file elf;
	bool is_elf = !elf_file__init(&elf, bytes);

	*id = elf.build_id;
	elf_file__exit(&elf);
	return is_elf;
}

struct elf_section *elf_file__section(const struct elf_file *elf, const char *name)
{
	vec__for_each(section, &elf->sections) {
		if (section->raw.size &&
		    (!strcmp(section->name, name) || (str__starts(section->name, ".zdebug_") &&
						      !strcmp(section->name + 2, name + 1))))
			return section;
	}
	return NULL;
}

struct elf_section *elf_file__section_of_type(const struct elf_file *elf, u32 type)
{
	vec__for_each(section, &elf->sections) {
		if (section->raw.size && section->type == type)
			return section;
	}
	return NULL;
}

struct elf_section *elf_file__section_at(const struct elf_file *elf, u64 index)
{
	if (index >= elf->sections.nr || !elf->sections.items[index].raw.size)
		return NULL;
	return &elf->sections.items[index];
}

bool elf_section__is_compressed(const struct elf_section *section)
{
	return section->flags & SHF_COMPRESSED || str__starts(section->name, ".zdebug_");
}

/* Not from the heap: the size is the file's word, and an absurd one must not be fatal. */
static void *map_copy(const struct elf_section *section, size_t size)
{
	void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (copy == MAP_FAILED) {
		out_of_address_space(section->name);
		return NULL;
	}
	madvise(copy, size, MADV_HUGEPAGE);
	return copy;
}

static struct span inflate_section(const struct elf_file *elf, const struct elf_section *section)
{
	struct cursor cur = elf_file__cursor(elf, section->raw);
	u32 type = ELFCOMPRESS_ZLIB;
	void *out;
	u64 size;

	if (section->flags & SHF_COMPRESSED) {
		type = cursor__u32(&cur);
		cursor__take(&cur, elf->is_64bit ? 4 : 0);
		size = elf_file__word(elf, &cur);
		elf_file__word(elf, &cur);
	} else {
		/* "ZLIB" and a big-endian size. */
		cur.swap = !HOST_BIG_ENDIAN;
		cursor__u32(&cur);
		size = cursor__u64(&cur);
	}
	if (cur.overrun || !size || size / MAX_RATIO > section->raw.size || size > SIZE_MAX / 2)
		return (struct span){ 0 };
	out = map_copy(section, size);
	if (!out)
		return (struct span){ 0 };
	if (decompress__exact(type == COMPRESS_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_ZLIB,
			      (struct span){ cur.pos, cursor__left(&cur) }, out, size))
		return (struct span){ out, size };
	munmap(out, size);
	return (struct span){ 0 };
}

struct span elf_file__data(const struct elf_file *elf, struct elf_section *section)
{
	if (!section)
		return (struct span){ 0 };
	if (!elf_section__is_compressed(section))
		return section->copy.size ? section->copy : section->raw;
	if (!section->inflate_tried)
		section->copy = inflate_section(elf, section);
	section->inflate_tried = true;
	return section->copy;
}

u8 *elf_file__writable_data(const struct elf_file *elf, struct elf_section *section)
{
	struct span data = elf_file__data(elf, section);
	void *copy = data.size && !section->copy.size ? map_copy(section, data.size) : NULL;

	if (copy)
		section->copy = (struct span){ memcpy(copy, data.data, data.size), data.size };
	return (u8 *)section->copy.data;
}

bool elf_file__address_of(const struct elf_file *elf, u64 offset, u64 *addr)
{
	vec__for_each(segment, &elf->segments) {
		if (segment->type == PT_LOAD && offset - segment->offset < segment->file_size) {
			*addr = segment->addr + (offset - segment->offset);
			return true;
		}
	}
	/* What perf inject wrote before 2022 has no segments. */
	vec__for_each(section, &elf->sections) {
		if (section->flags & SHF_EXECINSTR &&
		    offset - section->offset < section->raw.size) {
			*addr = section->addr + (offset - section->offset);
			return true;
		}
	}
	return false;
}

struct span elf_file__bytes_at(const struct elf_file *elf, u64 addr)
{
	vec__for_each(segment, &elf->segments) {
		u64 skip = addr - segment->addr;

		if (segment->type == PT_LOAD && skip < segment->file_size)
			return slice(elf->bytes, segment->offset + skip, segment->file_size - skip);
	}
	return (struct span){ 0 };
}
