/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The half of a compilation unit that -gsplit-dwarf leaves in a .dwo file or a .dwp package. The
 * program keeps a skeleton of the unit, with its lines and addresses.
 *
 * libdw would open a .dwo file by itself, at one path and past the locator. So it is shown the
 * unit as a file of its own, whose tables of addresses and ranges are the skeleton's part of the
 * program's. One thread at a time may use a unit.
 */
#ifndef LIVEPERF_OBJECT_DWARF_SPLIT_UNIT_H
#define LIVEPERF_OBJECT_DWARF_SPLIT_UNIT_H

#include "object/dwarf/dwarf-image.h"
#include "object/elf/elf-file.h"

/* What the program says about a unit. It points into the program's sections. */
struct skeleton {
	u64 id;
	const char *name, *dir; /* of the .dwo file and of the compilation; ->dir may be NULL */
	u64 base;		/* the address that lists of ranges count from */
	struct span addresses, ranges;
	struct span lists; /* with ->list_table, as in the unit; for one that has none of its own */
	u64 list_table;
	u16 version;
};

struct split_unit {
	struct dwarf_image image;
	Dwarf_Die die; /* its first entry */
	u64 base;
	u16 version;
	u8 offset_size;
	bool swap;
	struct span lists; /* DWARF 5's lists of ranges */
	u64 list_table;	   /* where their offsets are among them */
};

/* Returns false unless @die, the first entry of a unit of @program, is a skeleton. */
bool skeleton__read(struct skeleton *skeleton, Dwarf_Die *die, const struct elf_file *program);

/* Returns NULL unless the .dwo or .dwp @file has the unit. Both files must outlive the result. */
struct split_unit *split_unit__new(const struct skeleton *skeleton, const struct elf_file *file);
void split_unit__delete(struct split_unit *unit);

/* As dwarf_ranges(), for an entry of @unit. */
ptrdiff_t split_unit__ranges(const struct split_unit *unit, Dwarf_Die *die, ptrdiff_t at,
			     Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end);

#endif
