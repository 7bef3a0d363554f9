// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/jvm/machine.h"

#ifndef __aarch64__

#define WORD	  8
#define CALL_SIZE 5
/* A class's initialization is checked before the frame is built, and a large frame is probed. */
#define MAX_PROLOGUE 512

enum {
	RAX = 0,
	R13 = 13
};

enum {
	PUSH_RBP = 0x55,
	POP_RBP = 0x5d,
	LEAVE = 0xc9,
	RET = 0xc3,
	CALL = 0xe8,
	JMP = 0xe9,
	MODRM_ADD_RSP = 0xc4,
	MODRM_SUB_RSP = 0xec,
};

static bool code__has(struct span code, size_t at, const char *bytes, size_t size)
{
	return at <= code.size && size <= code.size - at && !memcmp(code.data + at, bytes, size);
}

#define HAS(code, at, bytes) code__has(code, at, bytes, sizeof(bytes) - 1)

/* Returns the size of an instruction at @at that adds @amount to rsp or subtracts it, or 0. */
static size_t code__moves_stack(struct span code, size_t at, u8 modrm, u32 amount)
{
	const char wide[] = { 0x48,
			      (char)0x81,
			      (char)modrm,
			      (char)amount,
			      (char)(amount >> 8),
			      (char)(amount >> 16),
			      (char)(amount >> 24) };
	const char narrow[] = { 0x48, (char)0x83, (char)modrm, (char)amount };

	if (code__has(code, at, wide, sizeof(wide)))
		return sizeof(wide);
	return amount < 128 && code__has(code, at, narrow, sizeof(narrow)) ? sizeof(narrow) : 0;
}

/* mov rbp, rsp has two encodings. */
static size_t code__sets_frame_pointer(struct span code, size_t at)
{
	return HAS(code, at, "\x48\x8b\xec") || HAS(code, at, "\x48\x89\xe5") ? 3 : 0;
}

/* push rbp; sub rsp, N. Or else, without a probe of the stack, sub rsp, N + 8; mov [rsp + N], rbp.
 */
static size_t find_prologue(struct span code, size_t entry, u32 frame_size,
			    partial_frame_vec *partial)
{
	const size_t wide_sub = 7;

	for (size_t at = entry; at < min(code.size, entry + MAX_PROLOGUE); at++) {
		size_t next = at + 1 + code__sets_frame_pointer(code, at + 1);
		size_t sub = code__moves_stack(code, next, MODRM_SUB_RSP, frame_size - 2 * WORD);

		if (code.data[at] == PUSH_RBP && (sub || frame_size == 2 * WORD)) {
			partial_frames__add(partial, 0, at + 1, WORD, false);
			partial_frames__add(partial, at + 1, next + sub, 2 * WORD, true);
			return next + sub;
		}
		/* A method that may no longer be entered has a jump over its first instruction. */
		if ((code__moves_stack(code, at, MODRM_SUB_RSP, frame_size - WORD) ||
		     code.data[at] == JMP) &&
		    HAS(code, at + wide_sub, "\x48\x89") &&
		    (HAS(code, at + wide_sub + 2, "\x6c\x24") ||
		     HAS(code, at + wide_sub + 2, "\xac\x24"))) {
			partial_frames__add(partial, 0, at + wide_sub, WORD, false);
			partial_frames__add(partial, at + wide_sub, at + wide_sub + 1, frame_size,
					    false);
			return at + wide_sub + 1;
		}
	}
	partial_frames__add(partial, 0, entry + 1, WORD, false);
	return entry + 1;
}

/* Steps over the poll for a safepoint. Returns the end of the ret or jmp after that, or 0. */
static size_t find_end_of_epilogue(struct span code, size_t at)
{
	static const struct {
		const char *start;
		size_t size;
	} polls[] = {
		{ "\x49\x3b\x67", 4 },			      /* cmp rsp, [r15 + N] */
		{ "\x49\x3b\xa7", 7 }, { "\x0f\x87", 6 },     /* ja */
		{ "\x4d\x8b\x57", 4 },			      /* mov r10, [r15 + N] */
		{ "\x4d\x8b\x97", 7 }, { "\x41\x85\x02", 3 }, /* test [r10], eax */
	};

	for (size_t i = 0; i < ARRAY_SIZE(polls); i++) {
		if (code__has(code, at, polls[i].start, strlen(polls[i].start)))
			at += polls[i].size;
	}
	if (at >= code.size)
		return 0;
	return code.data[at] == RET || code.data[at] == JMP || HAS(code, at, "\x49\xba") ? at + 1 :
											   0;
}

static size_t code__pops(struct span code, size_t at)
{
	size_t prefix = HAS(code, at, "\x41");

	return at + prefix < code.size && (code.data[at + prefix] & 0xf8) == 0x58 ? prefix + 1 : 0;
}

