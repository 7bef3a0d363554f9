/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the bounds of x86-64 functions that have neither a symbol nor an FDE, as the static ones of
 * musl do, by reading through the code. A function starts where a call goes, and where nothing
 * before leads to.
 *
 * The code is read a chunk at a time, so the answer depends on the address alone. A zeroed sweep is
 * ready. It belongs to one thread at a time.
 */
#ifndef LIVEPERF_OBJECT_X86_X86_SWEEP_H
#define LIVEPERF_OBJECT_X86_X86_SWEEP_H

#include "base/range-set.h"
#include "object/elf/elf-file.h"

struct swept_chunk {
	u64 addr, size;
	VEC(struct range) functions; /* in order */
};

struct x86_sweep {
	VEC(struct swept_chunk) chunks;
};

void x86_sweep__exit(struct x86_sweep *sweep);
size_t x86_sweep__weight(const struct x86_sweep *sweep);

/* Finds the function at a link-time address of @elf, which is the same on every call. */
bool x86_sweep__find(struct x86_sweep *sweep, const struct elf_file *elf, u64 addr,
		     struct range *function);

#endif
