/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Shows libdw a set of sections that we choose.
 *
 * Given a real file, libdw would inflate every debug section, including the large ones about
 * variables, and would write to the file's headers in doing so. And the unwinding tables of JIT
 * code are in no ELF file at all. So libdw gets an outline: a file of headers alone, whose sections
 * are then pointed at our bytes. Those must outlive the image, which one thread at a time may use.
 */
#ifndef LIVEPERF_OBJECT_DWARF_DWARF_IMAGE_H
#define LIVEPERF_OBJECT_DWARF_DWARF_IMAGE_H

#include <elfutils/libdw.h>

#include "object/elf/elf-writer.h"

struct dwarf_section {
	const char *name;
	u64 addr;
	struct span data;
};

/* A zeroed image is closed. */
struct dwarf_image {
	struct buf outline;
	Elf *elf;
	Dwarf *dwarf; /* NULL unless there are sections in .debug_ */
};

/* Sections with no data are left out. The image must be closed even if this fails. */
bool dwarf_image__open(struct dwarf_image *image, const struct elf_target *target,
		       const struct dwarf_section *sections, size_t nr);
void dwarf_image__close(struct dwarf_image *image);

/* These two look at the entry alone, and so never make libdw open a .dwo file. */
static inline const char *die__own_string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static inline u64 die__number(Dwarf_Die *die, unsigned int name, u64 otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? otherwise : number;
}

#endif
