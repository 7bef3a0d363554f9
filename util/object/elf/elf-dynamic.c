// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/elf-dynamic.h"

#include <limits.h>

#include "base/timeline.h"
#include "object/elf/elf-contents.h"

/* Real files have under ten loaded segments, and a few dozen dynamic entries. */
#define MAX_RESTORED_SECTIONS 32
#define MAX_DYNAMIC_SIZE      (64 << 10)

#define X86_STUB_SIZE	 16
#define MOLD_HEADER_SIZE 32
#define MAX_PLT_SIZE	 (4 << 20)
#define ENDBR64		 "\xf3\x0f\x1e\xfa"

/* The values of the entries, which are 0 where there is none. */
struct dynamic {
	u64 by_tag[DT_NUM];
	u64 gnu_hash;
};

static struct cursor cursor_at(const struct elf_file *elf, u64 addr, u64 size)
{
	return elf_file__cursor(elf, elf_file__bytes_at(elf, addr, size));
}

static u64 read_word(const struct elf_file *elf, struct cursor *cur)
{
	return elf->is_64bit ? cursor__u64(cur) : cursor__u32(cur);
}

static void dynamic__read(struct dynamic *dynamic, const struct elf_file *elf)
{
	*dynamic = (struct dynamic){ 0 };
	vec__for_each(segment, &elf->segments) {
		struct cursor cur;

		if (segment->type != PT_DYNAMIC)
			continue;
		cur = cursor_at(elf, segment->addr, min(segment->file_size, MAX_DYNAMIC_SIZE));
		for (u64 tag; (tag = read_word(elf, &cur)) != DT_NULL;) {
			u64 value = read_word(elf, &cur);

			if (tag < DT_NUM)
				dynamic->by_tag[tag] = value;
			else if (tag == DT_GNU_HASH)
				dynamic->gnu_hash = value;
		}
		return;
	}
}

const char *elf_dynamic__soname(const struct elf_file *elf)
{
	struct dynamic dynamic;
	struct cursor cur;
	const char *name;

	dynamic__read(&dynamic, elf);
	if (!dynamic.by_tag[DT_SONAME])
		return NULL;
	cur = cursor_at(elf, dynamic.by_tag[DT_STRTAB] + dynamic.by_tag[DT_SONAME], NAME_MAX + 1);
	name = cursor__str(&cur);
	return *name ? name : NULL;
}

/* The chains lie in the order of the symbols, so the table ends where the last chain does. */
static u64 count_by_gnu_hash(const struct elf_file *elf, u64 addr)
{
	struct cursor cur = cursor_at(elf, addr, 16);
	u64 nr_buckets = cursor__u32(&cur), first = cursor__u32(&cur), last = 0;

	addr += 16 + (u64)cursor__u32(&cur) * (elf->is_64bit ? 8 : 4);
	cur = cursor_at(elf, addr, nr_buckets * 4);
	while (cursor__left(&cur)) {
		u64 head = cursor__u32(&cur);

		last = max(last, head);
	}
	if (last < first)
		return first;
	cur = cursor_at(elf, addr + (nr_buckets + last - first) * 4, 1 << 20);
	while (cursor__left(&cur) && !(cursor__u32(&cur) & 1))
		last++;
	return last + 1;
}

static u64 dynamic__count_symbols(const struct dynamic *dynamic, const struct elf_file *elf)
{
	struct cursor cur;

	if (dynamic->gnu_hash)
		return count_by_gnu_hash(elf, dynamic->gnu_hash);
	if (!dynamic->by_tag[DT_HASH])
		return 0;
	cur = cursor_at(elf, dynamic->by_tag[DT_HASH] + 4, 4);
	return cursor__u32(&cur);
}

static struct elf_section *add_section(struct elf_file *elf, const char *name, u32 type, u64 addr,
				       u64 size)
{
	struct span raw = addr ? elf_file__bytes_at(elf, addr, size) : (struct span){ 0 };

	vec__push(&elf->sections,
		  (struct elf_section){ .name = name,
					.type = type,
					.flags = SHF_ALLOC,
					.addr = addr,
					.offset = raw.size ? raw.data - elf->bytes.data : 0,
					.size = raw.size,
					.raw = raw });
	return vec__last(&elf->sections);
}

