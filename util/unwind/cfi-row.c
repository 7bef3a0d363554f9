// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/cfi-row.h"

#include <dwarf.h>

#define MAX_REMEMBERED 16

struct program {
	const struct unwind_arch *arch;
	const struct fde *fde;
	u64 location, pc;
	struct cfi_row row, initial;
	struct rule ignored;
	size_t depth;
	struct cfi_row remembered[MAX_REMEMBERED];
};

static struct rule make_rule(enum rule_kind kind, u64 base, u64 offset)
{
	if ((base >= NR_REGS && base != BASE_CFA) || (s64)offset != (s32)offset)
		return (struct rule){ .kind = RULE_TOO_HARD };
	return (struct rule){ .kind = kind, .base = base, .offset = offset };
}

static struct rule *rule_for(struct program *program, struct cfi_row *row, u64 reg)
{
	if (reg == program->fde->ra_column)
		return &row->ra;
	if (reg == program->arch->fp)
		return &row->fp;
	return reg == program->arch->sp ? &row->sp : &program->ignored;
}

/* The expression at @cur gives an address if @kind is RULE_MEMORY, and else the value. */
static struct rule expression_rule(const struct program *program, struct cursor *cur,
				   enum rule_kind kind, bool is_cfa)
{
	struct expr expr = { .arch = program->arch, .pc = program->pc };
	struct formula formula;
	struct rule rule;

	if (!is_cfa)
		expr__push(&expr, (struct formula){ .base = BASE_CFA });
	expr__run(&expr, cursor__sub(cur, cursor__uleb(cur)));
	formula = expr__pop(&expr);
	rule = make_rule(formula.loads ? RULE_MEMORY : kind, formula.base, formula.offset);
	rule.addend = (int16_t)formula.addend;
	if (expr.status != STEP_DONE || (formula.loads && kind == RULE_MEMORY) ||
	    (s64)formula.addend != (is_cfa ? rule.addend : 0))
		rule.kind = RULE_TOO_HARD;
	return rule;
}

static void set_register_rule(struct program *program, struct cursor *cur, u8 opcode, u64 reg)
{
	struct rule *rule = rule_for(program, &program->row, reg);
	u64 factor = program->fde->data_align;

	switch (opcode) {
	case DW_CFA_offset_extended:
		*rule = make_rule(RULE_MEMORY, BASE_CFA, cursor__uleb(cur) * factor);
		break;
	case DW_CFA_offset_extended_sf:
		*rule = make_rule(RULE_MEMORY, BASE_CFA, cursor__sleb(cur) * factor);
		break;
	case DW_CFA_GNU_negative_offset_extended:
		*rule = make_rule(RULE_MEMORY, BASE_CFA, -cursor__uleb(cur) * factor);
		break;
	case DW_CFA_val_offset:
		*rule = make_rule(RULE_VALUE, BASE_CFA, cursor__uleb(cur) * factor);
		break;
	case DW_CFA_val_offset_sf:
		*rule = make_rule(RULE_VALUE, BASE_CFA, cursor__sleb(cur) * factor);
		break;
	case DW_CFA_restore_extended:
		*rule = *rule_for(program, &program->initial, reg);
		break;
	case DW_CFA_undefined:
		*rule = (struct rule){ .kind = RULE_UNDEFINED };
		break;
	case DW_CFA_same_value:
		*rule = (struct rule){ .kind = RULE_SAME };
		break;
	case DW_CFA_register:
		reg = cursor__uleb(cur);
		*rule = make_rule(RULE_VALUE, min(reg, NR_REGS), 0);
		break;
	case DW_CFA_expression:
		*rule = expression_rule(program, cur, RULE_MEMORY, false);
		break;
	case DW_CFA_val_expression:
		*rule = expression_rule(program, cur, RULE_VALUE, false);
		break;
	default:
		cursor__take(cur, UINT64_MAX);
	}
}

static void set_cfa_rule(struct program *program, struct cursor *cur, u8 opcode)
{
	struct rule *cfa = &program->row.cfa;
	u64 base = cfa->base, offset = cfa->offset;

	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf ||
	    opcode == DW_CFA_def_cfa_register)
		base = cursor__uleb(cur);
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		offset = cursor__uleb(cur);
	else if (opcode != DW_CFA_def_cfa_register)
		offset = cursor__sleb(cur) * (u64)program->fde->data_align;
	*cfa = make_rule(RULE_VALUE, min(base, NR_REGS), offset);
}

static void run_instruction(struct program *program, struct cursor *cur)
{
	u64 code_align = program->fde->code_align;
	u8 opcode = cursor__u8(cur);

	switch (opcode) {
	case DW_CFA_advance_loc ... DW_CFA_advance_loc + 63:
		program->location += opcode % 64 * code_align;
		break;
	case DW_CFA_advance_loc1:
		program->location += cursor__u8(cur) * code_align;
		break;
	case DW_CFA_advance_loc2:
		program->location += cursor__u16(cur) * code_align;
		break;
	case DW_CFA_advance_loc4:
		program->location += cursor__u32(cur) * code_align;
		break;
	case DW_CFA_offset ... DW_CFA_offset + 63:
		set_register_rule(program, cur, DW_CFA_offset_extended, opcode % 64);
		break;
	case DW_CFA_restore ... DW_CFA_restore + 63:
		set_register_rule(program, cur, DW_CFA_restore_extended, opcode % 64);
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		set_cfa_rule(program, cur, opcode);
		break;
	case DW_CFA_def_cfa_expression:
		program->row.cfa = expression_rule(program, cur, RULE_VALUE, true);
		break;
	case DW_CFA_remember_state:
		if (program->depth < MAX_REMEMBERED)
			program->remembered[program->depth++] = program->row;
		else
			cursor__take(cur, UINT64_MAX);
		break;
	case DW_CFA_restore_state:
		if (program->depth)
			program->row = program->remembered[--program->depth];
		else
			cursor__take(cur, UINT64_MAX);
		break;
	case DW_CFA_GNU_args_size:
		cursor__uleb(cur);
		break;
	case DW_CFA_GNU_window_save: /* AArch64 signs the return address; we strip every one */
	case DW_CFA_nop:
		break;
	default:
		set_register_rule(program, cur, opcode, cursor__uleb(cur));
	}
}

static bool run(struct program *program, struct span code, bool swap)
{
	struct cursor cur = cursor__make(code.data, code.size, swap);

	while (cursor__left(&cur) && program->location <= program->pc)
		run_instruction(program, &cur);
	return !cur.overrun;
}

void cfi_row__from_fde(struct cfi_row *row, const struct unwind_arch *arch,
		       const struct dso_cfi *cfi, const struct fde *fde)
{
	struct program program = {
		.arch = arch,
		.fde = fde,
		.location = fde->start,
		.pc = cfi->pc,
		.row = { .cfa.kind = RULE_TOO_HARD, .sp = { RULE_VALUE, BASE_CFA, 0, 0 } },
	};
	bool ok = run(&program, fde->initial, cfi->swap);

	program.initial = program.row;
	ok = ok && run(&program, fde->instructions, cfi->swap);
	*row = program.row;
	if (row->sp.kind == RULE_SAME || row->sp.kind == RULE_UNDEFINED)
		row->sp = make_rule(RULE_VALUE, BASE_CFA, 0);
	row->is_signal = fde->is_signal;
	ok = ok && row->cfa.kind != RULE_TOO_HARD && row->sp.kind != RULE_TOO_HARD &&
	     row->fp.kind != RULE_TOO_HARD && row->ra.kind != RULE_TOO_HARD;
	row->kind = ok ? ROW_RULES : ROW_TOO_HARD;
}
