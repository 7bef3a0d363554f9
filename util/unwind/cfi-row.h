/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A CFI row says how to get from a frame to its caller's at one address. It follows only the stack
 * pointer, the frame pointer and the return address, which is enough for nearly all code. A row is
 * a plain value that owns nothing.
 *
 * Rows stand in for the interpreters of libdw and libunwind, because a row is built once for an
 * address and then costs a few additions. The "libraries" benchmark shows 'report' far more than a
 * fifth faster for it, and tests/unwind.c compares all three on every sample.
 */
#ifndef LIVEPERF_UNWIND_CFI_ROW_H
#define LIVEPERF_UNWIND_CFI_ROW_H

#include "object/dwarf/fde.h"
#include "unwind/expr.h"

enum rule_kind {
	RULE_SAME,
	RULE_UNDEFINED,
	RULE_VALUE,  /* base + offset */
	RULE_MEMORY, /* the word there */
	RULE_TOO_HARD,
};

struct rule {
	u8 kind, base;
	int16_t addend; /* to the word, for the CFA alone */
	s32 offset;
};

enum cfi_row_kind {
	ROW_UNKNOWN, /* not built yet */
	ROW_RULES,
	ROW_TOO_HARD,
	ROW_NO_CFI,
	ROW_NO_FILE,
	ROW_ENTRY,     /* no CFI, but nothing called it */
	ROW_SIGRETURN, /* a signal trampoline that has no CFI */
	ROW_GO,	       /* its size is in ->cfa.offset */
};

struct cfi_row {
	u8 kind;
	bool is_signal : 1; /* the caller was interrupted, and made no call */
	/* An address after it may be one that was planted as a fiber's entry; see return-address.h.
	 */
	bool may_be_planted : 1;
	bool is_inferred : 1; /* ROW_NO_CFI has rules after all, from what the code does */
	/* Without CFI: execution that stopped here has no frame yet, and has pushed this much. */
	bool frameless : 1;
	u8 pushed;
	u8 go_role;
	struct rule cfa, sp, fp, ra;
};

/* Builds the row for @cfi->pc, by running the instructions of @fde up to there. */
void cfi_row__from_fde(struct cfi_row *row, const struct unwind_arch *arch,
		       const struct dso_cfi *cfi, const struct fde *fde);

static inline enum step rule__apply(const struct rule *rule, const struct unwind_state *frame,
				    u64 cfa, unsigned int reg, u64 *value)
{
	if (likely(rule->kind == RULE_MEMORY || rule->kind == RULE_VALUE)) {
		if (rule->base != BASE_CFA && !unwind_state__knows(frame, rule->base))
			return STEP_NEEDS_LIBRARY;
		*value = (rule->base == BASE_CFA ? cfa : frame->regs[rule->base]) + rule->offset;
		if (rule->kind == RULE_VALUE || unwind_state__load(frame, *value, value))
			return STEP_DONE;
		if (!unwind_state__was_popped(frame, *value))
			return STEP_PAST_DUMP;
	}
	if (!unwind_state__knows(frame, reg))
		return STEP_FAILED;
	*value = frame->regs[reg];
	return STEP_DONE;
}

/* Turns @frame into its caller's by a row of ROW_RULES. It changes only if the step is done. */
static inline enum step cfi_row__step(const struct cfi_row *row, struct unwind_state *frame)
{
	const struct unwind_arch *arch = frame->arch;
	u64 cfa = 0, pc = 0, sp = 0, fp = 0;
	enum step step;

	if (row->ra.kind == RULE_UNDEFINED)
		return STEP_OUTERMOST;
	step = rule__apply(&row->cfa, frame, 0, NR_REGS, &cfa);
	if (step != STEP_DONE)
		return step;
	cfa += row->cfa.addend;
	step = rule__apply(&row->ra, frame, cfa, arch->ra, &pc);
	if (step != STEP_DONE)
		return step;
	step = rule__apply(&row->sp, frame, cfa, arch->sp, &sp);
	if (step != STEP_DONE)
		return step;
	step = rule__apply(&row->fp, frame, cfa, arch->fp, &fp);
	if (step == STEP_NEEDS_LIBRARY)
		return step;
	frame->pc = pc;
	frame->known = 0;
	unwind_state__set(frame, arch->sp, sp);
	if (step == STEP_DONE)
		unwind_state__set(frame, arch->fp, fp);
	return STEP_DONE;
}

#endif
