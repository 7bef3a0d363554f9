// SPDX-License-Identifier: GPL-2.0-only
#include "object/dwarf/dwarf-image.h"

/* Each section holds one byte in place of its data, since libelf gives an empty one no buffer. */
static void write_outline(const struct elf_target *target, const struct dwarf_section *sections,
			  size_t nr, struct buf *out)
{
	struct elf_writer writer;

	elf_writer__init(&writer, target, 0, out);
	for (size_t i = 0; i < nr; i++) {
		if (!sections[i].data.size)
			continue;
		elf_writer__begin_section(&writer, sections[i].name, SHT_PROGBITS, 1)->sh_addr =
			sections[i].addr;
		buf__putc(out, 0);
		elf_writer__end_section(&writer);
	}
	elf_writer__encode(&writer);
	elf_writer__exit(&writer);
}

/* libdw asks for a section's raw data or its translated data, depending on its version. */
static void point_at(Elf_Scn *section, struct span bytes)
{
	Elf_Data *raw = elf_rawdata(section, NULL), *translated = elf_getdata(section, NULL);

	if (!raw || !translated)
		return;
	raw->d_buf = translated->d_buf = (void *)bytes.data;
	raw->d_size = translated->d_size = bytes.size;
}

bool dwarf_image__open(struct dwarf_image *image, const struct elf_target *target,
		       const struct dwarf_section *sections, size_t nr)
{
	size_t index = 1;

	*image = (struct dwarf_image){ 0 };
	write_outline(target, sections, nr, &image->outline);
	image->elf = elf_memory(image->outline.data, image->outline.len);
	if (!image->elf)
		return false;
	for (size_t i = 0; i < nr; i++) {
		if (sections[i].data.size)
			point_at(elf_getscn(image->elf, index++), sections[i].data);
	}
	image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	return true;
}

void dwarf_image__close(struct dwarf_image *image)
{
	dwarf_end(image->dwarf);
	elf_end(image->elf);
	buf__exit(&image->outline);
	*image = (struct dwarf_image){ 0 };
}
