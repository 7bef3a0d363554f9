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

/* Stores at @offset the file's form of a value, which is given as the struct of each class. */
static void store(const struct elf_writer *writer, size_t offset, Elf_Type type, const void *wide,
		  const void *narrow)
{
	Elf_Data source = { .d_buf = (void *)(writer->target.is_64bit ? wide : narrow),
			    .d_type = type,
			    .d_size = size_of(writer, type),
			    .d_version = EV_CURRENT };
	Elf_Data destination = { .d_buf = writer->out->data + offset,
				 .d_size = source.d_size,
				 .d_version = EV_CURRENT };

	(writer->target.is_64bit ? elf64_xlatetof : elf32_xlatetof)(&destination, &source,
								    byte_order(writer));
}

static void append(struct elf_writer *writer, Elf_Type type, const void *wide, const void *narrow)
{
	size_t size = size_of(writer, type);

	buf__reserve(writer->out, size);
	store(writer, writer->out->len, type, wide, narrow);
	writer->out->len += size;
}

static void append_word(struct elf_writer *writer, GElf_Word word)
{
	append(writer, ELF_T_WORD, &word, &word);
}

void elf_writer__init(struct elf_writer *writer, const struct elf_target *target,
		      size_t segment_room, struct buf *out)
{
	libelf__init();
	*writer =
		(struct elf_writer){ .target = *target, .out = out, .segment_room = segment_room };
	writer->header = (GElf_Ehdr){
		.e_ident = ELFMAG,
		.e_type = ET_DYN,
		.e_machine = target->machine,
		.e_version = EV_CURRENT,
		.e_flags = target->machine == EM_ARM ? EF_ARM_EABI_VER5 : 0,
		.e_ehsize = size_of(writer, ELF_T_EHDR),
		.e_phentsize = size_of(writer, ELF_T_PHDR),
		.e_shentsize = size_of(writer, ELF_T_SHDR),
	};
	writer->header.e_ident[EI_CLASS] = target->is_64bit ? ELFCLASS64 : ELFCLASS32;
	writer->header.e_ident[EI_DATA] = byte_order(writer);
	writer->header.e_ident[EI_VERSION] = EV_CURRENT;
	vec__push(&writer->sections, (GElf_Shdr){ .sh_type = SHT_NULL });
	buf__putc(&writer->names, 0);
	out->len = 0;
	buf__fill(out, 0, writer->header.e_ehsize + segment_room * writer->header.e_phentsize);
}

void elf_writer__exit(struct elf_writer *writer)
{
	vec__exit(&writer->sections);
	vec__exit(&writer->segments);
	buf__exit(&writer->names);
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

/* Adds the names of the sections and decides where the two tables go. Returns the file's size. */
static size_t lay_out(struct elf_writer *writer)
{
	GElf_Ehdr *header = &writer->header;
	size_t end;

	header->e_shstrndx = writer->sections.nr;
	elf_writer__begin_section(writer, ".shstrtab", SHT_STRTAB, 1);
	buf__add(writer->out, writer->names.data, writer->names.len);
	elf_writer__end_section(writer);

	header->e_shnum = writer->sections.nr;
	header->e_shoff = round_up(writer->out->len, 8);
	end = header->e_shoff + header->e_shnum * header->e_shentsize;
	header->e_phnum = writer->segments.nr;
	if (header->e_phnum <= writer->segment_room) {
		header->e_phoff = header->e_phnum ? header->e_ehsize : 0;
		return end;
	}
	header->e_phoff = end;
	return end + header->e_phnum * header->e_phentsize;
}

static bool give_section(const struct elf_writer *writer, Elf *elf, GElf_Shdr *header)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	if (!data)
		return false;
	data->d_buf = writer->out->data + header->sh_offset;
	data->d_size = header->sh_size;
	data->d_align = header->sh_addralign;
	return gelf_update_shdr(section, header);
}

static bool give_all(struct elf_writer *writer, Elf *elf)
{
	if (!gelf_newehdr(elf, writer->header.e_ident[EI_CLASS]))
		return false;
	if (writer->segments.nr && !gelf_newphdr(elf, writer->segments.nr))
		return false;
	for (size_t i = 0; i < writer->segments.nr; i++) {
		if (!gelf_update_phdr(elf, i, &writer->segments.items[i]))
			return false;
	}
	/* libelf makes the null section itself. */
	for (size_t i = 1; i < writer->sections.nr; i++) {
		if (!give_section(writer, elf, &writer->sections.items[i]))
			return false;
	}
	return gelf_update_ehdr(elf, &writer->header);
}

int elf_writer__write(struct elf_writer *writer, int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
	int ret = 0;

	lay_out(writer);
	elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT);
	/* libelf's own code does not tell why a write failed, but it leaves errno alone. */
	errno = 0;
	if (!give_all(writer, elf) || elf_update(elf, ELF_C_WRITE) < 0)
		ret = errno ? -errno : -EINVAL;
	elf_end(elf);
	return ret;
}

static void store_segment(const struct elf_writer *writer, size_t index)
{
	const GElf_Phdr *segment = &writer->segments.items[index];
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

	store(writer, writer->header.e_phoff + index * writer->header.e_phentsize, ELF_T_PHDR,
	      segment, &narrow);
}

static void store_section(const struct elf_writer *writer, size_t index)
{
	const GElf_Shdr *section = &writer->sections.items[index];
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

	store(writer, writer->header.e_shoff + index * writer->header.e_shentsize, ELF_T_SHDR,
	      section, &narrow);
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
	store(writer, 0, ELF_T_EHDR, header, &narrow);
}

void elf_writer__encode(struct elf_writer *writer)
{
	size_t size = lay_out(writer);

	buf__fill(writer->out, 0, size - writer->out->len);
	store_file_header(writer);
	for (size_t i = 0; i < writer->segments.nr; i++)
		store_segment(writer, i);
	for (size_t i = 0; i < writer->sections.nr; i++)
		store_section(writer, i);
}
