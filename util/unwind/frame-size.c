// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/frame-size.h"

#include "object/x86-length.h"

#define MAX_FRAME_SIZE (1 << 24)
#define MAX_CALL_SIZE  7
#define DIRECT_CALL    0xe8
#define DIRECT_SIZE    5
#define REG_SP	       4
#define REG_BP	       5

enum effect {
	EFFECT_NONE,
	EFFECT_GROWS,	 /* the stack, by an amount that may be negative */
	EFFECT_UNKNOWN,	 /* the same by some amount */
	EFFECT_SETS_FP,	 /* mov %rsp,%rbp */
	EFFECT_BRANCHES, /* but for a call */
};

static s64 last_bytes(struct span code, size_t size)
{
	return size == 1 ? (int8_t)code.data[code.size - 1] :
			   (s32)load_u32(code.data + code.size - 4, HOST_BIG_ENDIAN);
}

/* For an instruction of 64 bits with operands, given from its opcode on. */
static enum effect wide_effect(struct span code, u8 rex, s64 *growth)
{
	u8 opcode = code.data[0], mode = code.data[1] >> 6, operation = code.data[1] >> 3 & 7;
	u8 reg = operation | (rex & 4) << 1, rm = (code.data[1] & 7) | (rex & 1) << 3;
	bool writes_rm = opcode == 0x89 || opcode == 0x29 || opcode == 0x01 || opcode == 0x21;
	bool writes_reg = opcode == 0x8b || opcode == 0x2b || opcode == 0x03 || opcode == 0x8d;

	if (mode == 3 && ((opcode == 0x89 && reg == REG_SP && rm == REG_BP) ||
			  (opcode == 0x8b && reg == REG_BP && rm == REG_SP)))
		return EFFECT_SETS_FP;
	if ((opcode == 0x83 || opcode == 0x81) && mode == 3 && rm == REG_SP && operation != 7) {
		*growth = last_bytes(code, opcode == 0x83 ? 1 : 4) * (operation ? 1 : -1);
		return operation == 0 || operation == 5 ? EFFECT_GROWS : EFFECT_UNKNOWN;
	}
	/* An epilogue takes the stack pointer from the frame pointer. */
	if ((writes_rm && mode == 3 && rm == REG_SP && reg != REG_BP) ||
	    (writes_reg && reg == REG_SP && rm != REG_BP))
		return EFFECT_UNKNOWN;
	return EFFECT_NONE;
}

static enum effect instruction__effect(struct span code, s64 *growth)
{
	u8 rex = 0, opcode, operation;

	/* The prefixes of "rep ret", "bnd jmp" and "notrack jmp", and then REX. */
	while (code.size > 1 && (*code.data == 0xf2 || *code.data == 0xf3 || *code.data == 0x3e ||
				 (*code.data & 0xf0) == 0x40)) {
		rex = (*code.data & 0xf0) == 0x40 ? *code.data : 0;
		code = (struct span){ code.data + 1, code.size - 1 };
	}
	opcode = code.data[0];
	operation = code.size > 1 ? code.data[1] >> 3 & 7 : 0;
	*growth = (opcode & 0xf8) == 0x58 ? -8 : 8;
	if ((opcode & 0xf0) == 0x50 || opcode == 0x68 || opcode == 0x6a ||
	    (opcode == 0xff && operation == 6))
		return EFFECT_GROWS;
	if ((opcode & 0xf0) == 0x70 || opcode == 0xc3 || opcode == 0xe9 || opcode == 0xeb ||
	    (opcode == 0xff && operation == 4) ||
	    (opcode == 0x0f && code.size > 1 && (code.data[1] & 0xf0) == 0x80))
		return EFFECT_BRANCHES;
	return rex & 8 && code.size > 1 ? wide_effect(code, rex, growth) : EFFECT_NONE;
}

/*
 * A compiler has the stack at one depth at every branch between prologue and epilogue. Only the
 * arguments of a call go beyond that, with no branch between them and the call.
 */
u32 x86_function__frame_distance(struct span code, size_t at)
{
	s64 depth = 0, usual = -1, found = -1, growth;
	bool has_frame = false, is_known = true;

	for (size_t i = 0, size; i < code.size; i += size) {
		enum effect effect;

		size = x86__instruction_length((struct span){ code.data + i, code.size - i });
		if (!size) {
			is_known = false;
			break;
		}
		if (has_frame && i <= at && at < i + size)
			found = depth;
		effect = instruction__effect((struct span){ code.data + i, size }, &growth);
		if (effect == EFFECT_SETS_FP && !has_frame)
			has_frame = true;
		else if (effect == EFFECT_GROWS && has_frame)
			depth += growth;
		else if (effect == EFFECT_BRANCHES && has_frame)
			depth = usual = usual < 0 ? depth : usual;
		else if (effect == EFFECT_UNKNOWN)
			is_known = false;
	}
	if (found < 0 || found > MAX_FRAME_SIZE)
		return DISTANCE_IS_LEAST;
	return (u32)found | (is_known ? 0 : DISTANCE_IS_LEAST);
}

enum caller {
	CALLER_NONE,
	CALLER_POSSIBLE, /* it is after a call, or in code that cannot be read */
	CALLER_CERTAIN,	 /* it is after a call of this very function */
};

static enum caller judge_return_address(const struct unwind_input *input, u64 address, u64 start)
{
	u8 code[MAX_CALL_SIZE];
	struct unwind_place place;

	input->resolve(input->ctx, address, true, &place);
	if (!place.dso)
		return CALLER_NONE;
	if (!dso__traits(place.dso)->mapped_from_file)
		return dso__lang(place.dso) == LANG_JIT ? CALLER_POSSIBLE : CALLER_NONE;
	if (place.offset < sizeof(code) || dso__read(place.dso, place.offset + 1 - sizeof(code),
						     code, sizeof(code)) != sizeof(code))
		return CALLER_NONE;
	if (code[sizeof(code) - DIRECT_SIZE] == DIRECT_CALL)
		return address + last_bytes((struct span){ code, sizeof(code) }, 4) == start ?
			       CALLER_CERTAIN :
			       CALLER_POSSIBLE;
	for (size_t i = 0; i + 1 < sizeof(code); i++) {
		const struct span rest = { code + i, sizeof(code) - i };

		if (code[i] == 0xff && (code[i + 1] >> 3 & 7) == 2 &&
		    x86__instruction_length(rest) == rest.size)
			return CALLER_POSSIBLE;
	}
	return CALLER_NONE;
}

/*
 * Where the distance is not known, the space between may hold what is left of earlier calls, even
 * of this function. So a frame record counts only if no other one could be the function's.
 */
void unwind_state__find_frame_pointer(struct unwind_state *frame, const struct unwind_input *input,
				      u64 start, u32 distance)
{
	u64 record = frame->regs[frame->arch->sp] + (distance & ~DISTANCE_IS_LEAST), found = 0;
	u64 address;

	if (!(distance & DISTANCE_IS_LEAST)) {
		if (!unwind_state__load(frame, record + sizeof(u64), &address) ||
		    judge_return_address(input, address, start) != CALLER_NONE)
			unwind_state__set(frame, frame->arch->fp, record);
		return;
	}
	for (record = round_up(record, 16); unwind_state__load(frame, record + 8, &address);
	     record += 16) {
		/* A direct call reaches no further than this. */
		if (address - start + BIT(31) >= BIT(32) ||
		    judge_return_address(input, address, start) != CALLER_CERTAIN)
			continue;
		if (found)
			return;
		found = record;
	}
	if (found)
		unwind_state__set(frame, frame->arch->fp, found);
}
