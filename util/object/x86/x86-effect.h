/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What an x86-64 instruction does, as far as it bears on a frame: how it moves words between
 * registers and the stack, and where execution goes next. It keeps no state.
 */
#ifndef LIVEPERF_OBJECT_X86_X86_EFFECT_H
#define LIVEPERF_OBJECT_X86_X86_EFFECT_H

#include "base/types.h"

/* As instructions number them, which is not as DWARF does. */
#define X86_SP	    4
#define X86_BP	    5
#define X86_NR_REGS 16
/* In place of a register: a value that is computed, or comes from elsewhere. */
#define X86_NO_REG X86_NR_REGS

#define X86_MAX_LENGTH 15

enum x86_action {
	X86_NOTHING,
	X86_SET,	  /* to = from + amount */
	X86_TAKE_ADDRESS, /* to = the end of the instruction + amount */
	X86_LOAD,	  /* to = the word at from + amount */
	X86_STORE,	  /* the word at to + amount = from */
	X86_SWAP,	  /* to and from */
	X86_PUSH,	  /* from */
	X86_POP,	  /* to */
	X86_LEAVE,
	X86_CALL,
	/* The rest may not go on to the next instruction. */
	X86_BRANCH,	   /* perhaps, by the amount from the end of the instruction */
	X86_JUMP,	   /* always */
	X86_COMPUTED_JUMP, /* into a switch, or to another function */
	X86_RETURN,	   /* or a jump through a slot of the GOT */
	X86_TRAP,
};

struct x86_effect {
	enum x86_action action;
	u8 length;
	u8 to, from;
	bool is_padding; /* of the kinds that fill the room between functions */
	s32 amount;
};

/* Returns false if @code does not start with a whole instruction. */
bool x86_effect__read(struct x86_effect *effect, struct span code);

static inline bool x86_effect__takes_stack(const struct x86_effect *effect)
{
	return effect->action == X86_PUSH || (effect->action == X86_SET && effect->to == X86_SP &&
					      effect->from == X86_SP && effect->amount < 0);
}

#endif
