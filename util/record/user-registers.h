/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LIVEPERF_RECORD_USER_REGISTERS_H
#define LIVEPERF_RECORD_USER_REGISTERS_H

#include "format/sample.h"

/* By perf's numbers. */
#ifdef __aarch64__
#define SP_REGISTER 31
#define IP_REGISTER 32
#else
#define SP_REGISTER 7
#define IP_REGISTER 8
#endif

/* The sample has user registers, and @mask, the event's sample_regs_user, has bit @number. */
static inline u64 sample__user_register(const struct sample *sample, u64 mask, int number)
{
	size_t index = __builtin_popcountll(mask & (BIT(number) - 1));

	return load_u64(sample->user_regs.values + index * sizeof(u64), false);
}

#endif
