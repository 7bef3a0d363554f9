/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The compiled code of one virtual machine that has been read, by its address. A table owns its
 * entries, and those that it gives out live until the next sweep. One thread at a time may use it.
 */
#ifndef LIVEPERF_RUNTIME_VM_KNOWN_CODE_H
#define LIVEPERF_RUNTIME_VM_KNOWN_CODE_H

#include "runtime/vm/vm.h"

/* A runtime's own structure starts with this. */
struct known_code {
	u64 start, end;
	struct sighting seen;
	u64 named;     /* its made-up address, or 0 */
	bool is_whole; /* each of its bytes has such an address, and not just one all of them */
};

struct known_code_slot {
	u64 start;
	struct known_code *code;
};

struct known_code_ops {
	/* Reads the code that has the byte at @address now. Returns NULL if there is none. */
	struct known_code *(*read)(struct vm *vm, u64 address);
	bool (*is_there)(struct known_code *code, struct vm *vm);
	void (*delete)(struct known_code *code);
};

/* Zero it, and set ->ops. */
struct known_codes {
	const struct known_code_ops *ops;
	VEC(struct known_code_slot) slots; /* ascending */
	VEC(struct known_code *) replaced;
};

void known_codes__exit(struct known_codes *codes);
/* Frees what has been replaced, and everything if there is too much. */
void known_codes__sweep(struct known_codes *codes);

/* Returns the code that has the byte at @address, or NULL. */
struct known_code *known_codes__find(const struct known_codes *codes, u64 address);
/* Returns the code that had that byte at the time of the sample, or NULL. It reads what it must. */
struct known_code *known_codes__get(struct known_codes *codes, struct vm *vm, u64 address);

/* Gives @code its addresses. If there is no room for all of @description, it gets one. */
void known_code__name(struct known_code *code, struct vm *vm, const struct jit_code *description);

/* Returns the made-up address for @pc, or 0. */
static inline u64 known_code__address(const struct known_code *code, u64 pc)
{
	return code->is_whole ? code->named + (pc - code->start) : code->named;
}

#endif
