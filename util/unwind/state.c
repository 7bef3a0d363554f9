// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/state.h"

#include <elf.h>

static const struct unwind_arch x86_64 = {
	.machine = EM_X86_64,
	.word_size = 8,
	.sp = 7,
	.fp = 6,
	.ra = 16,
	.nr_regs = 16,
	.perf_ip = 8,
	.perf_regs = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23 },
};

static const struct unwind_arch x86_32 = {
	.machine = EM_386,
	.word_size = 4,
	.sp = 4,
	.fp = 5,
	.ra = 8,
	.nr_regs = 8,
	.perf_ip = 8,
	.perf_regs = { 0, 2, 3, 1, 7, 6, 4, 5 },
};

static const struct unwind_arch aarch64 = {
	.machine = EM_AARCH64,
	.word_size = 8,
	.sp = 31,
	.fp = 29,
	.ra = 30,
	.has_lr = true,
	.nr_regs = 32,
	.perf_ip = 32,
	.perf_regs = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
		       16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
};

const struct unwind_arch *unwind_arch__find(u16 machine, bool is_32bit)
{
	if (machine == EM_X86_64 || machine == EM_386)
		return is_32bit || machine == EM_386 ? &x86_32 : &x86_64;
	return machine == EM_AARCH64 && !is_32bit ? &aarch64 : NULL;
}