/* To check a subtype, C1 pushes two classes, calls a stub and pops them. */
static bool code__calls_with_pushed_pair(struct span code, size_t at)
{
	size_t pop = code__pops(code, at + CALL_SIZE);

	return at && (code.data[at - 1] & 0xf8) == 0x50 && pop &&
	       code__pops(code, at + CALL_SIZE + pop);
}

void jvm_machine__find_partial_frames(struct span code, size_t entry, u32 frame_size,
				      partial_frame_vec *partial)
{
	for (size_t at = find_prologue(code, entry, frame_size, partial); at < code.size; at++) {
		size_t end;

		if (code.data[at] == CALL && code__calls_with_pushed_pair(code, at))
			partial_frames__add(partial, at, at + CALL_SIZE + 1, frame_size + 2 * WORD,
					    true);
		if (code.data[at] != POP_RBP && code.data[at] != LEAVE)
			continue;
		end = find_end_of_epilogue(code, at + 1);
		if (!end)
			continue;
		if (code.data[at] == POP_RBP) {
			if (frame_size != 2 * WORD &&
			    code__moves_stack(code, at - 4, MODRM_ADD_RSP, frame_size - 2 * WORD) !=
				    4 &&
			    code__moves_stack(code, at - 7, MODRM_ADD_RSP, frame_size - 2 * WORD) !=
				    7)
				continue;
			partial_frames__add(partial, at, at + 1, 2 * WORD, true);
		} else if (end != at + 2 || code.data[at + 1] != RET) {
			continue;
		}
		partial_frames__add(partial, at + 1, end, WORD, false);
	}
}

struct jvm_caller jvm_machine__caller(const struct unwind_state *frame, u32 size, bool has_link)
{
	u64 sp = unwind_state__sp(frame) + size;

	return (struct jvm_caller){ .pc = unwind_state__word(frame, sp, -1),
				    .sp = sp,
				    .fp = has_link ? unwind_state__word(frame, sp, -2) :
						     unwind_state__fp(frame) };
}

/* push rax, which has the return address; push rbp; mov rbp, rsp. */
size_t jvm_machine__entry_size(struct span codelet)
{
	for (size_t at = 0; at < codelet.size; at++) {
		if (HAS(codelet, at, "\x50\x55") && code__sets_frame_pointer(codelet, at + 2))
			return at + 5;
	}
	return codelet.size;
}

unsigned int jvm_machine__sender_sp_register(u32 major __maybe_unused)
{
	return R13;
}

/* The return address is taken off the stack while arguments and locals are put under it. */
void jvm_machine__guess_on_entry(const struct unwind_state *frame, u32 major __maybe_unused,
				 struct jvm_guesses *guesses)
{
	u64 sp = unwind_state__sp(frame), fp = unwind_state__fp(frame);
	u64 top = unwind_state__word(frame, sp, 0), sender = unwind_state__reg(frame, R13);
	u64 popped = unwind_state__reg(frame, RAX);

	jvm_guesses__add(guesses, top, sender, fp);
	jvm_guesses__add(guesses, top, sp + WORD, fp);
	if (top == fp)
		jvm_guesses__add(guesses, unwind_state__word(frame, sp, 1), sender, fp);
	jvm_guesses__add(guesses, popped, sender, fp);
	jvm_guesses__add(guesses, popped, sp, fp);
}

/* leave; pop REG; mov rsp, OTHER; and then REG is jumped to, or pushed again. */
bool jvm_machine__guess_on_exit(const struct unwind_state *frame, struct span interpreter,
				size_t offset, struct jvm_guesses *guesses)
{
	static const u8 dwarf_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	const size_t max_distance = 12;
	u64 sp = unwind_state__sp(frame), fp = unwind_state__fp(frame);

	for (size_t leave = offset - min(offset, max_distance); leave < offset; leave++) {
		struct cursor cur =
			cursor__make(interpreter.data + leave, interpreter.size - leave, false);
		bool is_leave = cursor__u8(&cur) == LEAVE;
		u8 first = cursor__u8(&cur), pop = first == 0x41 ? cursor__u8(&cur) : first;
		size_t mov = cur.pos - interpreter.data, jump = mov + 3;
		u8 prefix = cursor__u8(&cur), opcode = cursor__u8(&cur), modrm = cursor__u8(&cur);
		u64 pc, sender;

		if (!is_leave || (pop & 0xf8) != 0x58 || (prefix & 0xfe) != 0x48 ||
		    opcode != 0x8b || (modrm & 0xf8) != 0xe0)
			continue;
		if (offset > jump &&
		    (HAS(interpreter, jump, "\xff") || HAS(interpreter, jump, "\x41\xff")))
			continue;
		pc = unwind_state__reg(frame, dwarf_numbers[(first == 0x41) * 8 + (pop & 7)]);
		sender = unwind_state__reg(frame, dwarf_numbers[(prefix & 1) * 8 + (modrm & 7)]);
		jvm_guesses__add(guesses, offset < mov ? unwind_state__word(frame, sp, 0) : pc,
				 sender, fp);
		return true;
	}
	return false;
}

#endif
