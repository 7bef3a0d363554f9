/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * libdw, loaded when first needed, and shown only the sections that we choose.
 *
 * Given a real file, libdw would inflate every debug section, slowly and only from zlib, and open
 * further files by names from the input. It gets an outline of a file instead, whose sections
 * point at our bytes. One thread at a time may use an image.
 */
#ifndef LIVEPERF_OBJECT_DWARF_LIBDW_H
#define LIVEPERF_OBJECT_DWARF_LIBDW_H

#include <elfutils/libdw.h>

#include "object/dynlib.h"
#include "object/elf/genelf.h"

/* clang-format off */
#define LIBDW_FUNCTIONS(X) \
	X(elf_version) X(elf_memory) X(elf_end) X(elf_getscn) X(elf_getdata) X(elf_rawdata) \
	X(dwarf_begin_elf) X(dwarf_end) X(dwarf_setalt) X(dwarf_next_unit) X(dwarf_offdie) \
	X(dwarf_cu_info) X(dwarf_child) X(dwarf_siblingof) X(dwarf_tag) X(dwarf_ranges) \
	X(dwarf_hasattr) X(dwarf_attr) X(dwarf_attr_integrate) X(dwarf_formstring) \
	X(dwarf_formudata) X(dwarf_getcfi) X(dwarf_getcfi_elf) X(dwarf_cfi_end) \
	X(dwarf_cfi_addrframe) X(dwarf_frame_cfa) X(dwarf_frame_register)
/* clang-format on */

struct libdw {
	LIBDW_FUNCTIONS(DYNLIB_POINTER)
};

bool libdw__load(struct libdw *lib);

/* A zeroed image is closed. */
struct libdw_image {
	struct buf outline;
	Elf *elf;
	Dwarf *dwarf; /* NULL unless there are sections in .debug_ */
};

/* Of @target only the machine, class and byte order count. Empty sections are left out. */
bool libdw_image__open(struct libdw_image *image, const struct libdw *lib, struct genelf target,
		       const struct genelf_section *sections, size_t nr);
void libdw_image__close(struct libdw_image *image, const struct libdw *lib);

#endif
