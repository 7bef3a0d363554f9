/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads .debug_cu_index, which says what part of each section of a .dwp package belongs to a unit.
 * It knows GNU's version 2, which goes with DWARF 4, and version 5. libdw reads no packages before
 * its version 0.191. Nothing is kept, so it is safe across threads.
 */
#ifndef LIVEPERF_OBJECT_DWARF_DWP_INDEX_H
#define LIVEPERF_OBJECT_DWARF_DWP_INDEX_H

#include "base/cursor.h"

/* The sections that functions are read from, of those that a package divides among its units. */
enum dwp_section {
	DWP_INFO,
	DWP_ABBREV,
	DWP_STR_OFFSETS,
	DWP_RNGLISTS,
	NR_DWP_SECTIONS,
};

/*
 * Narrows each of @sections to the part that belongs to the unit @id, which may be empty. Returns
 * false, and changes nothing, if @index does not list the unit or is damaged.
 */
bool dwp_index__narrow(struct cursor index, u64 id, struct span sections[NR_DWP_SECTIONS]);

#endif
