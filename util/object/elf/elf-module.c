// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/elf-module.h"

#include "base/str.h"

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

static u64 symbol_address(const struct elf_file *elf, struct span symbols, u64 index)
{
	struct cursor cur = elf_file__cursor(elf, symbols);
	u16 section;

	cursor__take(&cur, index * sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_shndx));
	section = cursor__u16(&cur);
	return cursor__u64(&cur) +
	       (section < elf->sections.nr ? elf->sections.items[section].addr : 0);
}

static void relocate(struct elf_file *elf, struct elf_section *relocations,
		     struct elf_section *target)
{
	struct span symbols = elf_file__data(elf, elf_file__section_at(elf, relocations->link));
	struct cursor cur = elf_file__cursor(elf, elf_file__data(elf, relocations));
	u8 *data = elf_file__writable_data(elf, target);
	bool big_endian = elf->swap != HOST_BIG_ENDIAN;

	while (data && cursor__left(&cur) >= sizeof(Elf64_Rela)) {
		u64 offset = cursor__u64(&cur), info = cursor__u64(&cur);
		u64 value = cursor__u64(&cur) + symbol_address(elf, symbols, ELF64_R_SYM(info));
		size_t size = relocation_size(elf->machine, ELF64_R_TYPE(info));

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
