// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/elf-file.h"

#include <limits.h>
#include <pthread.h>

#include "base/str.h"
#include "object/elf/elf-contents.h"

/* Real files have up to three. libelf's cost grows with the square of their number. */
#define MAX_NOTE_SEGMENTS 16

static void set_version(void)
{
	elf_version(EV_CURRENT);
}

void libelf__init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, set_version);
}

static struct span slice(struct span bytes, u64 offset, u64 size)
{
	if (offset > bytes.size || size > bytes.size - offset)
		return (struct span){ 0 };
	return (struct span){ bytes.data + offset, size };
}

/* Returns false only if bytes that the file had cannot be read. */
static bool fetch_range(const struct elf_file *elf, u64 offset, u64 size)
{
	struct span part = slice(elf->bytes, offset, size);

	return elf_file__fetch(elf, part).size == part.size;
}

/* libelf reads the tables of segments and sections in place, from the moment that it is opened. */
static bool fetch_tables(const struct elf_file *elf)
{
	Elf *handle = elf_memory((char *)elf->bytes.data, elf->bytes.size);
	size_t nr_segments = 0, nr_sections = 0;
	GElf_Ehdr header;
	bool fetched = gelf_getehdr(handle, &header);

	if (fetched) {
		elf_getphdrnum(handle, &nr_segments);
		elf_getshdrnum(handle, &nr_sections);
		fetched = fetch_range(elf, header.e_phoff,
				      gelf_fsize(handle, ELF_T_PHDR, nr_segments, EV_CURRENT)) &&
			  fetch_range(elf, header.e_shoff,
				      gelf_fsize(handle, ELF_T_SHDR, nr_sections ?: 1, EV_CURRENT));
	}
	elf_end(handle);
	return fetched;
}

static bool fetch_headers(const struct elf_file *elf)
{
	if (!fetch_range(elf, 0, min(elf->bytes.size, sizeof(Elf64_Ehdr))))
		return false;
	/* Counts that do not fit the file's header are in the first section's. */
	for (int pass = 0; pass < 2; pass++) {
		if (!fetch_tables(elf))
			return false;
	}
	return true;
}

static void read_segments(struct elf_file *elf)
{
	GElf_Phdr header;
	size_t nr;

	if (elf_getphdrnum(elf->handle, &nr))
		return;
	for (size_t i = 0; i < min(nr, INT_MAX) && gelf_getphdr(elf->handle, i, &header); i++)
		vec__push(&elf->segments, (struct elf_segment){ .type = header.p_type,
								.flags = header.p_flags,
								.offset = header.p_offset,
								.addr = header.p_vaddr,
								.file_size = header.p_filesz,
								.memory_size = header.p_memsz,
								.align = header.p_align });
}

static bool read_section(const struct elf_file *elf, size_t index, size_t names,
			 struct elf_section *section)
{
	Elf_Scn *handle = elf_getscn(elf->handle, index);
	GElf_Shdr header;

	if (!gelf_getshdr(handle, &header))
		return false;
	*section = (struct elf_section){
		.handle = handle,
		.name = elf_strptr(elf->handle, names, header.sh_name) ?: "",
		.type = header.sh_type,
		.link = header.sh_link,
		.info = header.sh_info,
		.flags = header.sh_flags,
		.addr = header.sh_addr,
		.offset = header.sh_offset,
		.size = header.sh_size,
		.align = header.sh_addralign,
		.entry_size = header.sh_entsize,
	};
	if (section->type != SHT_NOBITS && section->type != SHT_NULL)
		section->raw = slice(elf->bytes, section->offset, section->size);
	return true;
}

/* libelf would scan an unterminated table, or inflate a damaged one, again for every string. */
static bool has_strings(const struct elf_file *elf, size_t index)
{
	Elf_Scn *section = elf_getscn(elf->handle, index);
	GElf_Chdr compression;
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || !fetch_range(elf, header.sh_offset, header.sh_size))
		return false;
	if (header.sh_flags & SHF_COMPRESSED && gelf_getchdr(section, &compression))
		header.sh_size = compression.ch_size;
	return header.sh_size && elf_strptr(elf->handle, index, header.sh_size - 1);
}

static void read_sections(struct elf_file *elf)
{
	size_t nr, names, room = elf->bytes.size;
	struct elf_section section;

	if (elf_getshdrnum(elf->handle, &nr))
		return;
	if (elf_getshdrstrndx(elf->handle, &names) || !has_strings(elf, names))
		names = SHN_UNDEF;
	for (size_t i = 0; i < nr && read_section(elf, i, names, &section); i++) {
		/*
		 * libelf copies a table that is misaligned or in the other byte order. So that
		 * overlapping ones cannot exhaust memory, together they may be as large as the
		 * file.
		 */
		if (elf_section__is_table(&section) && section.raw.size > room)
			section.raw = (struct span){ 0 };
		else if (elf_section__is_table(&section))
			room -= section.raw.size;
		vec__push(&elf->sections, section);
	}
}

static bool find_build_id_in(Elf_Data *notes, struct build_id *id)
{
	size_t next = 0, name, contents;
	GElf_Nhdr note;

	while (notes && (next = gelf_getnote(notes, next, &note, &name, &contents))) {
		const char *bytes = notes->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
			build_id__set(id, bytes + contents, note.n_descsz);
			return true;
		}
	}
	return false;
}

