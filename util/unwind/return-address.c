// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/return-address.h"

#include "object/x86/x86-effect.h"

/* Without its prefixes, which leave the rest a call. */
#define MAX_CALL_SIZE 7

static bool aarch64_code__is_call(const u8 *code)
{
	u32 instruction = load_u32(code, HOST_BIG_ENDIAN);

	/* bl, and blr with or without authentication */
	return (instruction & 0xfc000000) == 0x94000000 || (instruction & 0xfee00000) == 0xd6200000;
}

static bool x86_code__ends_in_call(const u8 *code, size_t size)
{
	struct x86_effect effect;

	for (size_t i = 0; i < size; i++) {
		if (x86_effect__read(&effect, (struct span){ code + i, size - i }) &&
		    effect.action == X86_CALL && effect.length == size - i)
			return true;
	}
	return false;
}

bool unwind_place__may_end_call(const struct unwind_place *place, const struct unwind_arch *arch)
{
	size_t size = arch->has_lr ? sizeof(u32) : MAX_CALL_SIZE;
	u8 code[MAX_CALL_SIZE];

	if (dso__read(place->dso, place->offset + 1 - size, code, size) != (ssize_t)size)
		return true;
	return arch->has_lr ? aarch64_code__is_call(code) : x86_code__ends_in_call(code, size);
}

/* 0xdeadbeef, or a pattern that repeats, such as 0xdeaddeaddeaddead and -1. */
bool word__is_filler(u64 word)
{
	return word == 0xdeadbeef || word >> 32 == (u32)word;
}
