/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The DWARF expressions that CFI uses, without branches. Given a frame it computes a number. Given
 * none it computes a formula of one register, which can be kept and applied to any frame.
 */
#ifndef LIVEPERF_UNWIND_EXPR_H
#define LIVEPERF_UNWIND_EXPR_H

#include "unwind/state.h"

/* Besides real registers, a formula can start from these. */
#define BASE_NONE 0xff
#define BASE_CFA  0xfe

/* base + offset, or if ->loads the word at that address plus ->addend. */
struct formula {
	u8 base;
	bool loads;
	u64 offset, addend;
};

struct expr {
	const struct unwind_arch *arch;
	const struct unwind_state *frame; /* may be NULL */
	u64 pc;
	enum step status; /* STEP_DONE while all is well */
	size_t depth;
	struct formula stack[16];
};

void expr__push(struct expr *expr, struct formula value);
/* Applies one operation with its operands, as libdw decodes them. */
void expr__apply(struct expr *expr, u8 opcode, u64 first, u64 second);
/* Applies all the operations in @code. */
void expr__run(struct expr *expr, struct cursor code);
struct formula expr__pop(struct expr *expr);

#endif
