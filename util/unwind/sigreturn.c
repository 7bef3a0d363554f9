// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/sigreturn.h"

#include <elf.h>

#define CODE(text) .code = (text), .size = sizeof(text) - 1

/* Each loads the number of a system call, and makes it. */
static const struct trampoline {
	const char *code;
	u16 machine;
	u8 size, system_call; /* where that instruction is */
	u16 registers;	      /* how far above the stack pointer they are saved */
} trampolines[] = {
	/* After a siginfo, part of a ucontext and the address of a fault. */
	{ CODE("\x68\x11\x80\xd2\x01\x00\x00\xd4"), .machine = EM_AARCH64, .system_call = 4,
	  .registers = 128 + 176 + 8 },
	/* After the start of a ucontext. */
	{ CODE("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"), .machine = EM_X86_64, .system_call = 7,
	  .registers = 40 },
	{ CODE("\xb8\x0f\x00\x00\x00\x0f\x05"), .machine = EM_X86_64, .system_call = 5,
	  .registers = 40 },
	/* After three arguments, a siginfo and the start of a ucontext; or after one argument. */
	{ CODE("\xb8\xad\x00\x00\x00\xcd\x80"), .machine = EM_386, .system_call = 5,
	  .registers = 12 + 128 + 20 },
	{ CODE("\x58\xb8\x77\x00\x00\x00\xcd\x80"), .machine = EM_386, .registers = 4 },
};

bool sigreturn__build_row(struct cfi_row *row, const struct unwind_arch *arch,
			  const struct unwind_place *place)
{
	for (size_t i = 0; i < ARRAY_SIZE(trampolines); i++) {
		const struct trampoline *known = &trampolines[i];
		/* The place of a return address is the byte before it. */
		const s64 distances[] = { 1, 0, -known->system_call };

		for (size_t j = 0; known->machine == arch->machine && j < ARRAY_SIZE(distances);
		     j++) {
			if (!unwind_place__has_code(place, distances[j], known->code, known->size))
				continue;
			*row = (struct cfi_row){ .kind = ROW_SIGRETURN,
						 .is_signal = true,
						 .frameless = distances[j] > 0,
						 .cfa.offset = known->registers };
			return true;
		}
	}
	return false;
}

/* Which of the saved words has a register, by its DWARF number. The last is the program counter. */
static unsigned int saved_word(const struct unwind_arch *arch, unsigned int reg)
{
	static const u8 x86_64[] = { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 };
	static const u8 x86_32[] = { 11, 10, 9, 8, 7, 6, 5, 4, 14 };

	if (arch->machine == EM_AARCH64)
		return reg;
	return arch->machine == EM_X86_64 ? x86_64[reg] : x86_32[reg];
}

enum step sigreturn__step(const struct cfi_row *row, struct unwind_state *frame)
{
	const struct unwind_arch *arch = frame->arch;
	u64 saved = frame->regs[arch->sp] + row->cfa.offset, word = arch->word_size, value;

	if (!unwind_state__load(frame, saved + saved_word(arch, arch->nr_regs) * word, &frame->pc))
		return STEP_PAST_DUMP;
	frame->known = 0;
	for (unsigned int reg = 0; reg < arch->nr_regs; reg++) {
		if (unwind_state__load(frame, saved + saved_word(arch, reg) * word, &value))
			unwind_state__set(frame, reg, value);
	}
	return STEP_DONE;
}
