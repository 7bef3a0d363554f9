// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/frame-size.h"

#include "base/alloc.h"
#include "object/x86/x86-effect.h"

#define MAX_FRAME_SIZE (1 << 24)

enum effect {
	EFFECT_NONE,
	EFFECT_GROWS,	 /* the stack, by an amount that may be negative */
	EFFECT_UNKNOWN,	 /* the same by some amount */
	EFFECT_SETS_FP,	 /* mov %rsp,%rbp */
	EFFECT_LEAVES,	 /* an epilogue takes the stack pointer from the frame pointer */
	EFFECT_BRANCHES, /* but for a call */
};

static enum effect x86_effect__on_depth(const struct x86_effect *effect, s64 *growth)
{
	if (effect->action == X86_PUSH || effect->action == X86_POP) {
		*growth = effect->action == X86_PUSH ? 8 : -8;
		return EFFECT_GROWS;
	}
	if (effect->action > X86_CALL)
		return effect->action == X86_TRAP ? EFFECT_NONE : EFFECT_BRANCHES;
	if (effect->action == X86_LEAVE)
		return EFFECT_LEAVES;
	if (effect->action == X86_SET && effect->to == X86_BP && effect->from == X86_SP &&
	    !effect->amount)
		return EFFECT_SETS_FP;
	if (effect->to != X86_SP || effect->action == X86_STORE)
		return EFFECT_NONE;
	*growth = -(s64)effect->amount;
	if (effect->action == X86_SET && effect->from == X86_SP)
		return EFFECT_GROWS;
	return effect->action == X86_SET && effect->from == X86_BP ? EFFECT_LEAVES : EFFECT_UNKNOWN;
}

static bool function__read(struct span code, size_t offset, struct x86_effect *effect)
{
	return x86_effect__read(effect, (struct span){ code.data + offset, code.size - offset });
}

/* Returns whether each byte is one that a jump goes to, to be freed; or NULL if it is not all code.
 */
static bool *function__find_targets(struct span code)
{
	bool *is_target = xcalloc(code.size + 1, sizeof(*is_target));
	struct x86_effect effect;

	for (size_t i = 0; i < code.size; i += effect.length) {
		if (!function__read(code, i, &effect)) {
			free(is_target);
			return NULL;
		}
		if (effect.action == X86_BRANCH || effect.action == X86_JUMP)
			is_target[min(i + effect.length + effect.amount, code.size)] = true;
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

/* Such a loop runs until the stack pointer is at r11, which gcc and clang set just before it. */
static void depth__note_probe(struct depth *depth, const struct x86_effect *effect)
{
	const u8 r11 = 11;

	if (effect->action == X86_SET && effect->to == r11 &&
	    (effect->from == X86_SP || effect->from == r11))
		depth->probed = depth->now - effect->amount;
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

static void depth__step(struct depth *depth, const struct x86_effect *instruction)
{
	s64 growth = 0;
	enum effect effect = x86_effect__on_depth(instruction, &growth);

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
	struct x86_effect instruction;
	s64 found = -1;

	for (size_t i = 0; is_target && function__read(code, i, &instruction);) {
		if (is_target[i] && !depth.probed)
			depth__meet_branch(&depth);
		if (depth.has_frame && i <= at && at < i + instruction.length)
			found = depth.now;
		depth__step(&depth, &instruction);
		i += instruction.length;
		if (depth.has_frame && is_target[i] && function__has_probe_loop(code, i))
			depth__note_probe(&depth, &instruction);
	}
	return depth.is_unknown || found < 0 || found > MAX_FRAME_SIZE ? UNKNOWN_DISTANCE :
									 (u32)found;
}
