// SPDX-License-Identifier: GPL-2.0-only
#include "record/wall/blocked-sample.h"

#include "unwind/unwind.h"

/* By perf's numbers. */
#ifdef __aarch64__
#define SP_REGISTER 31
#define IP_REGISTER 32
#else
#define SP_REGISTER 7
#define IP_REGISTER 8
#endif

void blocked_sample__init(struct blocked_sample *blocked, const struct evsel *evsel,
			  const struct look *look)
{
	u64 *value = blocked->registers;

	for (u64 mask = evsel->attr.sample_regs_user; mask; mask &= mask - 1) {
		int number = __builtin_ctzll(mask);

		*value++ = number == SP_REGISTER ? look->sp :
			   number == IP_REGISTER ? look->pc :
						   UNKNOWN_REGISTER;
	}
	blocked->sample = (struct sample){
		.ip = look->pc,
		.id = evsel->ids.nr ? evsel->ids.items[0] : 0,

		.user_regs = { .abi = look->is_32bit ? PERF_SAMPLE_REGS_ABI_32 :
						       PERF_SAMPLE_REGS_ABI_64,
			       .values = (const u8 *)blocked->registers },
		.stack = buf__span(&look->stack),
	};
}

static u64 sample__user_register(const struct sample *sample, const struct evsel *evsel, int number)
{
	size_t index = __builtin_popcountll(evsel->attr.sample_regs_user & (BIT(number) - 1));

	return load_u64(sample->user_regs.values + index * sizeof(u64), false);
}

u64 look__place(const struct look *look)
{
	return look->pc ? hash_pair(look->sp, look->pc) | 1 : 0;
}

u64 sample__place(const struct sample *sample, const struct evsel *evsel)
{
	if (!sample->user_regs.values)
		return 0;
	return look__place(
		&(struct look){ .sp = sample__user_register(sample, evsel, SP_REGISTER),
				.pc = sample__user_register(sample, evsel, IP_REGISTER) });
}
