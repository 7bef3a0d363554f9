// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/elf-plt.h"

#include "base/str.h"
#include "object/elf/elf-contents.h"

static struct elf_section *plt_relocations(const struct elf_file *elf)
{
	return elf_file__section(elf, ".rela.plt") ?: elf_file__section(elf, ".rel.plt");
}

static bool relocation_by_index(const struct elf_file *elf, u64 index, GElf_Rela *found)
{
	return elf_table__relocation(elf_file__table(elf, plt_relocations(elf)), index, found);
}

static bool relocation_by_slot(const struct elf_file *elf, u64 slot, GElf_Rela *found)
{
	/* From the end: the small table for the PLT follows the large general one. */
	for (size_t i = elf->sections.nr; i--;) {
		struct elf_section *section = &elf->sections.items[i];
		Elf_Data *table;

		if ((section->type != SHT_RELA && section->type != SHT_REL) ||
		    !(section->flags & SHF_ALLOC))
			continue;
		table = elf_file__table(elf, section);
		for (u64 index = 0; elf_table__relocation(table, index, found); index++) {
			if (found->r_offset == slot)
				return true;
		}
	}
	return false;
}

/* libelf extends the sign of a 32-bit addend, but here it is an address. */
static u64 addend_of(const struct elf_file *elf, const GElf_Rela *relocation)
{
	return elf->is_64bit ? (u64)relocation->r_addend : (u32)relocation->r_addend;
}

static bool skip_bytes(struct cursor *cur, const char *bytes)
{
	size_t size = strlen(bytes);

	return cursor__left(cur) >= size && !memcmp(cur->pos, bytes, size) &&
	       cursor__take(cur, size);
}

/* Linkers order and size x86 stubs as they please, so ask the stub where it jumps. */
static bool decode_x86(const struct elf_file *elf, const struct elf_section *plt,
		       const struct plt_stub *stub, GElf_Rela *found)
{
	struct cursor cur = elf_file__cursor(elf, plt->raw);
	const struct elf_section *got;
	u64 slot;

	cursor__take(&cur, stub->start - plt->addr);
	if (skip_bytes(&cur, "\xf3\x0f\x1e")) /* endbr */
		cursor__u8(&cur);
	if (skip_bytes(&cur, "\x68")) /* push $index, a byte offset on i386 */
		return relocation_by_index(
			elf, cursor__u32(&cur) / (elf->machine == EM_386 ? 8 : 1), found);
	if (skip_bytes(&cur, "\x41\xbb") || skip_bytes(&cur, "\xb9")) /* mold's mov $index */
		cursor__u32(&cur);
	skip_bytes(&cur, "\xf2");	    /* bnd */
	if (skip_bytes(&cur, "\xff\x25")) { /* jmp *slot */
		slot = (s32)cursor__u32(&cur);
		if (elf->machine == EM_X86_64)
			slot += plt->addr + (cur.pos - plt->raw.data);
	} else if (skip_bytes(&cur, "\xff\xa3")) { /* jmp *slot(%ebx) */
		got = elf_file__section(elf, ".got.plt") ?: elf_file__section(elf, ".got");
		slot = cursor__u32(&cur) + (got ? got->addr : 0);
	} else {
		return false;
	}
	return relocation_by_slot(elf, elf->is_64bit ? slot : (u32)slot, found);
}

static u64 x86_stub_size(const struct elf_section *plt)
{
	if (plt->entry_size == 8 || plt->entry_size == 16)
		return plt->entry_size;
	/* A bare jump and two bytes of padding. */
	if (plt->raw.size >= 8 && plt->raw.data[0] == 0xff && plt->raw.data[6] == 0x66 &&
	    plt->raw.data[7] == 0x90)
		return 8;
	return 16;
}

static bool find_in_section(const struct elf_file *elf, const struct elf_section *plt, u64 addr,
			    struct plt_stub *stub, GElf_Rela *found)
{
	bool is_x86 = elf->machine == EM_X86_64 || elf->machine == EM_386;
	u64 header = 32, size = 16, index;

	if (is_x86) {
		header = 0;
		size = x86_stub_size(plt);
	} else if (elf->machine == EM_ARM) {
		header = 20;
		size = 12;
	} else if (elf->machine == EM_S390) {
		size = 32;
	}
	if (addr - plt->addr < header)
		return false;
	index = (addr - plt->addr - header) / size;
	stub->start = plt->addr + header + index * size;
	stub->end = stub->start + size;
	if (is_x86)
		return decode_x86(elf, plt, stub, found);
	return !strcmp(plt->name, ".plt") && relocation_by_index(elf, index, found);
}

bool elf_plt__find(const struct elf_file *elf, const struct elf_symtab *dynamic, u64 addr,
		   struct plt_stub *stub)
{
	GElf_Rela relocation;

	vec__for_each(section, &elf->sections) {
		if (addr - section->addr >= section->raw.size ||
		    (!str__starts(section->name, ".plt") && strcmp(section->name, ".iplt")))
			continue;
		if (!elf_file__fetch(elf, section->raw).size ||
		    !find_in_section(elf, section, addr, stub, &relocation))
			return false;
		stub->target = elf_symtab__name_at(dynamic, GELF_R_SYM(relocation.r_info));
		stub->resolver = addend_of(elf, &relocation);
		return true;
	}
	return false;
}

static bool section__holds(const struct elf_section *section, u64 addr)
{
	return section && addr - section->addr < section->size;
}

static u32 elf_got__add(struct elf_got *got, u64 slot, struct got_target target)
{
	vec__push(&got->targets, target);
	return *u64map__slot(&got->by_slot, slot) = got->targets.nr - 1;
}

/* Notes every relocation of a slot in either of the two sections. */
static void elf_got__index(struct elf_got *got, const struct elf_file *elf,
			   const struct elf_section *eager, const struct elf_section *lazy)
{
	vec__for_each(section, &elf->sections) {
		Elf_Data *table;
		GElf_Rela found;

		if (section->type != SHT_RELA || !(section->flags & SHF_ALLOC))
			continue;
		table = elf_file__table(elf, section);
		for (u64 index = 0; elf_table__relocation(table, index, &found); index++) {
			if (section__holds(eager, found.r_offset) ||
			    section__holds(lazy, found.r_offset))
				elf_got__add(
					got, found.r_offset,
					(struct got_target){ .symbol = GELF_R_SYM(found.r_info),
							     .addend = addend_of(elf, &found) });
		}
	}
	got->indexed = true;
}

const struct got_target *elf_got__find(struct elf_got *got, const struct elf_file *elf, u64 slot)
{
	const struct elf_section *eager = elf_file__section(elf, ".got");
	const struct elf_section *lazy = elf_file__section(elf, ".got.plt");
	u32 index;

	if (!section__holds(eager, slot) && !section__holds(lazy, slot))
		return NULL;
	if (!got->indexed)
		elf_got__index(got, elf, eager, lazy);
	index = u64map__get(&got->by_slot, slot);
	if (index == NO_ID) {
		/* With no relocation, or a packed one, the slot has the address already. */
		struct cursor cur =
			elf_file__cursor(elf, elf_file__bytes_at(elf, slot, sizeof(u64)));
		u64 addr = elf->is_64bit ? cursor__u64(&cur) : cursor__u32(&cur);

		index = elf_got__add(got, slot, (struct got_target){ .addend = addr });
	}
	return &got->targets.items[index];
}

void elf_got__exit(struct elf_got *got)
{
	u64map__exit(&got->by_slot);
	vec__exit(&got->targets);
}
