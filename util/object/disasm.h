/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One instruction at a time as text, through Capstone, which is loaded when first needed. A
 * disassembler belongs to one thread.
 */
#ifndef LIVEPERF_OBJECT_DISASM_H
#define LIVEPERF_OBJECT_DISASM_H

#include "base/error.h"

#define MAX_INSTRUCTION_SIZE 16

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_CALL,
	INSTRUCTION_JUMP,
	INSTRUCTION_RETURN,
	INSTRUCTION_UNKNOWN, /* shown as its bytes */
};

/* Its strings last until the next is decoded. */
struct instruction {
	enum instruction_kind kind;
	u32 size;
	const char *mnemonic, *operands;
	u64 target;    /* of a direct call or jump; otherwise 0 */
	u64 reference; /* the address of an operand that is relative to the instruction; or 0 */
};

struct disassembler;

/* Makes a disassembler for @machine, which is an EM_* number. */
int disassembler__new(u16 machine, bool intel_syntax, struct disassembler **result,
		      struct error *err);
void disassembler__delete(struct disassembler *self);

/* Switches to a 32-bit program's EM_*, or for 0 back to the machine that it was made for. */
void disassembler__choose(struct disassembler *self, u16 machine);
/* Decodes the first instruction in @code, which is not empty. It always takes at least a byte. */
void disassembler__decode(struct disassembler *self, struct span code, u64 address,
			  struct instruction *instruction);
/* Returns the size that it would be decoded with, in a fraction of the time. */
u32 disassembler__measure(struct disassembler *self, struct span code);

#endif
