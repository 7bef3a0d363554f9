/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the entry (FDE) of .eh_frame or .debug_frame that covers an address. libdw does not hand
 * out the instructions of the entry that it finds, and both cfi-row.h and libunwind need them.
 */
#ifndef LIVEPERF_OBJECT_DWARF_FDE_H
#define LIVEPERF_OBJECT_DWARF_FDE_H

#include "base/hash.h"
#include "base/vec.h"
#include "object/dso/dso.h"

/* An entry together with its CIE. It points into the section. */
struct fde {
	u64 start, size;
	u64 code_align, ra_column;
	s64 data_align;
	struct span initial, instructions;
	bool is_signal, in_debug_frame;
};

/* Indexes of the sections that come without one. Zeroed it is empty; it belongs to one thread. */
struct fde_finder {
	struct u64map by_section;
	VEC(struct fde_index) indexes;
};

void fde_finder__exit(struct fde_finder *finder);
/* Returns roughly how many bytes it has allocated. */
size_t fde_finder__weight(const struct fde_finder *finder);

/* Finds the entry that covers @cfi->pc. */
bool fde_finder__find(struct fde_finder *finder, const struct dso_cfi *cfi, struct fde *fde);

#endif
