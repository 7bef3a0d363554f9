// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <libdeflate.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/hash.h"
#include "object/elf/genelf-emit.h"

#define MAX_CODE    (UINT64_C(1) << 30)
#define CODE_ALIGN  16
#define TEXT_INDEX  1
#define NR_SEGMENTS 2
/* perf reads this much of .eh_frame_hdr, whatever it holds. */
#define FRAME_HEADER_SIZE 20

static const u8 frame_header_start[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };

/* Begins a section that is loaded, and returns its offset, which is also its address. */
static u64 begin_loaded_section(struct elf_writer *writer, const char *name, u64 flags, u64 align)
{
	GElf_Shdr *section = elf_writer__begin_section(writer, name, SHT_PROGBITS, align);

	section->sh_flags = SHF_ALLOC | flags;
	section->sh_addr = section->sh_offset;
	return section->sh_offset;
}

/* Returns where the code starts. */
static u64 add_text(struct genelf *elf, struct elf_writer *writer)
{
	u64 start = begin_loaded_section(writer, ".text", SHF_EXECINSTR, CODE_ALIGN);
	struct buf *out = writer->out;

	for (size_t i = 0; i < elf->nr_functions; i++) {
		struct genelf_function *function = &elf->functions[i];

		buf__align(out, CODE_ALIGN);
		function->offset = out->len;
		if (function->code)
			buf__add(out, function->code, function->size);
		else
			buf__fill(out, 0, function->size);
		/* No two functions share an address, and .text is never empty. */
		buf__fill(out, 0, !function->size);
	}
	elf_writer__end_section(writer);
	return start;
}

/* Copies the runtime's header, which is @shift bytes further from .eh_frame than it expected. */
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

/*
 * Returns where .eh_frame_hdr starts. There always is one: a header without entries makes libunwind
 * follow the frame pointer, whereas no header at all would end the stack.
 */
static u64 add_unwinding(struct genelf *elf, struct elf_writer *writer)
{
	bool has_frames = elf->nr_functions == 1 && elf->eh_frame.size;
	struct buf *out = writer->out;
	u64 frames, frames_end, header;

	buf__align(out, 8);
	frames = out->len;
	if (has_frames) {
		begin_loaded_section(writer, ".eh_frame", 0, 8);
		buf__add(out, elf->eh_frame.data, elf->eh_frame.size);
		elf_writer__end_section(writer);
	}
	frames_end = out->len;
	header = begin_loaded_section(writer, ".eh_frame_hdr", 0, 4);
	if (has_frames && elf->eh_frame_hdr.size) {
		add_frame_header(elf, out, header - frames_end);
	} else {
		buf__add(out, frame_header_start, sizeof(frame_header_start));
		genelf__u32(elf, out, frames - out->len);
	}
	if (out->len < header + FRAME_HEADER_SIZE)
		buf__fill(out, 0, header + FRAME_HEADER_SIZE - out->len);
	elf_writer__end_section(writer);
	elf->unwind_end = out->len;
	return header;
}

static void add_symbols(const struct genelf *elf, struct elf_writer *writer)
{
	GElf_Shdr *section = elf_writer__begin_section(writer, ".symtab", SHT_SYMTAB, 8);
	u32 name = 1;

	section->sh_link = writer->sections.nr;
	section->sh_info = elf->nr_functions + 1;
	elf_writer__add_symbol(writer, &(GElf_Sym){ .st_shndx = SHN_UNDEF });
	for (size_t i = 0; i < elf->nr_functions; i++) {
		const struct genelf_function *function = &elf->functions[i];
		GElf_Sym symbol = {
			.st_name = name,
			.st_info = GELF_ST_INFO(STB_LOCAL, STT_FUNC),
			.st_shndx = TEXT_INDEX,
			.st_value = function->offset,
			.st_size = function->size,
		};

		elf_writer__add_symbol(writer, &symbol);
		name += strlen(function->name) + 1;
	}
	elf_writer__end_section(writer);

	elf_writer__begin_section(writer, ".strtab", SHT_STRTAB, 1);
	buf__putc(writer->out, 0);
	for (size_t i = 0; i < elf->nr_functions; i++)
		genelf__string(writer->out, elf->functions[i].name);
	elf_writer__end_section(writer);
}

