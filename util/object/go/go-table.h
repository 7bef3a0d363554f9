/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The table of functions that Go's runtime needs for its own tracebacks, and that stripping
 * therefore leaves: .gopclntab. It reads the three layouts that Go has had since 1.16.
 *
 * The table is found through the runtime's description of the module, which points into it, so it
 * needs no section of its own. Addresses are link-time ones. A zeroed table is empty. It belongs to
 * one thread at a time, and its strings live as long as it does.
 */
#ifndef LIVEPERF_OBJECT_GO_GO_TABLE_H
#define LIVEPERF_OBJECT_GO_GO_TABLE_H

#include "object/go/go-image.h"

/* By the first version that has it. */
enum go_layout {
	GO_NONE,
	GO_1_16, /* has pointers */
	GO_1_18, /* has offsets in their place */
	GO_1_20, /* adds the first line of each function, and shortens inlined calls */
};

struct go_slice {
	u64 addr, nr;
};

struct go_table {
	struct go_image image;
	enum go_layout layout;
	u8 pc_unit; /* the size of the smallest instruction */
	u64 module; /* the address of the runtime's description */
	u64 text;
	struct go_slice names, unit_files, file_names, pc_values, records, index;
	u64 function_data; /* what offsets of data count from; go-lines.c finds that out */
	bool function_data_tried;
};

/* Flags of a function, since Go 1.17. */
#define GO_TOP_FRAME 1
#define GO_WRITES_SP 2

struct go_function {
	u64 start, end;
	const char *name;
	u32 frame_sizes, files, lines; /* for go_table__value() */
	u32 unit;		       /* where the files of its compilation unit start */
	u8 flags;
	u32 inline_indexes; /* for go_table__value(); 0 if nothing was inlined */
	u64 inline_tree;    /* an address in the oldest layout, and an offset since */
};

/* Returns whether @elf, which must outlive @table, has one. */
bool go_table__init(struct go_table *table, const struct elf_file *elf);
void go_table__exit(struct go_table *table);

bool go_table__function_at(const struct go_table *table, u64 index, struct go_function *function);
bool go_table__find(const struct go_table *table, u64 addr, struct go_function *function);

/* Returns what the list of values at the offset @list says of @addr in @function, or -1. */
s32 go_table__value(const struct go_table *table, const struct go_function *function, u32 list,
		    u64 addr);

/* Both return NULL unless a string starts there. */
const char *go_table__name(const struct go_table *table, u32 offset);
const char *go_table__file(const struct go_table *table, const struct go_function *function,
			   u64 addr);

#endif
