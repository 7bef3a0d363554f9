// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/jvm/machine.h"

#ifdef __aarch64__

#define INSN	    4
#define RECORD_SIZE 16 /* of a frame pointer and a return address */
/* A class's initialization is checked before the frame is built, and a large frame is probed. */
#define MAX_PROLOGUE 512
/* After its frame is gone, a method polls for a safepoint and returns. */
#define MAX_EPILOGUE (8 * INSN)
/* From this version on, x19 has the caller's stack pointer, and not x13. */
#define FIRST_WITH_X19 20

enum {
	X9 = 9,
	X13 = 13,
	X19 = 19,
	X20 = 20,
	LR = 30
};

#define PUSH_RECORD 0xa9bf7bfd /* stp x29, x30, [sp, #-16]! */
#define POP_RECORD  0xa8c17bfd /* ldp x29, x30, [sp], #16 */

static u32 code__insn(struct span code, size_t at)
{
	return at < code.size && code.size - at >= INSN ? load_u32(code.data + at, false) : 0;
}

/* stp x29, x30, [sp, #N] */
static bool insn__stores_record(u32 insn)
{
	return (insn & 0xffc07fff) == 0xa9007bfd;
}

static bool insn__loads_record(u32 insn)
{
	return (insn & 0xffc07fff) == 0xa9407bfd;
}

/* sub sp, sp, and a number or a register */
static bool insn__grows_stack(u32 insn)
{
	return (insn & 0xff8003ff) == 0xd10003ff || (insn & 0xffe003ff) == 0xcb2003ff;
}

static bool insn__shrinks_stack(u32 insn)
{
	return (insn & 0xff8003ff) == 0x910003ff || (insn & 0xffe003ff) == 0x8b2003ff;
}

/* ret, br or b */
static bool insn__leaves(u32 insn)
{
	return (insn & 0xffbffc1f) == 0xd61f0000 || (insn & 0xfc000000) == 0x14000000;
}

/* A small frame is made and then gets its record. A large one starts with that. */
static size_t find_prologue(struct span code, size_t entry, u32 frame_size,
			    partial_frame_vec *partial)
{
	for (size_t at = entry; at < min(code.size, entry + MAX_PROLOGUE); at += INSN) {
		size_t next = at + INSN, end = next;

		if (insn__grows_stack(code__insn(code, at)) &&
		    insn__stores_record(code__insn(code, next))) {
			partial_frames__add(partial, 0, next, 0, false);
			partial_frames__add(partial, next, next + INSN, frame_size, false);
			return next + INSN;
		}
		if (code__insn(code, at) != PUSH_RECORD)
			continue;
		while (end < next + MAX_EPILOGUE && !insn__grows_stack(code__insn(code, end)))
			end += INSN;
		end = frame_size == RECORD_SIZE ? next : end + INSN;
		partial_frames__add(partial, 0, next, 0, false);
		partial_frames__add(partial, next, end, RECORD_SIZE, true);
		return end;
	}
	partial_frames__add(partial, 0, entry + INSN, 0, false);
	return entry + INSN;
}

static size_t find_end_of_epilogue(struct span code, size_t start)
{
	for (size_t at = start; at < start + MAX_EPILOGUE; at += INSN) {
		if (insn__leaves(code__insn(code, at)))
			return at + INSN;
	}
	return start;
}

void jvm_machine__find_partial_frames(struct span code, size_t entry, u32 frame_size,
				      partial_frame_vec *partial)
{
	for (size_t at = find_prologue(code, entry, frame_size, partial); at < code.size;
	     at += INSN) {
		size_t next = at + INSN;

		if (code__insn(code, at) == POP_RECORD)
			partial_frames__add(partial, at, next, RECORD_SIZE, true);
		else if (!insn__shrinks_stack(code__insn(code, at)) ||
			 !insn__loads_record(code__insn(code, at - INSN)))
			continue;
		partial_frames__add(partial, next, find_end_of_epilogue(code, next), 0, false);
	}
}

struct jvm_caller jvm_machine__caller(const struct unwind_state *frame, u32 size, bool has_link)
{
	u64 sp = unwind_state__sp(frame) + size;

	if (!has_link)
		return (struct jvm_caller){ unwind_state__reg(frame, LR), sp,
					    unwind_state__fp(frame) };
	return (struct jvm_caller){ unwind_state__word(frame, sp, -1), sp,
				    unwind_state__word(frame, sp, -2) };
}

/* The frame is filled in, and then comes add x29, sp, #N. */
size_t jvm_machine__entry_size(struct span codelet)
{
	for (size_t at = 0; at < codelet.size; at += INSN) {
		if (insn__stores_record(code__insn(codelet, at)) &&
		    (code__insn(codelet, at + INSN) & 0xffc003ff) == 0x910003fd)
			return at + 2 * INSN;
	}
	return codelet.size;
}

unsigned int jvm_machine__sender_sp_register(u32 major)
{
	return major >= FIRST_WITH_X19 ? X19 : X13;
}

void jvm_machine__guess_on_entry(const struct unwind_state *frame, u32 major,
				 struct jvm_guesses *guesses)
{
	u64 link = unwind_state__reg(frame, LR), fp = unwind_state__fp(frame);

	jvm_guesses__add(guesses, link,
			 unwind_state__reg(frame, jvm_machine__sender_sp_register(major)), fp);
	jvm_guesses__add(guesses, link, unwind_state__sp(frame), fp);
}

/* The caller's stack pointer is fetched first, and is set after the record has been popped. */
bool jvm_machine__guess_on_exit(const struct unwind_state *frame, struct span interpreter,
				size_t offset, struct jvm_guesses *guesses)
{
	for (size_t back = 0; back <= min(offset, MAX_EPILOGUE); back += INSN) {
		u32 insn = code__insn(interpreter, offset - back);
		struct jvm_caller caller =
			jvm_machine__caller(frame, back ? 0 : RECORD_SIZE, !back);

		if (back && insn__leaves(insn))
			break;
		if (insn != POP_RECORD)
			continue;
		jvm_guesses__add(guesses, caller.pc, unwind_state__reg(frame, X20) / 16 * 16,
				 caller.fp);
		jvm_guesses__add(guesses, caller.pc, unwind_state__reg(frame, X9) / 16 * 16,
				 caller.fp);
		jvm_guesses__add(guesses, caller.pc, caller.sp, caller.fp);
		return true;
	}
	return false;
}

#endif
