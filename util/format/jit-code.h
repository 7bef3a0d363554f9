/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A function on its way into a jitdump of our own, with what is inlined where. It borrows its
 * strings and its bytes. A zeroed one is empty. One thread at a time may use it.
 */
#ifndef LIVEPERF_FORMAT_JIT_CODE_H
#define LIVEPERF_FORMAT_JIT_CODE_H

#include "format/jitdump.h"

/* A function without machine code has this many bytes for each place in it. */
#define JIT_PLACE_SIZE 2

/* The table of format/jitdump-inlines.h. */
struct jit_table {
	VEC(struct jit_frame) functions;
	struct u64map by_pointers;
	u32_vec ranges;
	size_t last; /* where the last range starts in those */
};

struct jit_code {
	const char *name;
	u32 size;
	struct span bytes; /* empty if it has no machine code */
	struct jit_table table;
	/* Where a source map has made the table: the same before that. It starts with ->name's. */
	struct jit_table generated;
};

void jit_code__exit(struct jit_code *code);

/* Returns the number of a function, which it adds if the two pointers are new. */
u32 jit_table__function(struct jit_table *table, const char *name, const char *file);
/* The code from the last range up to @end has these frames, innermost first. */
void jit_table__add_range(struct jit_table *table, u32 end, const struct jit_frame *frames,
			  size_t depth);

/* Returns a hash of all that it says. */
u64 jit_code__hash(const struct jit_code *code);
/* Appends its records, in our byte order. */
void jit_code__encode(const struct jit_code *code, const struct jit_load *load, u64 index,
		      struct buf *out);

/* The address of a place is that of its last byte, which is right as a return address too. */
static inline u64 jit_place__address(u64 start, size_t place)
{
	return start ? start + (place + 1) * JIT_PLACE_SIZE - 1 : 0;
}

#endif
