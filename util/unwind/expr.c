// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/expr.h"

#include <dwarf.h>

static void expr__fail(struct expr *expr, enum step status)
{
	if (expr->status == STEP_DONE)
		expr->status = status;
}

static struct formula constant(u64 value)
{
	return (struct formula){ .base = BASE_NONE, .offset = value };
}

static bool is_constant(struct formula value)
{
	return value.base == BASE_NONE && !value.loads;
}

void expr__push(struct expr *expr, struct formula value)
{
	if (expr->depth == ARRAY_SIZE(expr->stack))
		expr__fail(expr, STEP_FAILED);
	else
		expr->stack[expr->depth++] = value;
}

struct formula expr__pop(struct expr *expr)
{
	if (expr->depth)
		return expr->stack[--expr->depth];
	expr__fail(expr, STEP_FAILED);
	return constant(0);
}

static void push_register(struct expr *expr, u64 reg, u64 offset)
{
	if (reg == expr->arch->ra && !expr->arch->has_lr)
		expr__push(expr, constant(expr->pc + offset));
	else if (!expr->frame && reg < NR_REGS)
		expr__push(expr, (struct formula){ .base = reg, .offset = offset });
	else if (expr->frame && unwind_state__knows(expr->frame, reg))
		expr__push(expr, constant(expr->frame->regs[reg] + offset));
	else
		expr__fail(expr, STEP_FAILED);
}

static void dereference(struct expr *expr)
{
	struct formula value = expr__pop(expr);

	if (value.loads)
		expr__fail(expr, STEP_FAILED);
	else if (!expr->frame)
		value.loads = true;
	else if (!unwind_state__load(expr->frame, value.offset, &value.offset))
		expr__fail(expr, STEP_PAST_DUMP);
	expr__push(expr, value);
}

static void push_sum(struct expr *expr, struct formula value, u64 addend)
{
	*(value.loads ? &value.addend : &value.offset) += addend;
	expr__push(expr, value);
}

static bool compute(u8 opcode, u64 a, u64 b, u64 *result)
{
	/* clang-format off */
	switch (opcode) {
	case DW_OP_and:	*result = a & b; break;
	case DW_OP_or:	*result = a | b; break;
	case DW_OP_xor:	*result = a ^ b; break;
	case DW_OP_mul:	*result = a * b; break;
	case DW_OP_shl:	*result = b < 64 ? a << b : 0; break;
	case DW_OP_shr:	*result = b < 64 ? a >> b : 0; break;
	case DW_OP_eq:	*result = a == b; break;
	case DW_OP_ne:	*result = a != b; break;
	case DW_OP_lt:	*result = (s64)a < (s64)b; break;
	case DW_OP_le:	*result = (s64)a <= (s64)b; break;
	case DW_OP_gt:	*result = (s64)a > (s64)b; break;
	case DW_OP_ge:	*result = (s64)a >= (s64)b; break;
	default:	return false;
	}
	/* clang-format on */
	return true;
}

static void apply_binary(struct expr *expr, u8 opcode)
{
	struct formula b = expr__pop(expr), a = expr__pop(expr);

	if (opcode == DW_OP_swap) {
		expr__push(expr, b);
		expr__push(expr, a);
	} else if ((opcode == DW_OP_plus || opcode == DW_OP_minus) && is_constant(b)) {
		push_sum(expr, a, opcode == DW_OP_plus ? b.offset : -b.offset);
	} else if (opcode == DW_OP_plus && is_constant(a)) {
		push_sum(expr, b, a.offset);
	} else if (is_constant(a) && is_constant(b) &&
		   compute(opcode, a.offset, b.offset, &a.offset)) {
		expr__push(expr, a);
	} else {
		expr__fail(expr, STEP_FAILED);
	}
}

void expr__apply(struct expr *expr, u8 opcode, u64 first, u64 second)
{
	struct formula top;

	switch (opcode) {
	case DW_OP_lit0 ... DW_OP_lit31:
		expr__push(expr, constant(opcode - DW_OP_lit0));
		break;
	case DW_OP_const1u ... DW_OP_consts:
		expr__push(expr, constant(first));
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(expr, opcode - DW_OP_breg0, first);
		break;
	case DW_OP_bregx:
		push_register(expr, first, second);
		break;
	case DW_OP_plus_uconst:
		push_sum(expr, expr__pop(expr), first);
		break;
	case DW_OP_deref:
		dereference(expr);
		break;
	case DW_OP_dup:
		top = expr__pop(expr);
		expr__push(expr, top);
		expr__push(expr, top);
		break;
	case DW_OP_drop:
		expr__pop(expr);
		break;
	case DW_OP_nop:
		break;
	default:
		apply_binary(expr, opcode);
	}
}

static u64 read_operand(struct cursor *code, u8 opcode)
{
	switch (opcode) {
	case DW_OP_const1u:
		return cursor__u8(code);
	case DW_OP_const1s:
		return (int8_t)cursor__u8(code);
	case DW_OP_const2u:
		return cursor__u16(code);
	case DW_OP_const2s:
		return (int16_t)cursor__u16(code);
	case DW_OP_const4u:
		return cursor__u32(code);
	case DW_OP_const4s:
		return (s32)cursor__u32(code);
	case DW_OP_const8u:
	case DW_OP_const8s:
		return cursor__u64(code);
	case DW_OP_constu:
	case DW_OP_plus_uconst:
	case DW_OP_bregx:
		return cursor__uleb(code);
	case DW_OP_consts:
	case DW_OP_breg0 ... DW_OP_breg31:
		return cursor__sleb(code);
	default:
		return 0;
	}
}

void expr__run(struct expr *expr, struct cursor code)
{
	while (cursor__left(&code) && expr->status == STEP_DONE) {
		u8 opcode = cursor__u8(&code);
		u64 first = read_operand(&code, opcode);

		expr__apply(expr, opcode, first, opcode == DW_OP_bregx ? cursor__sleb(&code) : 0);
	}
	if (code.overrun)
		expr__fail(expr, STEP_FAILED);
}
