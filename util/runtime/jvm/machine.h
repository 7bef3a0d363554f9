/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How HotSpot's code builds and takes down its frames on this processor. machine-x86.c and
 * machine-arm64.c each have all of this. The code is untrusted. Safe across threads.
 */
#ifndef LIVEPERF_RUNTIME_JVM_MACHINE_H
#define LIVEPERF_RUNTIME_JVM_MACHINE_H

#include "runtime/jvm/blob.h"

/* In words from the frame pointer of an interpreted method. */
enum {
	SLOT_RETURN = 1,
	SLOT_LINK = 0,
	SLOT_SENDER_SP = -1,
	SLOT_METHOD = -3,
#ifdef __aarch64__
	SLOT_BYTECODE = -9,
#else
	SLOT_BYTECODE = -8,
#endif
};

/* The interpreter's registers, by their DWARF numbers. */
enum {
#ifdef __aarch64__
	REG_METHOD = 12,
	REG_BYTECODE = 22,
#else
	REG_METHOD = 3,
	REG_BYTECODE = 13,
#endif
};

/* A frame that may be the caller. */
struct jvm_caller {
	u64 pc, sp, fp;
};

#define MAX_GUESSES 8

struct jvm_guesses {
	struct jvm_caller items[MAX_GUESSES]; /* the likeliest first */
	size_t nr;
};

static inline void jvm_guesses__add(struct jvm_guesses *guesses, u64 pc, u64 sp, u64 fp)
{
	if (guesses->nr < MAX_GUESSES)
		guesses->items[guesses->nr++] = (struct jvm_caller){ pc, sp, fp };
}

/* One that is empty, or does not follow the last, is left out. */
static inline void partial_frames__add(partial_frame_vec *partial, size_t start, size_t end,
				       u32 size, bool has_link)
{
	if (start < end && (!partial->nr || vec__last(partial)->end <= start))
		vec__push(partial, (struct partial_frame){ start, end, size, has_link });
}

/* Lists the prologue and the epilogues of a compiled method, whose callers come in at @entry. */
void jvm_machine__find_partial_frames(struct span code, size_t entry, u32 frame_size,
				      partial_frame_vec *partial);
/* Returns the caller of a @frame of which there are @size bytes; see struct partial_frame. */
struct jvm_caller jvm_machine__caller(const struct unwind_state *frame, u32 size, bool has_link);

/* Returns how many bytes of a codelet that enters a method run before its frame pointer is set. */
size_t jvm_machine__entry_size(struct span codelet);
/*
 * For an interrupted @frame that has been called and has no frame pointer of its own, in those
 * bytes or in an adapter or stub.
 */
void jvm_machine__guess_on_entry(const struct unwind_state *frame, u32 major,
				 struct jvm_guesses *guesses);
/*
 * For an interrupted @frame at @offset in the @interpreter. Returns false unless a method is
 * returning there, and its frame pointer is its caller's already.
 */
bool jvm_machine__guess_on_exit(const struct unwind_state *frame, struct span interpreter,
				size_t offset, struct jvm_guesses *guesses);
/* Returns the register that has the caller's stack pointer while the interpreter is entered. */
unsigned int jvm_machine__sender_sp_register(u32 major);

#endif