static void add_dwarf(const struct genelf *elf, struct elf_writer *writer)
{
	static const struct {
		const char *name;
		void (*write)(const struct genelf *elf, struct buf *out);
	} parts[] = {
		{ .name = ".debug_line", .write = genelf__debug_line },
		{ .name = ".debug_info", .write = genelf__debug_info },
		{ .name = ".debug_abbrev", .write = genelf__debug_abbrev },
		{ .name = ".debug_aranges", .write = genelf__debug_aranges },
	};
	bool has_lines = false;

	for (size_t i = 0; i < elf->nr_functions; i++) {
		const struct genelf_function *function = &elf->functions[i];

		for (size_t j = 0; !has_lines && j < function->nr_lines; j++)
			has_lines = function->lines[j].offset < function->size;
	}
	for (size_t i = 0; has_lines && i < ARRAY_SIZE(parts); i++) {
		elf_writer__begin_section(writer, parts[i].name, SHT_PROGBITS, 1);
		parts[i].write(elf, writer->out);
		elf_writer__end_section(writer);
	}
}

/* Tools take the id as it is, so it need only differ where the files do. */
static void add_build_id(struct genelf *elf, struct elf_writer *writer)
{
	struct buf *out = writer->out;
	u64 target = elf->align << 18 | elf->machine << 2 | elf->is_64bit << 1 | elf->swap;
	u64 hashes[] = { hash_pair(hash_bytes(out->data, out->len), target),
			 hash_bytes(out->data + 3, out->len - 3),
			 hash_u64(libdeflate_crc32(0, out->data, out->len)) };

	build_id__set(&elf->build_id, hashes, BUILD_ID_MAX);
	elf_writer__begin_section(writer, ".note.gnu.build-id", SHT_NOTE, 4);
	elf_writer__add_note(writer, ELF_NOTE_GNU, NT_GNU_BUILD_ID,
			     (struct span){ elf->build_id.data, BUILD_ID_MAX });
	elf_writer__end_section(writer);
}

static GElf_Phdr segment_from(const struct genelf *elf, u64 start, u32 type, u32 flags, u64 align)
{
	return (GElf_Phdr){
		.p_type = type,
		.p_flags = flags,
		.p_offset = start,
		.p_vaddr = start,
		.p_paddr = start,
		.p_filesz = elf->unwind_end - start,
		.p_memsz = elf->unwind_end - start,
		.p_align = align,
	};
}

int genelf__build(struct genelf *elf, struct elf_writer *writer, struct buf *out)
{
	struct elf_target target = { .machine = elf->machine,
				     .is_64bit = elf->is_64bit,
				     .swap = elf->swap };
	u64 code = 0, text, frame_header;

	for (size_t i = 0; i < elf->nr_functions; i++)
		code += min(elf->functions[i].size, MAX_CODE) + CODE_ALIGN;
	if (code > MAX_CODE)
		return -EFBIG;

	/* A single function starts where perf puts it, which leaves room for only one segment. */
	elf_writer__init(writer, &target, elf->nr_functions == 1 ? 1 : NR_SEGMENTS, out);
	/* perf 7 has libdw move a library elsewhere, and then seeks its lines at the old addresses.
	 */
	if (elf->nr_functions > 1)
		writer->header.e_type = ET_EXEC;
	buf__reserve(out, code + 4096);
	text = add_text(elf, writer);
	frame_header = add_unwinding(elf, writer);
	add_symbols(elf, writer);
	add_dwarf(elf, writer);
	add_build_id(elf, writer);
	vec__push(&writer->segments,
		  segment_from(elf, text, PT_LOAD, PF_R | PF_X, elf->align ?: 8));
	vec__push(&writer->segments, segment_from(elf, frame_header, PT_GNU_EH_FRAME, PF_R, 4));
	writer->header.e_entry = text;
	return 0;
}

int genelf__save(struct elf_writer *writer, const char *path, bool by_libelf, struct error *err)
{
	struct out_file out;
	int ret;

	if (!by_libelf) {
		elf_writer__encode(writer);
		return file__replace_entry(path, 0644, buf__span(writer->out), err);
	}
	ret = out_file__open_entry(&out, path, 0644, err);
	if (ret)
		return ret;
	ret = elf_writer__write(writer, out.fd);
	if (ret)
		return out_file__fail(&out, ret, err);
	return out_file__commit(&out, err);
}
