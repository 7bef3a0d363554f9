// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/elf-plt.h"

#include "base/str.h"
#include "object/elf/elf-contents.h"

/* No stub is longer, and no header. */
#define MAX_STUB_SIZE	32
#define MAX_HEADER_SIZE 64

#define ARM64_BTI_C  0xd503245f
#define ARM64_BR_X17 0xd61f0220
#define ARM64_NOP    0xd503201f

/* What the first instructions of a stub say. */
struct stub_head {
	GElf_Rela relocation;
	bool has_addend;
	u64 max_size;
};

/* Linkers order and size stubs as they please, so each is found by its code. */
struct stub_decoder {
	u64 alignment;
	/* @code is what is at the link-time address @addr, up to the end of the section. */
	bool (*decode)(const struct elf_file *elf, struct cursor code, u64 addr,
		       struct stub_head *head);
};

static bool stub_head__by_index(struct stub_head *head, const struct elf_file *elf, u64 index)
{
	struct elf_section *section =
		elf_file__section(elf, ".rela.plt") ?: elf_file__section(elf, ".rel.plt");

	head->has_addend = section && section->type == SHT_RELA;
	return elf_table__relocation(elf_file__table(elf, section), index, &head->relocation);
}

static bool stub_head__by_slot(struct stub_head *head, const struct elf_file *elf, u64 slot)
{
	/* From the end: the small table for the PLT follows the large general one. */
	for (size_t i = elf->sections.nr; i--;) {
		struct elf_section *section = &elf->sections.items[i];
		Elf_Data *table;

		if ((section->type != SHT_RELA && section->type != SHT_REL) ||
		    !(section->flags & SHF_ALLOC))
			continue;
		table = elf_file__table(elf, section);
		head->has_addend = section->type == SHT_RELA;
		for (u64 index = 0; elf_table__relocation(table, index, &head->relocation);
		     index++) {
			if (head->relocation.r_offset == (elf->is_64bit ? slot : (u32)slot))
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

static u64 read_slot(const struct elf_file *elf, u64 slot)
{
	struct cursor cur = elf_file__cursor(elf, elf_file__bytes_at(elf, slot, sizeof(u64)));

	return elf->is_64bit ? cursor__u64(&cur) : cursor__u32(&cur);
}

static bool skip_bytes(struct cursor *cur, const char *bytes)
{
	size_t size = strlen(bytes);

	return cursor__left(cur) >= size && !memcmp(cur->pos, bytes, size) &&
	       cursor__take(cur, size);
}

/* %ebx points at one of these two, as the linker has chosen. */
static bool stub_head__by_got_offset(struct stub_head *head, const struct elf_file *elf, u32 offset,
				     bool prefers_got)
{
	const struct elf_section *eager = elf_file__section(elf, ".got");
	const struct elf_section *lazy = elf_file__section(elf, ".got.plt");
	const struct elf_section *got = prefers_got ? eager ?: lazy : lazy ?: eager;

	return got && stub_head__by_slot(head, elf, got->addr + offset);
}

/* mold's %ebx points at .got, and the others' at .got.plt. */
static bool is_linked_by_mold(const struct elf_file *elf)
{
	struct span comment = elf_file__data(elf, elf_file__section(elf, ".comment"));

	return comment.size && memmem(comment.data, comment.size, "mold ", strlen("mold "));
}

static bool decode_x86(const struct elf_file *elf, struct cursor code, u64 addr,
		       struct stub_head *head)
{
	const u8 *start = code.pos;
	bool is_i386 = elf->machine == EM_386, is_molds = false;
	u64 slot;

	head->max_size = 16;
	if (skip_bytes(&code, "\xf3\x0f\x1e")) /* endbr */
		cursor__u8(&code);
	if (skip_bytes(&code, "\x68")) { /* push $index, a byte offset on i386 */
		slot = cursor__u32(&code) / (is_i386 ? sizeof(Elf32_Rel) : 1);
		skip_bytes(&code, "\xf2");
		return skip_bytes(&code, "\xe9") && stub_head__by_index(head, elf, slot);
	}
	if (skip_bytes(&code, "\x41\xbb") || skip_bytes(&code, "\xb9")) { /* mov $index */
		cursor__u32(&code);
		is_molds = true;
	}
	skip_bytes(&code, "\xf2"); /* bnd */
	/* A retpoline loads the slot into a register, which it saves first on i386. */
	if (cursor__left(&code) && *code.pos == (is_i386 ? 0x50 : 0x4c))
		head->max_size = MAX_STUB_SIZE;
	if (is_i386 && (skip_bytes(&code, "\xff\xa3") || skip_bytes(&code, "\x50\x8b\x83")))
		return stub_head__by_got_offset(head, elf, cursor__u32(&code),
						is_molds || is_linked_by_mold(elf));
	if (!skip_bytes(&code, "\xff\x25") &&
	    !skip_bytes(&code, is_i386 ? "\x50\xa1" : "\x4c\x8b\x1d"))
		return false;
	slot = (s32)cursor__u32(&code);
	if (!is_i386)
		slot += addr + (code.pos - start);
	return !code.overrun && stub_head__by_slot(head, elf, slot);
}

/* [bti c;] adrp x16, page; ldr x17, [x16, offset]. Code is little-endian in every file. */
static bool decode_arm64(const struct elf_file *elf, struct cursor code, u64 addr,
			 struct stub_head *head)
{
	const u8 *start = code.pos;
	u32 adrp, ldr;
	s64 pages;

	code.swap = HOST_BIG_ENDIAN;
	adrp = cursor__u32(&code);
	if (adrp == ARM64_BTI_C) {
		adrp = cursor__u32(&code);
		addr += sizeof(u32);
	}
	ldr = cursor__u32(&code);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return false;
	pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	pages -= (pages & BIT(20)) << 1;
	/* It ends with its jump, and with any padding. */
	while (code.pos - start < MAX_STUB_SIZE && !code.overrun &&
	       cursor__u32(&code) != ARM64_BR_X17)
		continue;
	do
		head->max_size = code.pos - start;
	while (head->max_size < MAX_STUB_SIZE && cursor__u32(&code) == ARM64_NOP);
	return stub_head__by_slot(head, elf,
				  addr - addr % 4096 + (u64)pages * 4096 +
					  (ldr >> 10 & 0xfff) * sizeof(u64));
}

/* A search in one section, by offsets in it. */
struct stub_search {
	const struct elf_file *elf;
	const struct elf_section *plt;
	struct stub_decoder decoder;
};

static bool stub_search__decode(const struct stub_search *search, u64 offset,
				struct stub_head *head)
{
	struct cursor code = elf_file__cursor(search->elf, search->plt->raw);

	cursor__take(&code, offset);
	return search->decoder.decode(search->elf, code, search->plt->addr + offset, head);
}

/* Returns where the next stub after the one for @slot begins, from @offset on; or else @limit. */
static u64 stub_search__next(const struct stub_search *search, u64 offset, u64 limit, u64 slot)
{
	struct stub_head next;

	limit = min(limit, search->plt->raw.size);
	while (offset < limit &&
	       (!stub_search__decode(search, offset, &next) || next.relocation.r_offset == slot))
		offset += search->decoder.alignment;
	return min(offset, limit);
}

static bool stub_search__find(const struct stub_search *search, u64 offset, struct plt_stub *stub,
			      struct stub_head *head)
{
	u64 step = search->decoder.alignment, start = offset - offset % step, end;
	struct stub_head earlier;

	for (; !stub_search__decode(search, start, head); start -= step) {
		if (!start || offset - start >= MAX_STUB_SIZE)
			return false;
	}
	/* A later instruction can look like a beginning too. */
	for (u64 back = step, found = start; back <= found && back < MAX_STUB_SIZE; back += step) {
		if (!stub_search__decode(search, found - back, &earlier))
			continue;
		if (earlier.relocation.r_offset != head->relocation.r_offset)
			break;
		start = found - back;
		*head = earlier;
	}
	end = stub_search__next(search, start + step, start + head->max_size,
				head->relocation.r_offset);
	stub->start = search->plt->addr + start;
	stub->end = search->plt->addr + end;
	return offset < end;
}

/* The code before the first stub binds them all. With retpolines, every call runs through it. */
static bool stub_search__find_header(const struct stub_search *search, u64 offset,
				     struct plt_stub *stub)
{
	u64 end = stub_search__next(search, 0, MAX_HEADER_SIZE + 1, UINT64_MAX);

	*stub = (struct plt_stub){ .start = search->plt->addr,
				   .end = search->plt->addr + end,
				   .target = PLT_HEADER_NAME };
	return offset < end && end <= MAX_HEADER_SIZE;
}

/* Other machines have stubs of one size, in the order of their relocations. */
static bool find_by_place(const struct elf_file *elf, const struct elf_section *plt, u64 offset,
			  struct plt_stub *stub, struct stub_head *head)
{
	u64 header = elf->machine == EM_ARM ? 20 : 32, index;
	u64 size = elf->machine == EM_ARM ? 12 : elf->machine == EM_S390 ? 32 : 16;

	if (offset < header || strcmp(plt->name, ".plt"))
		return false;
	index = (offset - header) / size;
	stub->start = plt->addr + header + index * size;
	stub->end = stub->start + size;
	return stub_head__by_index(head, elf, index);
}

static bool find_in_section(const struct elf_file *elf, const struct elf_section *plt,
			    struct elf_symtab *dynamic, u64 offset, struct plt_stub *stub)
{
	struct stub_search search = { .elf = elf, .plt = plt };
	struct stub_head head;

	if (elf->machine == EM_X86_64 || elf->machine == EM_386)
		search.decoder = (struct stub_decoder){ 8, decode_x86 };
	else if (elf->machine == EM_AARCH64)
		search.decoder = (struct stub_decoder){ 4, decode_arm64 };
	if (!search.decoder.decode && !find_by_place(elf, plt, offset, stub, &head))
		return false;
	if (search.decoder.decode && !stub_search__find(&search, offset, stub, &head))
		return stub_search__find_header(&search, offset, stub);
	stub->target = elf_symtab__name_at(dynamic, GELF_R_SYM(head.relocation.r_info));
	stub->resolver = head.has_addend ? addend_of(elf, &head.relocation) :
					   read_slot(elf, head.relocation.r_offset);
	return true;
}

bool elf_plt__find(const struct elf_file *elf, struct elf_symtab *dynamic, u64 addr,
		   struct plt_stub *stub)
{
	vec__for_each(section, &elf->sections) {
		if (addr - section->addr >= section->raw.size ||
		    (!str__starts(section->name, ".plt") && strcmp(section->name, ".iplt")))
			continue;
		return elf_file__fetch(elf, section->raw).size &&
		       find_in_section(elf, section, dynamic, addr - section->addr, stub);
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
	struct dynamic_relocations relocations = { .elf = elf };
	GElf_Rela found;

	while (dynamic_relocations__next(&relocations, &found)) {
		if (section__holds(eager, found.r_offset) || section__holds(lazy, found.r_offset))
			elf_got__add(got, found.r_offset,
				     (struct got_target){ .symbol = GELF_R_SYM(found.r_info),
							  .addend = addend_of(elf, &found) });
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
	/* With no relocation, or a packed one, the slot has the address already. */
	if (index == NO_ID)
		index = elf_got__add(got, slot,
				     (struct got_target){ .addend = read_slot(elf, slot) });
	return &got->targets.items[index];
}

void elf_got__exit(struct elf_got *got)
{
	u64map__exit(&got->by_slot);
	vec__exit(&got->targets);
}
