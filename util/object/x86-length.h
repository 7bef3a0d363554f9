/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The length of an x86-64 instruction, from its encoding alone. It knows the shape of every opcode
 * map, so it also measures instructions that no disassembler here has heard of.
 */
#ifndef LIVEPERF_OBJECT_X86_LENGTH_H
#define LIVEPERF_OBJECT_X86_LENGTH_H

#include "base/types.h"

/* Returns the length of the first instruction, or 0 if @code does not start with a whole one. */
size_t x86__instruction_length(struct span code);

#endif
