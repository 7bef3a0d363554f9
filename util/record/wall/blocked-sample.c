// SPDX-License-Identifier: GPL-2.0-only
#include "record/wall/blocked-sample.h"

#include "record/user-registers.h"
#include "unwind/unwind.h"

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

u64 look__place(const struct look *look)
{
	return look->pc ? hash_pair(look->sp, look->pc) | 1 : 0;
}

u64 sample__place(const struct sample *sample, const struct evsel *evsel)
{
	u64 mask = evsel->attr.sample_regs_user;

	if (!sample->user_regs.values)
		return 0;
	return look__place(
		&(struct look){ .sp = sample__user_register(sample, mask, SP_REGISTER),
				.pc = sample__user_register(sample, mask, IP_REGISTER) });
}
