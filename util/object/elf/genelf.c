// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <elf.h>
#include <libdeflate.h>

#include "base/cursor.h"
#include "base/hash.h"
#include "object/elf/genelf-emit.h"

#define MAX_CODE     (UINT64_C(1) << 30)
#define CODE_ALIGN   16
#define TEXT_INDEX   1
#define MAX_SECTIONS (GENELF_MAX_OUTLINE + 2)
/* perf reads this much of .eh_frame_hdr, whatever it holds. */
#define FRAME_HEADER_SIZE 20

static const u8 frame_header_start[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };

struct section {
	u32 name, type, link, info;
	u64 flags, addr, offset, size, align, entry_size;
};

struct writer {
	struct genelf *elf;
	struct buf *out;
	struct buf names;
	struct section sections[MAX_SECTIONS];
	size_t nr_sections, nr_segments;
	u64 frame_header, segment_table; /* file offsets */
};

static struct section *begin_section(struct writer *writer, const char *name, u32 type, u64 align)
{
	struct section *section = &writer->sections[writer->nr_sections++];

	buf__align(writer->out, align);
	*section = (struct section){
		.name = writer->names.len, .type = type, .offset = writer->out->len, .align = align
	};
	genelf__string(&writer->names, name);
	return section;
}

static void end_section(struct writer *writer, struct section *section)
{
	section->size = writer->out->len - section->offset;
}

static void add_text(struct writer *writer)
{
	struct section *text = begin_section(writer, ".text", SHT_PROGBITS, CODE_ALIGN);
	struct buf *out = writer->out;

	text->flags = SHF_ALLOC | SHF_EXECINSTR;
	text->addr = text->offset;
	for (size_t i = 0; i < writer->elf->nr_functions; i++) {
		struct genelf_function *function = &writer->elf->functions[i];

		buf__align(out, CODE_ALIGN);
		function->offset = out->len;
		if (function->code)
			buf__add(out, function->code, function->size);
		else
			buf__fill(out, 0, function->size);
		/* No two functions share an address, and .text is never empty. */
		buf__fill(out, 0, !function->size);
	}
	end_section(writer, text);
}

/* The runtime's header, which is @shift bytes further from .eh_frame than it expected. */
static void add_frame_header(const struct genelf *elf, struct buf *out, u32 shift)
{
	struct span header = elf->eh_frame_hdr;
	size_t start = out->len;

	buf__add(out, header.data, header.size);
	if (header.size < FRAME_HEADER_SIZE || memcmp(header.data, frame_header_start, 4))
		return;
	for (size_t at = 4; at + 4 <= header.size; at += at == 4 ? 8 : 4)
		genelf__patch_u32(elf, out, start + at,
				  load_u32(header.data + at, elf->swap) - shift);
}

/* A header without entries makes libunwind follow the frame pointer; none would end the stack. */
static void add_unwinding(struct writer *writer)
{
	struct genelf *elf = writer->elf;
	bool has_frames = elf->nr_functions == 1 && elf->eh_frame.size;
	struct buf *out = writer->out;
	struct section *section;
	size_t frames_end;

	buf__align(out, 8);
	if (has_frames) {
		section = begin_section(writer, ".eh_frame", SHT_PROGBITS, 8);
		section->addr = section->offset;
		section->flags = SHF_ALLOC;
		buf__add(out, elf->eh_frame.data, elf->eh_frame.size);
		end_section(writer, section);
	}
	frames_end = out->len;
	section = begin_section(writer, ".eh_frame_hdr", SHT_PROGBITS, 4);
	section->addr = section->offset;
	section->flags = SHF_ALLOC;
	if (has_frames && elf->eh_frame_hdr.size) {
		add_frame_header(elf, out, section->offset - frames_end);
	} else {
		buf__add(out, frame_header_start, sizeof(frame_header_start));
		genelf__u32(elf, out,
			    (has_frames ? section[-1].offset : section->offset) - out->len);
	}
	buf__fill(out, 0, section->offset + FRAME_HEADER_SIZE - out->len);
	end_section(writer, section);
	writer->frame_header = section->offset;
	elf->unwind_end = out->len;
}