static void find_build_id(struct elf_file *elf)
{
	size_t tries = 0;

	vec__for_each(section, &elf->sections) {
		if (section->type == SHT_NOTE &&
		    find_build_id_in(elf_file__table(elf, section), &elf->build_id))
			return;
	}
	vec__for_each(segment, &elf->segments) {
		Elf_Data *notes;

		if (segment->type != PT_NOTE ||
		    !elf_file__fetch(elf, slice(elf->bytes, segment->offset, segment->file_size))
			     .size)
			continue;
		notes = elf_getdata_rawchunk(elf->handle, segment->offset, segment->file_size,
					     ELF_T_NHDR);
		if (find_build_id_in(notes, &elf->build_id) || ++tries == MAX_NOTE_SEGMENTS)
			return;
	}
}

static bool lacks_code(const struct elf_file *elf)
{
	bool had_code = false;

	vec__for_each(section, &elf->sections) {
		if (!(section->flags & SHF_EXECINSTR))
			continue;
		if (section->type != SHT_NOBITS && section->size)
			return false;
		had_code |= section->type == SHT_NOBITS;
	}
	return had_code;
}

/*
 * objcopy rewrites the offsets of a debug file's segments. But every linker puts a segment at the
 * first free offset that agrees with its address, so they follow from the addresses. That ends at
 * the first writable segment, of which an unknown part was not in the file.
 */
static void restore_offsets(struct elf_file *elf)
{
	bool is_known = true;
	u64 end = 0;

	vec__for_each(segment, &elf->segments) {
		/* eu-strip keeps them. */
		if (segment->type == PT_LOAD && segment->flags & PF_X &&
		    segment->file_size == segment->memory_size)
			return;
	}
	vec__for_each(segment, &elf->segments) {
		if (segment->type != PT_LOAD)
			continue;
		segment->offset = end + (segment->addr - end) % (segment->align ?: 1);
		segment->file_size = is_known ? segment->memory_size : 0;
		end = segment->offset + segment->file_size;
		is_known &= !(segment->flags & PF_W);
	}
}

int elf_file__init_part(struct elf_file *elf, struct span bytes, struct file_copy *source)
{
	GElf_Ehdr header;

	libelf__init();
	*elf = (struct elf_file){ .bytes = bytes, .source = source };
	if (!source || fetch_headers(elf))
		elf->handle = elf_memory((char *)bytes.data, bytes.size);
	if (!gelf_getehdr(elf->handle, &header)) {
		elf_file__exit(elf);
		return -ENOEXEC;
	}
	elf->is_64bit = header.e_ident[EI_CLASS] == ELFCLASS64;
	elf->swap = (header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_BIG_ENDIAN;
	elf->type = header.e_type;
	elf->machine = header.e_machine;
	read_segments(elf);
	read_sections(elf);
	elf->lost_sections = header.e_shoff && !elf->sections.nr;
	find_build_id(elf);
	elf->lacks_code = lacks_code(elf);
	if (elf->lacks_code)
		restore_offsets(elf);
	return 0;
}

int elf_file__init(struct elf_file *elf, struct span bytes)
{
	return elf_file__init_part(elf, bytes, NULL);
}

int elf_file__init_from(struct elf_file *elf, struct file_copy *source)
{
	return elf_file__init_part(elf, source->bytes, source);
}

void elf_file__exit(struct elf_file *elf)
{
	vec__for_each(section, &elf->sections)
		elf_section__drop_copy(section);
	vec__exit(&elf->sections);
	vec__exit(&elf->segments);
	elf_end(elf->handle);
	*elf = (struct elf_file){ 0 };
}

bool elf__read_build_id(struct span bytes, struct build_id *id)
{
	struct elf_file elf;
	bool is_elf = !elf_file__init(&elf, bytes);

	*id = elf.build_id;
	elf_file__exit(&elf);
	return is_elf;
}

struct elf_section *elf_file__section(const struct elf_file *elf, const char *name)
{
	vec__for_each(section, &elf->sections) {
		if (section->raw.size &&
		    (!strcmp(section->name, name) || (str__starts(section->name, ".zdebug_") &&
						      !strcmp(section->name + 2, name + 1))))
			return section;
	}
	return NULL;
}

struct elf_section *elf_file__section_of_type(const struct elf_file *elf, u32 type)
{
	vec__for_each(section, &elf->sections) {
		if (section->raw.size && section->type == type)
			return section;
	}
	return NULL;
}

struct elf_section *elf_file__section_at(const struct elf_file *elf, u64 index)
{
	if (index >= elf->sections.nr || !elf->sections.items[index].raw.size)
		return NULL;
	return &elf->sections.items[index];
}

bool elf_file__address_of(const struct elf_file *elf, u64 offset, u64 *addr)
{
	vec__for_each(segment, &elf->segments) {
		if (segment->type == PT_LOAD && offset - segment->offset < segment->file_size) {
			*addr = segment->addr + (offset - segment->offset);
			return true;
		}
	}
	/* What perf inject wrote before 2022 has no segments. */
	vec__for_each(section, &elf->sections) {
		if (section->flags & SHF_EXECINSTR &&
		    offset - section->offset < section->raw.size) {
			*addr = section->addr + (offset - section->offset);
			return true;
		}
	}
	return false;
}

struct span elf_file__bytes_at(const struct elf_file *elf, u64 addr, size_t limit)
{
	vec__for_each(segment, &elf->segments) {
		u64 skip = addr - segment->addr;
		struct span rest;

		if (segment->type != PT_LOAD || skip >= segment->file_size || elf->lacks_code)
			continue;
		rest = slice(elf->bytes, segment->offset + skip, segment->file_size - skip);
		return elf_file__fetch(elf, (struct span){ rest.data, min(rest.size, limit) });
	}
	return (struct span){ 0 };
}
