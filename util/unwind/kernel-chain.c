// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/kernel-chain.h"

#include "unwind/no-cfi.h"

static size_t chain__length(const struct unwind_input *input)
{
	return input->fp_chain ? input->fp_chain_nr : 0;
}

static u64 chain__entry(const struct unwind_input *input, size_t index)
{
	return load_u64(input->fp_chain + 8 * index, input->swap);
}

/*
 * The kernel's chain comes from the frame records, and so do the same steps through the dump.
 * Returns the first entry whose record is in a frame that the walk has not left.
 */
static size_t walk__join_by_records(const struct walk *walk)
{
	const struct unwind_input *input = walk->input;
	const struct unwind_state *frame = &walk->frame;
	size_t index = chain__entry(input, 0) == walk->frames[0].addr;
	u64 record, next;

	if (!unwind_input__register(input, frame->arch->perf_regs[frame->arch->fp], &record))
		return SIZE_MAX;
	for (; record < frame->regs[frame->arch->sp]; record = next, index++) {
		if (!unwind_state__load(frame, record, &next) || next <= record)
			return SIZE_MAX;
	}
	return record - frame->stack_start <= MAX_STACK_SIZE ? index : SIZE_MAX;
}

/* Between stacks, addresses are in no order. Returns the first entry that the walk has not shown.
 */
static size_t walk__join_by_addresses(const struct walk *walk)
{
	const struct unwind_input *input = walk->input;
	size_t index = 0;

	for (size_t i = 0; i < walk->nr && index < chain__length(input); i++)
		index += walk->frames[i].addr == chain__entry(input, index);
	return index;
}

/* Returns whether the chain's next entry is the caller of the function that has @row. */
static bool cfi_row__keeps_record(const struct cfi_row *row, const struct unwind_arch *arch)
{
	bool saves_pair = row->fp.kind == RULE_MEMORY && row->ra.kind == RULE_MEMORY &&
			  row->fp.base == row->ra.base &&
			  row->ra.offset - (s64)row->fp.offset == arch->word_size;

	switch (row->kind) {
	case ROW_RULES:
		/* Only on x86 do the rules say that the frame pointer is in use. */
		return !row->is_signal &&
		       (row->cfa.base == arch->fp || (arch->has_lr && saves_pair));
	case ROW_GO:
		/* Before Go 1.21 a switch had none, and one caller is the price of all others. */
		return row->cfa.offset || row->go_role == GO_ROLE_SWITCH;
	case ROW_NO_CFI:
		return !row->is_inferred || saves_pair;
	default:
		return row->kind == ROW_TOO_HARD && !row->is_signal;
	}
}

/* The function by which C calls Go makes two frame records, and the inner one has no caller. */
static bool walk__is_at_spare_record(struct walk *walk, size_t index)
{
	return index + 1 < chain__length(walk->input) && walk__row(walk)->kind == ROW_GO &&
	       !walk__is_return_address(walk, chain__entry(walk->input, index));
}

static bool walk__is_at_entry(struct walk *walk)
{
	const struct cfi_row *row = walk__row(walk);

	return row->kind == ROW_ENTRY || (row->kind == ROW_RULES && row->ra.kind == RULE_UNDEFINED);
}

static void walk__emit_from_chain(struct walk *walk)
{
	walk__emit(walk);
	walk->frames[walk->nr - 1].sp = 0;
}

enum step walk__follow_chain(struct walk *walk, enum step step)
{
	const struct unwind_input *input = walk->input;
	size_t index;

	/* A virtual machine's frames cannot be told from their return addresses alone. */
	if (walk->is_guided || !chain__length(input))
		return step;
	index = step == STEP_PAST_DUMP ? walk__join_by_records(walk) :
					 walk__join_by_addresses(walk);
	/* A signal's frame has a record too, with the link register as the signal found it. */
	index += step == STEP_OTHER_STACK && walk->frame.arch->has_lr && !walk->is_return &&
		 walk->nr > 1;
	for (; index < chain__length(input); index++) {
		const struct cfi_row *row = walk__row(walk);
		bool was_interrupted = row->is_signal;

		if (!cfi_row__keeps_record(row, walk->frame.arch))
			break;
		index += !was_interrupted && walk__is_at_spare_record(walk, index);
		if (walk->nr == walk->max)
			return STEP_DONE;
		walk->is_return = !was_interrupted;
		if (!walk__locate(walk, chain__entry(input, index)))
			break;
		/* A fiber's entry was not called. */
		if (walk->is_return && !walk__can_be_returned_to(walk))
			return walk__row(walk)->may_be_planted ? STEP_OUTERMOST : step;
		walk__emit_from_chain(walk);
		if (walk__is_at_entry(walk))
			return STEP_OUTERMOST;
		if (no_cfi__starts_thread(&walk->place))
			step = STEP_OUTERMOST;
	}
	return step;
}

bool walk__add_foreign_frames(struct walk *walk, struct unwind_place *last)
{
	struct walk side = *walk;
	bool whole = false;

	side.is_return = true;
	for (size_t i = walk__join_by_addresses(walk);
	     i < chain__length(walk->input) && side.nr < side.max; i++) {
		i += side.nr > walk->nr && walk__is_at_spare_record(&side, i);
		if (!walk__locate(&side, chain__entry(walk->input, i)) ||
		    !walk__follows_call(&side))
			break;
		/* The first is the part of Go that C calls, and the next one is where Go called C.
		 */
		if (side.nr > walk->nr && walk__row(&side)->kind == ROW_GO) {
			if (walk__row(&side)->go_role == GO_ROLE_SWITCH)
				walk__emit_from_chain(&side);
			break;
		}
		walk__emit_from_chain(&side);
		*last = side.place;
		whole |= walk__is_at_entry(&side) || no_cfi__starts_thread(&side.place);
		/* The next entry would skip this function's caller, or be a leftover. */
		if (walk__row(&side)->kind != ROW_GO &&
		    !cfi_row__keeps_record(walk__row(&side), side.frame.arch))
			break;
	}
	walk->nr = side.nr;
	return whole;
}
