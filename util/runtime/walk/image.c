// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/walk/image.h"

#include <gelf.h>

#include "base/str.h"
#include "object/dwarf/fde.h"

#define MAX_FETCHED	  (64 << 20)
#define MAX_FUNCTION_SIZE (1 << 20)

int image__open(struct image *image, int fd, const char *path)
{
	struct elf_file *elf = &image->elf;
	int ret;

	*image = (struct image){ .path = path };
	ret = file_copy__new(fd, MAX_FETCHED, &image->copy);
	if (!ret)
		ret = elf_file__init_from(elf, image->copy);
	if (!ret && (!elf->is_64bit || elf->swap))
		ret = -ENOEXEC;
	if (ret) {
		image__close(image);
		return ret;
	}
	elf_symtab__init(&image->exported, elf, elf_file__section_of_type(elf, SHT_DYNSYM));
	return 0;
}

void image__close(struct image *image)
{
	elf_symtab__exit(&image->exported);
	elf_file__exit(&image->elf);
	file_copy__delete(image->copy);
	image->copy = NULL;
}

bool image__exports(const struct image *image, const char *name)
{
	u64 address;

	return elf_symtab__address_of(&image->exported, name, &address);
}

u64 image__symbol(const struct image *image, const char *name)
{
	struct elf_symtab all;
	u64 address = 0;

	if (elf_symtab__address_of(&image->exported, name, &address))
		return address;
	elf_symtab__init(&all, &image->elf, elf_file__section_of_type(&image->elf, SHT_SYMTAB));
	elf_symtab__address_of(&all, name, &address);
	elf_symtab__exit(&all);
	return address;
}

void image__list_symbols(const struct image *image, u32 type, const char *prefix,
			 symbol_reader *reader, void *ctx)
{
	struct elf_symtab table;
	GElf_Sym symbol;

	elf_symtab__init(&table, &image->elf, elf_file__section_of_type(&image->elf, type));
	for (size_t i = 0; i < table.nr && gelf_getsym(table.entries, (int)i, &symbol); i++) {
		const char *name = elf_symtab__name_at(&table, i);

		if (symbol.st_shndx != SHN_UNDEF && str__starts(name, prefix))
			reader(ctx, name, symbol.st_value, symbol.st_size);
	}
	elf_symtab__exit(&table);
}

u64 image__code_shift(const struct image *image)
{
	vec__for_each(segment, &image->elf.segments) {
		if (segment->type == PT_LOAD && segment->flags & PF_X)
			return segment->addr - segment->offset;
	}
	return 0;
}

struct span image__bytes(const struct image *image, u64 address, size_t limit)
{
	return elf_file__bytes_at(&image->elf, address, limit);
}

struct span image__section(const struct image *image, const char *name)
{
	const struct elf_section *section = elf_file__section(&image->elf, name);

	return section ? elf_file__fetch(&image->elf, section->raw) : (struct span){ 0 };
}

static bool image__find_function(const struct image *image, struct fde_finder *finder, u64 address,
				 struct range *range)
{
	const struct elf_section *table = elf_file__section(&image->elf, ".eh_frame");
	const struct elf_section *header = elf_file__section(&image->elf, ".eh_frame_hdr");
	struct dso_cfi cfi = { .eh_frame = image__section(image, ".eh_frame"),
			       .eh_frame_hdr = image__section(image, ".eh_frame_hdr"),
			       .eh_frame_addr = table ? table->addr : 0,
			       .eh_frame_hdr_addr = header ? header->addr : 0,
			       .pc = address,
			       .is_64bit = true };
	struct fde fde;

	if (!fde_finder__find(finder, &cfi, &fde) || fde.size > MAX_FUNCTION_SIZE)
		return false;
	*range = (struct range){ fde.start, fde.start + fde.size };
	return true;
}

/* Appends the targets of what look like x86's conditional jumps out of @code. */
static void image__find_exits(const struct image *image, struct range code, u64_vec *targets)
{
	const size_t jump_size = 6;
	struct span bytes = image__bytes(image, code.start, code.end - code.start);

	for (size_t at = 0; at + jump_size <= bytes.size; at++) {
		u64 target =
			code.start + at + jump_size + (s32)load_u32(bytes.data + at + 2, false);

		if (bytes.data[at] == 0x0f && (bytes.data[at + 1] & 0xf0) == 0x80 &&
		    (target < code.start || target >= code.end))
			vec__push(targets, target);
	}
}

/*
 * Only the parts of one function jump into the middle of each other. Some bytes look like a jump
 * and are none, so there has to be one in each direction.
 */
static bool image__is_part_of(const struct image *image, struct range part, struct range function)
{
	u64_vec targets = { 0 };
	bool jumps_back = false;

	image__find_exits(image, part, &targets);
	vec__for_each(target, &targets)
		jumps_back |= *target > function.start && *target < function.end;
	vec__exit(&targets);
	return jumps_back;
}

void image__add_function(const struct image *image, u64 address, range_set *set)
{
	struct fde_finder finder = { 0 };
	struct range function, part;
	range_set tried = { 0 };
	u64_vec targets = { 0 };

	if (image__find_function(image, &finder, address, &function)) {
		range_set__add(set, function);
		if (image->elf.machine == EM_X86_64)
			image__find_exits(image, function, &targets);
	}
	vec__for_each(target, &targets) {
		if (range_set__has(&tried, *target) ||
		    !image__find_function(image, &finder, *target, &part))
			continue;
		range_set__add(&tried, part);
		if (image__is_part_of(image, part, function))
			range_set__add(set, part);
	}
	vec__exit(&targets);
	vec__exit(&tried);
	fde_finder__exit(&finder);
}
