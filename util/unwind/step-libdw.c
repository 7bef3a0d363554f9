// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/step-libdw.h"

#include <dwarf.h>

#include "object/dwarf/dwarf-image.h"
#include "unwind/expr.h"

/* Every JIT function has a table of its own, so only the recent ones stay open. */
#define NR_TABLES 32

struct table {
	const u8 *data;
	u64 addr, last_use;
	struct dwarf_image image;
	Dwarf_CFI *cfi;
};

struct libdw_stepper {
	u64 uses;
	struct table tables[NR_TABLES];
};

struct libdw_stepper *libdw_stepper__new(void)
{
	return xcalloc(1, sizeof(struct libdw_stepper));
}

static void table__close(struct table *table)
{
	if (table->cfi && !table->image.dwarf)
		dwarf_cfi_end(table->cfi);
	dwarf_image__close(&table->image);
	*table = (struct table){ 0 };
}

void libdw_stepper__delete(struct libdw_stepper *stepper)
{
	for (size_t i = 0; stepper && i < NR_TABLES; i++)
		table__close(&stepper->tables[i]);
	free(stepper);
}

static Dwarf_CFI *open_table(struct libdw_stepper *stepper, const struct dso_cfi *cfi,
			     bool is_debug, u16 machine)
{
	struct elf_target target = { .machine = machine,
				     .is_64bit = cfi->is_64bit,
				     .swap = cfi->swap };
	struct dwarf_section section = { .name = ".eh_frame",
					 .addr = cfi->eh_frame_addr,
					 .data = cfi->eh_frame };
	struct table *oldest = stepper->tables;

	if (is_debug)
		section =
			(struct dwarf_section){ .name = ".debug_frame", .data = cfi->debug_frame };
	for (struct table *table = stepper->tables; table < stepper->tables + NR_TABLES; table++) {
		if (table->data == section.data.data && table->addr == section.addr) {
			table->last_use = ++stepper->uses;
			return table->cfi;
		}
		if (table->last_use < oldest->last_use)
			oldest = table;
	}
	table__close(oldest);
	*oldest = (struct table){ .data = section.data.data,
				  .addr = section.addr,
				  .last_use = ++stepper->uses };
	if (dwarf_image__open(&oldest->image, &target, &section, 1))
		oldest->cfi = is_debug ? dwarf_getcfi(oldest->image.dwarf) :
					 dwarf_getcfi_elf(oldest->image.elf);
	return oldest->cfi;
}

/* *@is_value says whether the result is the register's value, and not its address. */
static enum step evaluate(const struct unwind_state *frame, u64 pc, u64 cfa, const Dwarf_Op *ops,
			  size_t nr, u64 *result, bool *is_value)
{
	struct expr expr = { .arch = frame->arch, .frame = frame, .pc = pc };

	*is_value = false;
	for (const Dwarf_Op *op = ops; op < ops + nr; op++) {
		if (op->atom == DW_OP_call_frame_cfa)
			expr__apply(&expr, DW_OP_constu, cfa, 0);
		else if (op->atom == DW_OP_regx)
			expr__apply(&expr, DW_OP_bregx, op->number, 0);
		else if (op->atom != DW_OP_stack_value)
			expr__apply(&expr, op->atom, op->number, op->number2);
		*is_value = op->atom == DW_OP_regx || op->atom == DW_OP_stack_value;
	}
	*result = expr__pop(&expr).offset;
	return expr.status;
}

/* STEP_OUTERMOST if the register is undefined. */
static enum step recover(Dwarf_Frame *rules, const struct unwind_state *frame, u64 pc, u64 cfa,
			 unsigned int reg, u64 *value)
{
	Dwarf_Op storage[3], *ops;
	enum step step;
	bool is_value;
	size_t nr;

	if (dwarf_frame_register(rules, reg, storage, &ops, &nr))
		return STEP_FAILED;
	if (!nr && ops)
		return STEP_OUTERMOST;
	if (nr) {
		step = evaluate(frame, pc, cfa, ops, nr, value, &is_value);
		if (step != STEP_DONE || is_value || unwind_state__load(frame, *value, value))
			return step;
		if (!unwind_state__was_popped(frame, *value))
			return STEP_PAST_DUMP;
	}
	if (!unwind_state__knows(frame, reg))
		return STEP_FAILED;
	*value = frame->regs[reg];
	return STEP_DONE;
}

static enum step apply_rules(Dwarf_Frame *rules, u64 pc, u64 ra_column, struct unwind_state *frame)
{
	struct unwind_state caller = *frame;
	enum step step;
	u64 cfa, value;
	bool is_value;
	Dwarf_Op *ops;
	size_t nr;

	if (dwarf_frame_cfa(rules, &ops, &nr) || !nr)
		return STEP_FAILED;
	step = evaluate(frame, pc, 0, ops, nr, &cfa, &is_value);
	if (step != STEP_DONE)
		return step;
	step = recover(rules, frame, pc, cfa, ra_column, &caller.pc);
	if (step != STEP_DONE)
		return step;
	unwind_state__set(&caller, frame->arch->sp, cfa);
	for (unsigned int reg = 0; reg < frame->arch->nr_regs; reg++) {
		step = recover(rules, frame, pc, cfa, reg, &value);
		/* What libdw calls undefined includes registers that were only left alone. */
		if (step == STEP_DONE && (reg != frame->arch->sp || value != frame->regs[reg]))
			unwind_state__set(&caller, reg, value);
		else if (step != STEP_OUTERMOST && reg != frame->arch->sp)
			caller.known &= ~BIT(reg);
	}
	*frame = caller;
	return STEP_DONE;
}

enum step libdw_stepper__step(struct libdw_stepper *stepper, const struct dso_cfi *cfi,
			      const struct fde *fde, struct unwind_state *frame)
{
	Dwarf_CFI *table = open_table(stepper, cfi, fde->in_debug_frame, frame->arch->machine);
	Dwarf_Frame *rules;
	enum step step;

	if (!table || fde->ra_column > NR_REGS || dwarf_cfi_addrframe(table, cfi->pc, &rules))
		return STEP_FAILED;
	step = apply_rules(rules, cfi->pc, fde->ra_column, frame);
	free(rules);
	return step;
}