static void add_symbol(const struct genelf *elf, struct buf *out, u32 name,
		       const struct genelf_function *function)
{
	genelf__u32(elf, out, name);
	if (!elf->is_64bit) {
		genelf__word(elf, out, function->offset);
		genelf__word(elf, out, function->size);
	}
	buf__putc(out, ELF64_ST_INFO(STB_LOCAL, STT_FUNC));
	buf__putc(out, STV_DEFAULT);
	genelf__u16(elf, out, TEXT_INDEX);
	if (elf->is_64bit) {
		genelf__word(elf, out, function->offset);
		genelf__word(elf, out, function->size);
	}
}

static void add_symbols(struct writer *writer)
{
	const struct genelf *elf = writer->elf;
	struct section *section = begin_section(writer, ".symtab", SHT_SYMTAB, 8);
	struct buf *out = writer->out;
	u32 name = 1;

	section->entry_size = elf->is_64bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	section->link = writer->nr_sections;
	section->info = elf->nr_functions + 1;
	buf__fill(out, 0, section->entry_size);
	for (size_t i = 0; i < elf->nr_functions; i++) {
		add_symbol(elf, out, name, &elf->functions[i]);
		name += strlen(elf->functions[i].name) + 1;
	}
	end_section(writer, section);

	section = begin_section(writer, ".strtab", SHT_STRTAB, 1);
	buf__putc(out, 0);
	for (size_t i = 0; i < elf->nr_functions; i++)
		genelf__string(out, elf->functions[i].name);
	end_section(writer, section);
}

static void add_dwarf(struct writer *writer)
{
	static const struct {
		const char *name;
		void (*write)(const struct genelf *elf, struct buf *out);
	} parts[] = {
		{ ".debug_line", genelf__debug_line },
		{ ".debug_info", genelf__debug_info },
		{ ".debug_abbrev", genelf__debug_abbrev },
		{ ".debug_aranges", genelf__debug_aranges },
	};
	bool has_lines = false;

	for (size_t i = 0; i < writer->elf->nr_functions; i++) {
		const struct genelf_function *function = &writer->elf->functions[i];

		for (size_t j = 0; !has_lines && j < function->nr_lines; j++)
			has_lines = function->lines[j].offset < function->size;
	}
	for (size_t i = 0; has_lines && i < ARRAY_SIZE(parts); i++) {
		struct section *section = begin_section(writer, parts[i].name, SHT_PROGBITS, 1);

		parts[i].write(writer->elf, writer->out);
		end_section(writer, section);
	}
}

/* Tools take the id as it is, so it need only differ where the files do. */
static void add_build_id(struct writer *writer)
{
	struct genelf *elf = writer->elf;
	struct buf *out = writer->out;
	u64 target = elf->align << 18 | elf->machine << 2 | elf->is_64bit << 1 | elf->swap;
	u64 hashes[] = { hash_pair(hash_bytes(out->data, out->len), target),
			 hash_bytes(out->data + 3, out->len - 3),
			 hash_u64(libdeflate_crc32(0, out->data, out->len)) };
	struct section *section = begin_section(writer, ".note.gnu.build-id", SHT_NOTE, 4);

	build_id__set(&elf->build_id, hashes, BUILD_ID_MAX);
	genelf__u32(elf, out, sizeof("GNU"));
	genelf__u32(elf, out, BUILD_ID_MAX);
	genelf__u32(elf, out, NT_GNU_BUILD_ID);
	genelf__string(out, "GNU");
	buf__add(out, elf->build_id.data, BUILD_ID_MAX);
	end_section(writer, section);
}

/* Returns where the table is. */
static u64 add_section_table(struct writer *writer)
{
	struct section *names = begin_section(writer, ".shstrtab", SHT_STRTAB, 1);
	const struct genelf *elf = writer->elf;
	struct buf *out = writer->out;
	u64 start;

	buf__add(out, writer->names.data, writer->names.len);
	end_section(writer, names);
	buf__align(out, 8);
	start = out->len;
	for (const struct section *section = writer->sections; section <= names; section++) {
		genelf__u32(elf, out, section->name);
		genelf__u32(elf, out, section->type);
		genelf__word(elf, out, section->flags);
		genelf__word(elf, out, section->addr);
		genelf__word(elf, out, section->offset);
		genelf__word(elf, out, section->size);
		genelf__u32(elf, out, section->link);
		genelf__u32(elf, out, section->info);
		genelf__word(elf, out, section->align);
		genelf__word(elf, out, section->entry_size);
	}
	return start;
}

