// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/x86-trace.h"

#define WORD 8

/* rax, rcx, rdx, rsi, rdi and r8 to r11 */
#define CHANGED_BY_CALLS 0x0fc7

static const struct traced unknown = { .base = TRACED_UNKNOWN };

void x86_trace__init(struct x86_trace *trace)
{
	*trace = (struct x86_trace){ .last_base = TRACED_UNKNOWN };
	for (size_t reg = 0; reg < ARRAY_SIZE(trace->regs); reg++)
		trace->regs[reg].base = reg;
}

static void x86_trace__set(struct x86_trace *trace, u8 reg, struct traced value)
{
	/* What is stored on a stack that was aligned or enlarged can still be found again. */
	if (reg == X86_SP && value.base == TRACED_UNKNOWN && trace->last_base < UINT8_MAX)
		value = (struct traced){ .base = ++trace->last_base };
	if (reg != X86_NO_REG)
		trace->regs[reg] = value;
}

static struct traced_store *x86_trace__find_store(struct x86_trace *trace, struct traced addr)
{
	for (size_t i = 0; i < trace->nr_stores; i++) {
		if (traced__equals(trace->stores[i].addr, addr))
			return &trace->stores[i];
	}
	return NULL;
}

/* Of the values that no earlier store has, only the caller's rbp and addresses on the stack matter.
 */
static void x86_trace__store(struct x86_trace *trace, struct traced addr, struct traced value)
{
	struct traced_store *store = x86_trace__find_store(trace, addr);

	if (!store && addr.base != TRACED_UNKNOWN && trace->nr_stores < X86_MAX_STORES &&
	    (traced__is_near(value, X86_SP) || traced__is_near(value, X86_BP) ||
	     trace->nr_stores < X86_MAX_STORES / 2))
		store = &trace->stores[trace->nr_stores++];
	if (store)
		*store = (struct traced_store){ addr, value };
}

static struct traced x86_trace__load(struct x86_trace *trace, struct traced addr)
{
	const struct traced_store *store = x86_trace__find_store(trace, addr);

	if (store)
		return store->value;
	if (addr.loads > 1 || addr.base >= TRACED_UNKNOWN ||
	    (traced__is_near(addr, X86_SP) && addr.offset < 0))
		return unknown;
	addr.loads++;
	return addr;
}

static void x86_trace__pop(struct x86_trace *trace, u8 reg)
{
	struct traced value = x86_trace__load(trace, trace->regs[X86_SP]);

	x86_trace__set(trace, X86_SP, traced__plus(trace->regs[X86_SP], WORD));
	x86_trace__set(trace, reg, value);
}

void x86_trace__apply(struct x86_trace *trace, const struct x86_effect *effect)
{
	struct traced from = trace->regs[effect->from], to = trace->regs[effect->to];

	switch (effect->action) {
	case X86_SET:
	case X86_TAKE_ADDRESS:
		x86_trace__set(trace, effect->to, traced__plus(from, effect->amount));
		break;
	case X86_LOAD:
		x86_trace__set(trace, effect->to,
			       x86_trace__load(trace, traced__plus(from, effect->amount)));
		break;
	case X86_STORE:
		x86_trace__store(trace, traced__plus(to, effect->amount), from);
		break;
	case X86_SWAP:
		x86_trace__set(trace, effect->to, from);
		x86_trace__set(trace, effect->from, to);
		break;
	case X86_PUSH:
		x86_trace__set(trace, X86_SP, traced__plus(trace->regs[X86_SP], -WORD));
		x86_trace__store(trace, trace->regs[X86_SP], from);
		break;
	case X86_POP:
		x86_trace__pop(trace, effect->to);
		break;
	case X86_LEAVE:
		x86_trace__set(trace, X86_SP, trace->regs[X86_BP]);
		x86_trace__pop(trace, X86_BP);
		break;
	case X86_CALL:
		for (u32 regs = CHANGED_BY_CALLS; regs; regs &= regs - 1)
			trace->regs[__builtin_ctz(regs)] = unknown;
		break;
	default:
		break;
	}
}