static bool has_code(const struct elf_file *elf, u64 addr, const char *code)
{
	struct span found = elf_file__bytes_at(elf, addr, strlen(code));

	return found.size == strlen(code) && !memcmp(found.data, code, found.size);
}

/* It jumps through a slot, or first passes an index by a push or in %r11d. */
static bool looks_like_x86_stub(const struct elf_file *elf, u64 addr)
{
	addr += has_code(elf, addr, ENDBR64) ? strlen(ENDBR64) : 0;
	addr += has_code(elf, addr, "\xf2"); /* bnd */
	return has_code(elf, addr, "\xff\x25") || has_code(elf, addr, "\x68") ||
	       has_code(elf, addr, "\x41\xbb");
}

/* @target is in the first stub, or with mold at the header. .plt.got and .plt.sec come after. */
static struct range find_x86_plt(const struct elf_file *elf, u64 target)
{
	u64 start = target - target % X86_STUB_SIZE, end = start;

	if (looks_like_x86_stub(elf, start))
		start -= X86_STUB_SIZE;
	else
		end += MOLD_HEADER_SIZE;
	while (end - start < MAX_PLT_SIZE && looks_like_x86_stub(elf, end))
		end += X86_STUB_SIZE;
	return (struct range){ start, looks_like_x86_stub(elf, end - X86_STUB_SIZE) ? end : start };
}

/* Until it is bound, the slot of the first stub points into the PLT. */
static void add_plt(struct elf_file *elf, struct elf_section *relocations)
{
	u64 size = relocations->size / sizeof(Elf64_Rela) * 16, target;
	struct range plt = { 0 };
	struct cursor slot;
	GElf_Rela first;

	if (!elf->is_64bit || !elf_table__relocation(elf_file__table(elf, relocations), 0, &first))
		return;
	slot = cursor_at(elf, first.r_offset, 8);
	target = cursor__u64(&slot);
	if (elf->machine == EM_X86_64)
		plt = find_x86_plt(elf, target);
	else if (elf->machine == EM_AARCH64)
		plt = range__from(target, 32 + size);
	if (plt.start < plt.end)
		add_section(elf, ".plt", SHT_PROGBITS, plt.start, plt.end - plt.start)->flags |=
			SHF_EXECINSTR;
}

void elf_dynamic__restore_sections(struct elf_file *elf)
{
	struct dynamic dynamic;
	const u64 *tags = dynamic.by_tag;
	u64 nr_symbols;
	u32 names;
	bool is_rela;

	if (elf->sections.nr > 1)
		return;
	dynamic__read(&dynamic, elf);
	nr_symbols = dynamic__count_symbols(&dynamic, elf);
	if (!nr_symbols)
		return;
	elf->sections_restored = true;
	elf->sections.nr = 0;
	vec__push(&elf->sections, (struct elf_section){ .name = "" });
	vec__for_each(segment, &elf->segments) {
		if (segment->type == PT_LOAD && elf->sections.nr < MAX_RESTORED_SECTIONS)
			vec__push(&elf->sections,
				  (struct elf_section){ .name = segment->flags & PF_X ?
									"text segment" :
									"data segment",
							.type = SHT_NOBITS,
							.flags = SHF_ALLOC,
							.addr = segment->addr,
							.size = segment->memory_size });
	}
	names = elf->sections.nr;
	add_section(elf, ".dynstr", SHT_STRTAB, tags[DT_STRTAB], tags[DT_STRSZ]);
	add_section(elf, ".dynsym", SHT_DYNSYM, tags[DT_SYMTAB],
		    gelf_fsize(elf->handle, ELF_T_SYM, nr_symbols, EV_CURRENT))
		->link = names;
	add_section(elf, ".rela.dyn", SHT_RELA, tags[DT_RELA], tags[DT_RELASZ]);
	is_rela = tags[DT_PLTREL] == DT_RELA;
	add_plt(elf, add_section(elf, is_rela ? ".rela.plt" : ".rel.plt",
				 is_rela ? SHT_RELA : SHT_REL, tags[DT_JMPREL], tags[DT_PLTRELSZ]));
}
