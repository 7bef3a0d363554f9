// SPDX-License-Identifier: GPL-2.0-only
/*
 * record --overwrite: only the newest samples reach the file, when a slice ends.
 *
 * They wait here and not in a backward ring of the kernel's, which would overwrite the mappings and
 * names that they need too. Those go to the file as they come.
 */
#include "base/sort.h"
#include "record/stages/table.h"

struct overwrite_stage {
	struct stage stage;
	struct buf samples, others;
	u64 latest;		   /* stands in for the time of an event that has none */
	VEC(struct keyed) by_time; /* where each of the former starts */
};

static struct span overwrite_stage__sample(const struct overwrite_stage *self, size_t index)
{
	const u8 *start = (const u8 *)self->samples.data + self->by_time.items[index].value;

	return (struct span){ start, record__at(start, false).size };
}

/* Keeps the newest, in the order of time. They came a ring at a time. */
static void overwrite_stage__trim(struct overwrite_stage *self, size_t limit)
{
	size_t first = self->by_time.nr, size = 0, nr = 0;
	struct buf kept = { 0 };

	keyed__sort(self->by_time.items, self->by_time.nr);
	while (first && (size += overwrite_stage__sample(self, first - 1).size) <= limit)
		first--;
	for (; first < self->by_time.nr; first++) {
		struct span record = overwrite_stage__sample(self, first);

		self->by_time.items[nr++] =
			(struct keyed){ self->by_time.items[first].key, kept.len };
		buf__add(&kept, record.data, record.size);
	}
	self->by_time.nr = nr;
	buf__exit(&self->samples);
	self->samples = kept;
}

/* What tells of samples goes when they do, or a long run's losses would swamp the few kept. */
static bool grows_old(u32 type)
{
	return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_LOST ||
	       type == PERF_RECORD_LOST_SAMPLES || type == PERF_RECORD_THROTTLE ||
	       type == PERF_RECORD_UNTHROTTLE || type == PERF_RECORD_SWITCH ||
	       type == PERF_RECORD_SWITCH_CPU_WIDE || type == RECORD_CALLCHAIN_DEFERRED;
}

static struct span overwrite_stage__process(struct stage *stage, struct span records)
{
	struct overwrite_stage *self = container_of(stage, struct overwrite_stage, stage);
	struct record record;

	self->others.len = 0;
	for (struct span rest = records; records__next(&rest, &record);) {
		struct sample sample;
		u64 time = self->latest;

		if (!grows_old(record.type)) {
			buf__add(&self->others, record.data, record.size);
			continue;
		}
		if (recording__decode(stage->layout, &record, &sample) && sample.time &&
		    sample.time != UINT64_MAX)
			time = sample.time;
		self->latest = max(self->latest, time);
		vec__push(&self->by_time, (struct keyed){ time, self->samples.len });
		buf__add(&self->samples, record.data, record.size);
	}
	if (self->samples.len > 2 * stage->ctx->kept_size)
		overwrite_stage__trim(self, stage->ctx->kept_size);
	return buf__span(&self->others);
}

static int overwrite_stage__end_slice(struct stage *stage, struct slice *slice __maybe_unused,
				      struct error *err __maybe_unused)
{
	struct overwrite_stage *self = container_of(stage, struct overwrite_stage, stage);

	overwrite_stage__trim(self, stage->ctx->kept_size);
	stage__emit(stage, buf__span(&self->samples));
	self->samples.len = self->by_time.nr = 0;
	return 0;
}

static void overwrite_stage__exit(struct stage *stage)
{
	struct overwrite_stage *self = container_of(stage, struct overwrite_stage, stage);

	buf__exit(&self->samples);
	buf__exit(&self->others);
	vec__exit(&self->by_time);
}

static bool overwrite_stage__is_wanted(const struct record_options *options)
{
	return options->overwrite;
}

const struct stage_ops overwrite_stage = {
	.name = "overwrite",
	.size = sizeof(struct overwrite_stage),
	.is_wanted = overwrite_stage__is_wanted,
	.process = overwrite_stage__process,
	.end_slice = overwrite_stage__end_slice,
	.exit = overwrite_stage__exit,
};
