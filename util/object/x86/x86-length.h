/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The length and the fields of an x86-64 instruction, from its encoding alone. It knows the shape
 * of every opcode map, so it also measures instructions that no disassembler here has heard of.
 */
#ifndef LIVEPERF_OBJECT_X86_X86_LENGTH_H
#define LIVEPERF_OBJECT_X86_X86_LENGTH_H

#include "base/types.h"

enum x86_map {
	X86_ONE_BYTE,
	X86_TWO_BYTE,
	X86_OTHER_MAP, /* of which nothing but the length is filled in reliably */
};

/* What stands for the base of an address that is more than a register and a displacement. */
#define X86_INDEXED	16
#define X86_IP_RELATIVE 17

/* Registers have the numbers of the encoding. */
struct x86_fields {
	u8 length;
	u8 map, opcode;
	u8 rex;
	bool is_wide, is_short; /* operands of 64 bits, or of 16 */
	/* From ModRM. */
	bool rm_is_register;
	u8 reg, rm;
	s32 displacement;
	s64 immediate;
};

/* Returns false if @code does not start with a whole instruction. */
bool x86_fields__read(struct x86_fields *fields, struct span code);

/* Returns the length of the first instruction, or 0 if @code does not start with a whole one. */
size_t x86__instruction_length(struct span code);

#endif
