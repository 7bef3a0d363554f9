// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/elf-module.h"

#include <limits.h>

#include "base/str.h"
#include "object/elf/elf-contents.h"

void elf_module__lay_out(struct elf_file *elf)
{
	u64 next = MODULE_TEXT_ADDR;

	for (int pass = 0; pass < 3; pass++) {
		vec__for_each(section, &elf->sections) {
			bool stays = section->flags & SHF_EXECINSTR &&
				     !str__starts(section->name, ".init");
			int turn = !strcmp(section->name, ".text") ? 0 : stays ? 1 : 2;

			if (turn != pass || !(section->flags & SHF_ALLOC))
				continue;
			section->addr = round_up(next, section->align ?: 1);
			next = section->addr + section->size;
		}
		/* The rest is loaded elsewhere: keep it out of reach. */
		if (pass == 1)
			next = BIT(40);
	}
}

/* The width of an absolute relocation; 0 for any other. */
static size_t relocation_size(u16 machine, u32 type)
{
	if (machine == EM_X86_64)
		return type == R_X86_64_64 ? 8 : type == R_X86_64_32 ? 4 : 0;
	return type == R_AARCH64_ABS64 ? 8 : type == R_AARCH64_ABS32 ? 4 : 0;
}

static u64 symbol_address(const struct elf_file *elf, Elf_Data *symbols, u64 index)
{
	GElf_Sym symbol;

	if (index > INT_MAX || !gelf_getsym(symbols, index, &symbol))
		return 0;
	if (symbol.st_shndx >= elf->sections.nr)
		return symbol.st_value;
	return symbol.st_value + elf->sections.items[symbol.st_shndx].addr;
}

static void relocate(struct elf_file *elf, struct elf_section *relocations,
		     struct elf_section *target)
{
	Elf_Data *symbols = elf_file__table(elf, elf_file__section_at(elf, relocations->link));
	Elf_Data *table = elf_file__table(elf, relocations);
	u8 *data = elf_file__writable_data(elf, target);
	bool big_endian = elf->swap != HOST_BIG_ENDIAN;
	GElf_Rela entry;

	for (u64 index = 0; data && elf_table__relocation(table, index, &entry); index++) {
		u64 value = entry.r_addend + symbol_address(elf, symbols, GELF_R_SYM(entry.r_info));
		size_t size = relocation_size(elf->machine, GELF_R_TYPE(entry.r_info));
		u64 offset = entry.r_offset;

		if (offset > target->copy.size || size > target->copy.size - offset)
			continue;
		for (size_t i = 0; i < size; i++)
			data[offset + (big_endian ? size - 1 - i : i)] = value >> 8 * i;
	}
}

bool elf_module__relocate_dwarf(struct elf_file *elf)
{
	if (!elf->is_64bit || (elf->machine != EM_X86_64 && elf->machine != EM_AARCH64))
		return false;
	vec__for_each(section, &elf->sections) {
		struct elf_section *target = elf_file__section_at(elf, section->info);

		if (section->type == SHT_RELA && target && str__starts(target->name, ".debug_") &&
		    !str__starts(target->name, ".debug_loc"))
			relocate(elf, section, target);
	}
	return true;
}
