// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/elf-writer.h"

#include "object/elf/elf-file.h"

static u8 byte_order(const struct elf_writer *writer)
{
	return writer->target.swap != HOST_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB;
}

static size_t size_of(const struct elf_writer *writer, Elf_Type type)
{
	return (writer->target.is_64bit ? elf64_fsize : elf32_fsize)(type, 1, EV_CURRENT);
}

/* Stores at @to the file's form of one @value, which is a struct of the target's class. */
static void encode(const struct elf_writer *writer, Elf_Type type, const void *value, void *to)
{
	Elf_Data source = { .d_buf = (void *)value,
			    .d_type = type,
			    .d_size = size_of(writer, type),
			    .d_version = EV_CURRENT };
	Elf_Data destination = { .d_buf = to, .d_size = source.d_size, .d_version = EV_CURRENT };

	(writer->target.is_64bit ? elf64_xlatetof : elf32_xlatetof)(&destination, &source,
								    byte_order(writer));
}

/* Appends one of two forms of the same value, by the target's class. */
static void append(struct elf_writer *writer, Elf_Type type, const void *wide, const void *narrow)
{
	size_t size = size_of(writer, type);

	encode(writer, type, writer->target.is_64bit ? wide : narrow,
	       buf__reserve(writer->out, size));
	writer->out->len += size;
}

static void append_word(struct elf_writer *writer, GElf_Word word)
{
	append(writer, ELF_T_WORD, &word, &word);
}

void elf_writer__begin(struct elf_writer *writer, const struct elf_target *target, struct buf *out)
{
	libelf__init();
	*writer = (struct elf_writer){ .target = *target, .out = out };
	writer->header = (GElf_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2,
			     ELFMAG3, [EI_CLASS] = target->is_64bit ? ELFCLASS64 : ELFCLASS32,
			     [EI_DATA] = byte_order(writer), [EI_VERSION] = EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = target->machine,
		.e_version = EV_CURRENT,
		.e_flags = target->machine == EM_ARM ? EF_ARM_EABI_VER5 : 0,
		.e_ehsize = size_of(writer, ELF_T_EHDR),
		.e_phentsize = size_of(writer, ELF_T_PHDR),
		.e_shentsize = size_of(writer, ELF_T_SHDR),
	};
	vec__push(&writer->sections, (GElf_Shdr){ .sh_type = SHT_NULL });
	buf__putc(&writer->names, 0);
	out->len = 0;
	buf__fill(out, 0, writer->header.e_ehsize + writer->header.e_phentsize);
}

GElf_Shdr *elf_writer__begin_section(struct elf_writer *writer, const char *name, u32 type,
				     u64 align)
{
	buf__align(writer->out, align);
	vec__push(&writer->sections,
		  (GElf_Shdr){ .sh_name = writer->names.len,
			       .sh_type = type,
			       .sh_offset = writer->out->len,
			       .sh_addralign = align,
			       .sh_entsize = type == SHT_SYMTAB ? size_of(writer, ELF_T_SYM) : 0 });
	buf__add(&writer->names, name, strlen(name) + 1);
	return vec__last(&writer->sections);
}

void elf_writer__end_section(struct elf_writer *writer)
{
	GElf_Shdr *section = vec__last(&writer->sections);

	section->sh_size = writer->out->len - section->sh_offset;
}

void elf_writer__add_symbol(struct elf_writer *writer, const GElf_Sym *symbol)
{
	Elf32_Sym narrow = {
		.st_name = symbol->st_name,
		.st_value = symbol->st_value,
		.st_size = symbol->st_size,
		.st_info = symbol->st_info,
		.st_other = symbol->st_other,
		.st_shndx = symbol->st_shndx,
	};

	append(writer, ELF_T_SYM, symbol, &narrow);
}

void elf_writer__add_note(struct elf_writer *writer, const char *owner, u32 type,
			  struct span contents)
{
	append_word(writer, strlen(owner) + 1);
	append_word(writer, contents.size);
	append_word(writer, type);
	buf__add(writer->out, owner, strlen(owner) + 1);
	buf__align(writer->out, 4);
	buf__add(writer->out, contents.data, contents.size);
	buf__align(writer->out, 4);
}

void elf_writer__add_segments(struct elf_writer *writer, const GElf_Phdr *segments, size_t nr)
{
	buf__align(writer->out, 8);
	writer->header.e_phoff = writer->out->len;
	writer->header.e_phnum = nr;
	for (const GElf_Phdr *segment = segments; segment < segments + nr; segment++) {
		Elf32_Phdr narrow = {
			.p_type = segment->p_type,
			.p_offset = segment->p_offset,
			.p_vaddr = segment->p_vaddr,
			.p_paddr = segment->p_paddr,
			.p_filesz = segment->p_filesz,
			.p_memsz = segment->p_memsz,
			.p_flags = segment->p_flags,
			.p_align = segment->p_align,
		};

		append(writer, ELF_T_PHDR, segment, &narrow);
	}
}

static void add_section_table(struct elf_writer *writer)
{
	buf__align(writer->out, 8);
	writer->header.e_shoff = writer->out->len;
	writer->header.e_shnum = writer->sections.nr;
	vec__for_each(section, &writer->sections) {
		Elf32_Shdr narrow = {
			.sh_name = section->sh_name,
			.sh_type = section->sh_type,
			.sh_flags = section->sh_flags,
			.sh_addr = section->sh_addr,
			.sh_offset = section->sh_offset,
			.sh_size = section->sh_size,
			.sh_link = section->sh_link,
			.sh_info = section->sh_info,
			.sh_addralign = section->sh_addralign,
			.sh_entsize = section->sh_entsize,
		};

		append(writer, ELF_T_SHDR, section, &narrow);
	}
}

static void store_file_header(const struct elf_writer *writer)
{
	const GElf_Ehdr *header = &writer->header;
	Elf32_Ehdr narrow = {
		.e_type = header->e_type,
		.e_machine = header->e_machine,
		.e_version = header->e_version,
		.e_entry = header->e_entry,
		.e_phoff = header->e_phoff,
		.e_shoff = header->e_shoff,
		.e_flags = header->e_flags,
		.e_ehsize = header->e_ehsize,
		.e_phentsize = header->e_phentsize,
		.e_phnum = header->e_phnum,
		.e_shentsize = header->e_shentsize,
		.e_shnum = header->e_shnum,
		.e_shstrndx = header->e_shstrndx,
	};

	memcpy(narrow.e_ident, header->e_ident, EI_NIDENT);
	encode(writer, ELF_T_EHDR, writer->target.is_64bit ? (const void *)header : &narrow,
	       writer->out->data);
}

void elf_writer__finish(struct elf_writer *writer)
{
	writer->header.e_shstrndx = writer->sections.nr;
	elf_writer__begin_section(writer, ".shstrtab", SHT_STRTAB, 1);
	buf__add(writer->out, writer->names.data, writer->names.len);
	elf_writer__end_section(writer);
	add_section_table(writer);
	store_file_header(writer);
	vec__exit(&writer->sections);
	buf__exit(&writer->names);
}
