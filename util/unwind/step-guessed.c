// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/step-guessed.h"

#include "unwind/no-cfi.h"

enum step walk__accept_guess(struct walk *walk, const struct unwind_state *caller, enum step step)
{
	if (step != STEP_DONE)
		return step == STEP_PAST_DUMP ? step : STEP_FAILED;
	if (!walk__is_return_address(walk, caller->pc))
		return STEP_FAILED;
	walk->frame = *caller;
	return STEP_DONE;
}

static enum step step_by_inference(struct walk *walk, const struct cfi_row *row)
{
	struct unwind_state caller;

	/* Assembly may keep its stack pointer in any register. */
	if (walk->nr == 1)
		walk__take_registers(walk, BIT(walk->frame.arch->nr_regs) - 1);
	caller = walk->frame;
	return walk__accept_guess(walk, &caller, cfi_row__step(row, &caller));
}

static enum step step_by_frame_pointer(struct walk *walk)
{
	struct unwind_state *frame = &walk->frame;
	enum step step = no_cfi__step_frame_pointer(frame);

	walk->by_frame_pointer = true;
	if (step == STEP_DONE && frame->pc && !walk__is_return_address(walk, frame->pc))
		return STEP_FAILED;
	return step;
}

enum step walk__step_without_cfi(struct walk *walk, struct cfi_row row, bool chained)
{
	struct unwind_state *frame = &walk->frame;
	enum step step = STEP_FAILED;

	if (row.is_inferred)
		step = step_by_inference(walk, &row);
	if (step == STEP_DONE)
		return step;
	if (step == STEP_FAILED && walk__may_be_entry(walk))
		return STEP_OUTERMOST;
	if (step == STEP_PAST_DUMP)
		return step;
	if (row.frameless && !row.is_inferred && !walk->is_return)
		return no_cfi__step_frameless(&row, frame);
	/* In other code a frame pointer of zero is just a number. */
	if (chained && !frame->regs[frame->arch->fp])
		return STEP_OUTERMOST;
	return step_by_frame_pointer(walk);
}
