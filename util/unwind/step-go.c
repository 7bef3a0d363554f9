// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/step-go.h"

#include "unwind/kernel-chain.h"
#include "unwind/no-cfi.h"
#include "unwind/step-guessed.h"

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
static bool go_row__may_have_moved(const struct cfi_row *row, const struct unwind_state *frame,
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

/* Turns @frame into its caller's. It changes only if the step is done. */
static enum step go_row__step(const struct cfi_row *row, struct unwind_state *frame, bool is_return)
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

/* The runtime has made the callback's frame look as if the Go code that called C had called it. */
static enum step leave_go_callback(struct walk *walk)
{
	struct unwind_state *frame = &walk->frame;
	struct walk below = *walk;
	struct unwind_place last = walk->place;
	const struct cfi_row *row;
	bool whole;

	/* On the stack of C, its caller is real. Go 1.16 has its own call of C stand in for one. */
	below.is_return = true;
	if (!walk__locate(&below, frame->pc) ||
	    (walk__follows_call(&below) && walk__row(&below)->go_role != GO_ROLE_SWITCH))
		return STEP_DONE;
	below.is_return = false;
	walk__locate(&below, frame->pc);
	whole = walk__add_foreign_frames(walk, &last);
	row = walk__row(&below);
	if (row->kind == ROW_GO)
		return go_row__step(row, frame, true);
	/* The thread is one that C has started. */
	walk->place = last;
	return whole ? STEP_OUTERMOST : STEP_OTHER_STACK;
}

enum step walk__step_in_go(struct walk *walk, struct cfi_row row, bool chained)
{
	const struct unwind_arch *arch = walk->frame.arch;
	struct unwind_state caller;
	enum step step;

	/* The frame record is just below the stack pointer that following one has lost. */
	if (chained && arch->has_lr)
		walk->frame.regs[arch->sp] = walk->frame.regs[arch->fp] + arch->word_size;
	caller = walk->frame;
	if (go_row__may_have_moved(&row, &walk->frame, walk->is_return)) {
		step = walk__accept_guess(walk, &caller, no_cfi__step_frame_pointer(&caller));
		return step == STEP_DONE && !arch->has_lr ? step : STEP_OTHER_STACK;
	}
	step = go_row__step(&row, &caller, walk->is_return);
	if (row.go_role == GO_ROLE_SWITCH)
		return walk__accept_guess(walk, &caller, step);
	walk->frame = caller;
	return step == STEP_DONE && row.go_role == GO_ROLE_CALLBACK ? leave_go_callback(walk) :
								      step;
}