static void add_segment(struct writer *writer, u32 type, u32 flags, u64 start, u64 align)
{
	const struct genelf *elf = writer->elf;
	struct buf *out = writer->out;

	genelf__u32(elf, out, type);
	if (elf->is_64bit)
		genelf__u32(elf, out, flags);
	for (int i = 0; i < 3; i++)
		genelf__word(elf, out, start);
	for (int i = 0; i < 2; i++)
		genelf__word(elf, out, elf->unwind_end - start);
	if (!elf->is_64bit)
		genelf__u32(elf, out, flags);
	genelf__word(elf, out, align);
	writer->nr_segments++;
}

/* Not after the ELF header: there is room for one, if the code is to be where perf puts it. */
static void add_segment_table(struct writer *writer)
{
	buf__align(writer->out, 8);
	writer->segment_table = writer->out->len;
	add_segment(writer, PT_LOAD, PF_R | PF_X, writer->sections[TEXT_INDEX].offset,
		    writer->elf->align ?: 8);
	add_segment(writer, PT_GNU_EH_FRAME, PF_R, writer->frame_header, 4);
}

static void add_file_header(const struct writer *writer, u64 section_table, struct buf *out)
{
	const struct section *text = &writer->sections[TEXT_INDEX];
	const struct genelf *elf = writer->elf;
	size_t size = elf->is_64bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);

	buf__puts(out, ELFMAG);
	buf__putc(out, elf->is_64bit ? ELFCLASS64 : ELFCLASS32);
	buf__putc(out, elf->swap != HOST_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB);
	buf__putc(out, EV_CURRENT);
	buf__align(out, EI_NIDENT);
	genelf__u16(elf, out, ET_DYN);
	genelf__u16(elf, out, elf->machine);
	genelf__u32(elf, out, EV_CURRENT);
	genelf__word(elf, out, text->addr);
	genelf__word(elf, out, writer->segment_table);
	genelf__word(elf, out, section_table);
	genelf__u32(elf, out, elf->machine == EM_ARM ? EF_ARM_EABI_VER5 : 0);
	genelf__u16(elf, out, size);
	genelf__u16(elf, out, elf->is_64bit ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
	genelf__u16(elf, out, writer->nr_segments);
	genelf__u16(elf, out, elf->is_64bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
	genelf__u16(elf, out, writer->nr_sections);
	genelf__u16(elf, out, writer->nr_sections - 1);
}

static void writer__begin(struct writer *writer, struct genelf *elf, struct buf *out)
{
	*writer = (struct writer){ .elf = elf, .out = out, .nr_sections = 1 };
	out->len = 0;
	buf__fill(out, 0,
		  elf->is_64bit ? sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr) :
				  sizeof(Elf32_Ehdr) + sizeof(Elf32_Phdr));
	buf__putc(&writer->names, 0);
}

static void writer__finish(struct writer *writer)
{
	struct buf headers = { 0 };

	add_file_header(writer, add_section_table(writer), &headers);
	memcpy(writer->out->data, headers.data, headers.len);
	buf__exit(&headers);
	buf__exit(&writer->names);
}

int genelf__write(struct genelf *elf, struct buf *out)
{
	struct writer writer;
	u64 code = 0;

	for (size_t i = 0; i < elf->nr_functions; i++)
		code += min(elf->functions[i].size, MAX_CODE) + CODE_ALIGN;
	if (code > MAX_CODE)
		return -EFBIG;

	writer__begin(&writer, elf, out);
	buf__reserve(out, code + 4096);
	add_text(&writer);
	add_unwinding(&writer);
	add_symbols(&writer);
	add_dwarf(&writer);
	add_build_id(&writer);
	add_segment_table(&writer);
	writer__finish(&writer);
	return 0;
}

void genelf__write_outline(struct genelf *elf, const struct genelf_section *sections, size_t nr,
			   struct buf *out)
{
	struct writer writer;

	writer__begin(&writer, elf, out);
	for (size_t i = 0; i < min(nr, GENELF_MAX_OUTLINE); i++) {
		struct section *section = begin_section(&writer, sections[i].name, SHT_PROGBITS, 1);

		section->addr = sections[i].addr;
		buf__putc(out, 0);
		end_section(&writer, section);
	}
	writer__finish(&writer);
}
