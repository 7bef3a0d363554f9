/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The inside of an unwinder, for this folder alone: one pass over one sample, and what the unwinder
 * has learnt about the places that such passes come to.
 */
#ifndef LIVEPERF_UNWIND_WALK_H
#define LIVEPERF_UNWIND_WALK_H

#include "unwind/cfi-row.h"
#include "unwind/trail.h"

struct unwinder {
	enum unwind_method method;
	/* By place id. */
	VEC(struct cfi_row) rows;
	struct u64map lr_has_caller, ends_call, may_be_entry; /* 0 or 1 */
	struct u64map frame_distances;			      /* as in unwind/frame-size.h */

	struct fde_finder finder;
	struct libunwind_stepper *libunwind;
	struct libdw_stepper *libdw;
	bool libunwind_tried;
	u64 nr_redone;
	struct trail trail;
};

struct walk {
	struct unwinder *unwinder;
	const struct unwind_input *input;
	enum unwind_method method;
	struct unwind_state frame;
	struct unwind_place place;
	bool is_return;
	bool by_frame_pointer; /* how this frame was reached */
	bool lacks_registers;  /* the thread was read from outside */
	bool is_guided;	       /* some frame was a guide's */
	struct unwind_frame *frames;
	size_t nr, max;
};

bool walk__find_fde(struct walk *walk, struct dso_cfi *cfi, struct fde *fde);
const struct cfi_row *walk__build_row(struct walk *walk);

/* Returns the row of ->place, which is good until that of another is asked for. */
static inline const struct cfi_row *walk__row(struct walk *walk)
{
	static const struct cfi_row unmapped = { .kind = ROW_NO_CFI };
	const struct unwinder *unwinder = walk->unwinder;
	u32 id = walk->place.id;

	if (unlikely(!walk->place.dso))
		return &unmapped;
	if (likely(id < unwinder->rows.nr && unwinder->rows.items[id].kind != ROW_UNKNOWN))
		return &unwinder->rows.items[id];
	return walk__build_row(walk);
}

/* Makes @addr the ->place and the program counter. Returns whether there may be code there. */
static inline bool walk__locate_exactly(struct walk *walk, u64 addr)
{
	walk->frame.pc = addr;
	walk->input->resolve(walk->input->ctx, addr, walk->is_return, &walk->place);
	return walk->place.dso && !dso__traits(walk->place.dso)->is_data;
}

bool walk__locate_signed(struct walk *walk, u64 addr);

/* The same for a return address as the stack has it. */
static inline bool walk__locate(struct walk *walk, u64 addr)
{
	return walk->frame.arch->has_lr ? walk__locate_signed(walk, addr) :
					  walk__locate_exactly(walk, addr);
}

static inline void walk__emit(struct walk *walk)
{
	walk->frames[walk->nr++] =
		(struct unwind_frame){ .addr = walk->frame.pc,
				       .sp = walk->frame.regs[walk->frame.arch->sp],
				       .id = walk->place.id,
				       .is_return = walk->is_return };
}

/* Both are about a ->place that was located as a return address. */
bool walk__follows_call(struct walk *walk);
/* As a signal's trampoline and the end of a goroutine are without one. */
bool walk__can_be_returned_to(struct walk *walk);

/* Returns whether @word is a return address, and stays where it is. */
bool walk__is_return_address(const struct walk *walk, u64 word);
/* Returns whether the code at ->place may be what starts a thread or a fiber, by its looks. */
bool walk__may_be_entry(struct walk *walk);

static inline bool unwind_input__register(const struct unwind_input *input, unsigned int number,
					  u64 *value)
{
	if (!(input->regs_mask & BIT(number)))
		return false;
	*value = load_u64(input->regs +
				  8 * __builtin_popcountll(input->regs_mask & (BIT(number) - 1)),
			  input->swap);
	if (unlikely(*value == UNKNOWN_REGISTER))
		return false;
	if (input->is_32bit)
		*value = (u32)*value;
	return true;
}

/* Gives the innermost frame those of the sample's registers that have a bit in @wanted. */
static inline void walk__take_registers(struct walk *walk, u64 wanted)
{
	for (u64 value; wanted; wanted &= wanted - 1) {
		unsigned int reg = __builtin_ctzll(wanted);

		if (unwind_input__register(walk->input, walk->frame.arch->perf_regs[reg], &value))
			unwind_state__set(&walk->frame, reg, value);
	}
}

#endif
