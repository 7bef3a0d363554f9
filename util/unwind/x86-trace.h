/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs a path through x86-64 code on paper. It keeps what each register holds in terms of what the
 * registers held where the path began, and the same for the words that the path has stored.
 *
 * A trace is a plain value that owns nothing, so a branch copies it.
 */
#ifndef LIVEPERF_UNWIND_X86_TRACE_H
#define LIVEPERF_UNWIND_X86_TRACE_H

#include "object/x86/x86-effect.h"

#define X86_MAX_STORES 16

/* Bases above this stand for the stack pointer after each change by an unknown amount. */
#define TRACED_UNKNOWN X86_NO_REG

/*
 * base + offset; with one load, the word that was at that address plus ->addend; and with two, the
 * word that was at that one in turn.
 */
struct traced {
	u8 base, loads;
	s32 offset, addend;
};

struct x86_trace {
	struct traced regs[X86_NR_REGS + 1]; /* the last, for X86_NO_REG, is always unknown */
	struct traced_store {
		struct traced addr, value;
	} stores[X86_MAX_STORES];
	u8 nr_stores, last_base;
};

void x86_trace__init(struct x86_trace *trace);
void x86_trace__apply(struct x86_trace *trace, const struct x86_effect *effect);

static inline struct traced traced__plus(struct traced value, s64 amount)
{
	s32 *last = value.loads ? &value.addend : &value.offset;

	if (__builtin_add_overflow(*last, amount, last) || (value.loads > 1 && amount))
		value.base = TRACED_UNKNOWN;
	return value;
}

/* Returns whether @value is a known distance from what the register @base held at first. */
static inline bool traced__is_near(struct traced value, u8 base)
{
	return value.base == base && !value.loads;
}

/* Returns whether the two are known to be ->offset and ->addend apart. */
static inline bool traced__compares_to(struct traced a, struct traced b)
{
	return a.base != TRACED_UNKNOWN && a.base == b.base && a.loads == b.loads &&
	       (!a.loads || a.offset == b.offset);
}

static inline s64 traced__distance(struct traced from, struct traced to)
{
	return (s64)to.offset + to.addend - from.offset - from.addend;
}

static inline bool traced__equals(struct traced a, struct traced b)
{
	return traced__compares_to(a, b) && !traced__distance(a, b);
}

#endif
