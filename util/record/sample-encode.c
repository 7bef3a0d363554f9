// SPDX-License-Identifier: GPL-2.0-only
#include "record/sample-encode.h"

static void add_user_dump(const struct evsel *evsel, const struct sample *sample, struct buf *out)
{
	size_t room = round_up(sample->stack.size, sizeof(u64));

	if (evsel__has(evsel, PERF_SAMPLE_REGS_USER)) {
		buf__u64(out, sample->user_regs.abi);
		if (sample->user_regs.abi)
			buf__add(out, sample->user_regs.values,
				 __builtin_popcountll(evsel->attr.sample_regs_user) * sizeof(u64));
	}
	if (!evsel__has(evsel, PERF_SAMPLE_STACK_USER))
		return;
	buf__u64(out, room);
	if (!room)
		return;
	buf__add(out, sample->stack.data, sample->stack.size);
	buf__fill(out, 0, (ssize_t)(room - sample->stack.size));
	buf__u64(out, sample->stack.size);
}

void sample__encode(const struct evsel *evsel, const struct sample *sample, u16 misc,
		    struct buf *out)
{
	size_t start = record__begin(out, PERF_RECORD_SAMPLE, misc);

	if (evsel__has(evsel, PERF_SAMPLE_IDENTIFIER))
		buf__u64(out, sample->id);
	if (evsel__has(evsel, PERF_SAMPLE_IP))
		buf__u64(out, sample->ip);
	if (evsel__has(evsel, PERF_SAMPLE_TID)) {
		buf__u32(out, sample->pid);
		buf__u32(out, sample->tid);
	}
	if (evsel__has(evsel, PERF_SAMPLE_TIME))
		buf__u64(out, sample->time);
	if (evsel__has(evsel, PERF_SAMPLE_CPU)) {
		buf__u32(out, sample->cpu);
		buf__u32(out, 0);
	}
	if (evsel__has(evsel, PERF_SAMPLE_PERIOD))
		buf__u64(out, sample->period);
	if (evsel__has(evsel, PERF_SAMPLE_CALLCHAIN)) {
		buf__u64(out, sample->callchain.nr);
		buf__add(out, sample->callchain.data, sample->callchain.nr * sizeof(u64));
	}
	if (evsel__has(evsel, PERF_SAMPLE_RAW)) {
		size_t room = round_up(sizeof(u32) + sample->raw.size, sizeof(u64)) - sizeof(u32);

		buf__u32(out, room);
		buf__add(out, sample->raw.data, sample->raw.size);
		buf__fill(out, 0, (ssize_t)(room - sample->raw.size));
	}
	add_user_dump(evsel, sample, out);
	record__end(out, start, NULL, NULL);
}
