/* SPDX-License-Identifier: GPL-2.0-only */
/* The registers of the frame being unwound, and the stack that they point into. */
#ifndef LIVEPERF_UNWIND_STATE_H
#define LIVEPERF_UNWIND_STATE_H

#include "base/cursor.h"

/* By DWARF number; AArch64 has the most that matter. */
#define NR_REGS 32

/* Further from the stack pointer than this, a frame pointer is taken to be something else. */
#define MAX_STACK_SIZE (8 << 20)

struct unwind_arch {
	u16 machine;
	u8 word_size;
	u8 sp, fp;
	u8 ra;	     /* the column of the return address */
	bool has_lr; /* which is a register too */
	u8 nr_regs;
	u8 perf_ip;	       /* perf's number for the instruction pointer */
	u8 perf_regs[NR_REGS]; /* and for each register */
};

/* Returns the description of a machine, or NULL if we cannot unwind its stacks. */
const struct unwind_arch *unwind_arch__find(u16 machine, bool is_32bit);

struct unwind_state {
	const struct unwind_arch *arch;
	struct span stack;
	u64 stack_start;
	bool swap;
	u64 pc;
	u64 known; /* a bit for each of ->regs */
	u64 regs[NR_REGS];
};

/* What came of trying to turn a frame into its caller's. */
enum step {
	STEP_DONE,
	STEP_OUTERMOST,
	STEP_PAST_DUMP,
	STEP_OTHER_STACK,
	STEP_FAILED,
	STEP_NEEDS_LIBRARY,
	STEP_NOT_GUIDED,
};

static inline bool unwind_state__knows(const struct unwind_state *frame, u64 reg)
{
	return reg < NR_REGS && frame->known & BIT(reg);
}

static inline void unwind_state__set(struct unwind_state *frame, unsigned int reg, u64 value)
{
	frame->regs[reg] = value;
	frame->known |= BIT(reg);
}

static inline bool unwind_state__load(const struct unwind_state *frame, u64 addr, u64 *value)
{
	u64 offset = addr - frame->stack_start;

	if (offset >= frame->stack.size || frame->stack.size - offset < frame->arch->word_size)
		return false;
	if (likely(frame->arch->word_size == 8))
		*value = load_u64(frame->stack.data + offset, frame->swap);
	else
		*value = load_u32(frame->stack.data + offset, frame->swap);
	return true;
}

/*
 * Compilers leave a register's rule in place after the epilogue has popped it. Its slot is then
 * below the stack pointer, and the register itself has the value.
 */
static inline bool unwind_state__was_popped(const struct unwind_state *frame, u64 slot)
{
	return slot < frame->stack_start;
}

#endif
