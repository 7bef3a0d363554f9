// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/frame-size.h"

#include "object/x86-length.h"

#define MAX_FRAME_SIZE (1 << 24)
#define MAX_CALL_SIZE  7

#define REG_SP 4
#define REG_BP 5

enum effect {
	EFFECT_NONE,
	EFFECT_GROWS,	 /* the stack, by an amount that may be negative */
	EFFECT_UNKNOWN,	 /* the same by some amount */
	EFFECT_SETS_FP,	 /* mov %rsp,%rbp */
	EFFECT_LEAVES,	 /* an epilogue takes the stack pointer from the frame pointer */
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
	if (writes_rm && mode == 3 && rm == REG_SP)
		return reg == REG_BP ? EFFECT_LEAVES : EFFECT_UNKNOWN;
	if (writes_reg && reg == REG_SP)
		return rm == REG_BP && (opcode == 0x8d || mode == 3) ? EFFECT_LEAVES :
								       EFFECT_UNKNOWN;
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
	if (opcode == 0xc9)
		return EFFECT_LEAVES;
	return rex & 8 && code.size > 1 ? wide_effect(code, rex, growth) : EFFECT_NONE;
}

/* Returns where a direct jump at @offset goes, or SIZE_MAX. */
static size_t instruction__target(struct span code, size_t offset)
{
	u8 opcode = code.data[0];
	bool is_short = code.size == 2 && ((opcode & 0xf0) == 0x70 || opcode == 0xeb);
	bool is_near = (code.size == 5 && opcode == 0xe9) ||
		       (code.size == 6 && opcode == 0x0f && (code.data[1] & 0xf0) == 0x80);

	return is_short || is_near ? offset + code.size + last_bytes(code, is_short ? 1 : 4) :
				     SIZE_MAX;
}

/* Returns whether each byte is one that a jump goes to, to be freed; or NULL if it is not all code.
 */
static bool *function__find_targets(struct span code)
{
	bool *is_target = xcalloc(code.size + 1, sizeof(*is_target));

	for (size_t i = 0, size, target; i < code.size; i += size) {
		size = x86__instruction_length((struct span){ code.data + i, code.size - i });
		if (!size) {
			free(is_target);
			return NULL;
		}
		target = instruction__target((struct span){ code.data + i, size }, i);
		is_target[min(target, code.size)] = true;
	}
	return is_target;
}

/* How deep the stack is below the frame pointer, from one instruction to the next. */
struct depth {
	s64 now;
	s64 usual;  /* between prologue and epilogue; negative until that is known */
	s64 probed; /* what a loop that touches each page of a large frame will come to, or 0 */
	bool has_frame, is_unknown;
};

static bool instruction__is(struct span code, const char *start, size_t size)
{
	return code.size == size && !memcmp(code.data, start, strlen(start));
}

/* Such a loop runs until the stack pointer is at r11, which gcc and clang set in these ways. */
static void depth__note_probe(struct depth *depth, struct span code)
{
	if (instruction__is(code, "\x4c\x8d\x9c\x24", 8))
		depth->probed = depth->now - last_bytes(code, 4);
	else if (instruction__is(code, "\x49\x81\xeb", 7))
		depth->probed = depth->now + last_bytes(code, 4);
}

/*
 * A compiler has the stack at one depth at every jump and label between prologue and epilogue. Only
 * the arguments of a call go beyond that, with neither between them and the call.
 */
static void depth__meet_branch(struct depth *depth)
{
	if (depth->has_frame)
		depth->now = depth->usual = depth->usual < 0 ? depth->now : depth->usual;
}

static void depth__step(struct depth *depth, struct span code)
{
	s64 growth;
	enum effect effect = instruction__effect(code, &growth);

	depth->is_unknown |= effect == EFFECT_UNKNOWN;
	depth->has_frame |= effect == EFFECT_SETS_FP;
	if (!depth->has_frame)
		return;
	if (effect == EFFECT_GROWS) {
		depth->now += growth;
	} else if (effect == EFFECT_LEAVES) {
		depth->usual = depth->usual < 0 ? depth->now : depth->usual;
		depth->now = -1;
	} else if (effect == EFFECT_BRANCHES && depth->probed) {
		depth->is_unknown |= depth->now >= depth->probed;
		depth->now = depth->probed;
		depth->probed = 0;
	} else if (effect == EFFECT_BRANCHES) {
		depth->is_unknown |= depth->usual >= 0 && depth->now > depth->usual;
		depth__meet_branch(depth);
	}
}

/* Returns whether the instruction at @offset takes a page, as the head of such a loop does. */
static bool function__has_probe_loop(struct span code, size_t offset)
{
	static const char take_page[] = "\x48\x81\xec\x00\x10\x00\x00";

	return code.size - offset >= sizeof(take_page) - 1 &&
	       !memcmp(code.data + offset, take_page, sizeof(take_page) - 1);
}

u32 x86_function__frame_distance(struct span code, size_t at)
{
	__autofree bool *is_target = function__find_targets(code);
	struct depth depth = { .usual = -1 };
	s64 found = -1;

	for (size_t i = 0; is_target && i < code.size;) {
		struct span instruction = { code.data + i, code.size - i };

		instruction.size = x86__instruction_length(instruction);
		if (is_target[i] && !depth.probed)
			depth__meet_branch(&depth);
		if (depth.has_frame && i <= at && at < i + instruction.size)
			found = depth.now;
		depth__step(&depth, instruction);
		i += instruction.size;
		if (depth.has_frame && is_target[i] && function__has_probe_loop(code, i))
			depth__note_probe(&depth, instruction);
	}
	return depth.is_unknown || found < 0 || found > MAX_FRAME_SIZE ? UNKNOWN_DISTANCE :
									 (u32)found;
}

static bool place__has(const struct unwind_place *place, s64 distance, u8 *code, size_t size)
{
	return dso__read(place->dso, place->offset + distance, code, size) == (ssize_t)size;
}

/* It follows a call, is where a signal handler returns to, or is in code that a runtime has made.
 */
static bool is_return_address(const struct unwind_input *input, u64 address)
{
	static const char sigreturn[] = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05";
	u8 code[MAX_CALL_SIZE], next[sizeof(sigreturn) - 1];
	struct unwind_place place;

	input->resolve(input->ctx, address, false, &place);
	if (!place.dso || !dso__traits(place.dso)->mapped_from_file)
		return place.dso && dso__lang(place.dso) == LANG_JIT;
	if (place__has(&place, 0, next, sizeof(next)) && !memcmp(next, sigreturn, sizeof(next)))
		return true;
	if (!place__has(&place, -(s64)sizeof(code), code, sizeof(code)))
		return false;
	for (size_t i = 0; i + 1 < sizeof(code); i++) {
		const struct span rest = { code + i, sizeof(code) - i };

		if ((code[i] == 0xe8 || (code[i] == 0xff && (code[i + 1] >> 3 & 7) == 2)) &&
		    x86__instruction_length(rest) == rest.size)
			return true;
	}
	return false;
}

void unwind_state__set_frame_pointer(struct unwind_state *frame, const struct unwind_input *input,
				     u32 distance)
{
	u64 record = frame->regs[frame->arch->sp] + distance, address;

	/* If the dump ends before it, the step will say that. */
	if (distance != UNKNOWN_DISTANCE &&
	    (!unwind_state__load(frame, record + sizeof(u64), &address) ||
	     is_return_address(input, address)))
		unwind_state__set(frame, frame->arch->fp, record);
}
