// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/step-go.h"

/* What an injected call takes on AArch64, to keep the link register. */
#define INJECTED_FRAME_SIZE 16

bool go_row__build(struct cfi_row *row, const struct unwind_place *place)
{
	struct go_frame found;

	if (!dso__find_go_frame(place->dso, place->offset, &found))
		return false;
	*row = (struct cfi_row){ .kind = found.role == GO_ROLE_ENTRY ? ROW_ENTRY : ROW_GO,
				 .is_signal = found.role == GO_ROLE_INJECTED,
				 .go_role = found.role,
				 .cfa.offset = (s32)found.size };
	return true;
}

/* Such a function has not switched while its frame is at most the frame pointer, just pushed. */
bool go_row__may_have_moved(const struct cfi_row *row, const struct unwind_state *frame,
			    bool is_return)
{
	const struct unwind_arch *arch = frame->arch;
	u64 top;

	if (row->go_role != GO_ROLE_SWITCH || is_return || !row->cfa.offset)
		return row->go_role == GO_ROLE_SWITCH && is_return;
	return row->cfa.offset != arch->word_size ||
	       !unwind_state__load(frame, frame->regs[arch->sp], &top) ||
	       top != frame->regs[arch->fp];
}

/* The link register is saved at the bottom of the frame, and the frame pointer just below that. */
static enum step go_row__step_aarch64(const struct cfi_row *row, struct unwind_state *frame)
{
	const struct unwind_arch *arch = frame->arch;
	u64 sp = frame->regs[arch->sp], pc = frame->regs[arch->ra], link = 0;

	if (!row->cfa.offset && !unwind_state__knows(frame, arch->ra))
		return STEP_FAILED;
	if (row->cfa.offset && !unwind_state__load(frame, sp, &pc))
		return STEP_PAST_DUMP;
	sp += row->cfa.offset;
	if (row->is_signal && !unwind_state__load(frame, sp, &link))
		return STEP_PAST_DUMP;
	if (row->is_signal)
		sp += INJECTED_FRAME_SIZE;
	frame->pc = pc;
	frame->known = 0;
	unwind_state__set(frame, arch->ra, link);
	unwind_state__set(frame, arch->sp, sp);
	unwind_state__set(frame, arch->fp, sp - arch->word_size);
	return STEP_DONE;
}

enum step go_row__step(const struct cfi_row *row, struct unwind_state *frame, bool is_return)
{
	const struct unwind_arch *arch = frame->arch;
	u64 slot = frame->regs[arch->sp] + row->cfa.offset, record = slot - arch->word_size;
	u64 fp = frame->regs[arch->fp];

	if (arch->has_lr)
		return go_row__step_aarch64(row, frame);
	if (!unwind_state__load(frame, slot, &frame->pc))
		return STEP_PAST_DUMP;
	frame->known &= BIT(arch->fp);
	/* A frame starts with the caller's frame pointer, once the prologue has put it there. */
	if (row->cfa.offset && arch->word_size == sizeof(u64) && (is_return || fp == record) &&
	    unwind_state__load(frame, record, &fp))
		unwind_state__set(frame, arch->fp, fp);
	unwind_state__set(frame, arch->sp, slot + arch->word_size);
	return STEP_DONE;
}
