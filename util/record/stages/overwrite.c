// SPDX-License-Identifier: GPL-2.0-only
/*
 * record --overwrite: only the newest samples reach the file, when a slice ends.
 *
 * They wait here and not in a backward ring of the kernel's, which would overwrite the mappings and
 * names that they need too. The records of processes wait among them, and when they grow old they
 * go to a census, which the file begins with. Those of the kernel go to the file as they come.
 */
#include "base/sort.h"
#include "live/census.h"
#include "record/stages/table.h"

/* The records of processes may take this much, or as much as the samples if that is more. */
#define MIN_TASK_RECORDS_SIZE (16 << 20)

struct overwrite_stage {
	struct stage stage;
	struct buf held, others;
	size_t samples_size;	   /* of those in ->held */
	u64 latest;		   /* stands in for the time of a record that has none */
	u64 oldest;		   /* no record in ->held is older */
	VEC(struct keyed) by_time; /* where each of them starts */
	struct census before;	   /* the processes as they were before the first of them */
};

static struct overwrite_stage *to_overwrite_stage(struct stage *stage)
{
	return container_of(stage, struct overwrite_stage, stage);
}

static struct record overwrite_stage__record(const struct overwrite_stage *self, size_t index)
{
	return record__at((const u8 *)self->held.data + self->by_time.items[index].value, false);
}

static size_t overwrite_stage__task_limit(const struct overwrite_stage *self)
{
	return max(self->stage.ctx->kept_size, MIN_TASK_RECORDS_SIZE);
}

/* Returns how many of the oldest records, in the order of time, there is no room for. */
static size_t overwrite_stage__count_old(const struct overwrite_stage *self)
{
	size_t samples_size = 0, tasks_size = 0, first = self->by_time.nr;

	for (; first; first--) {
		struct record record = overwrite_stage__record(self, first - 1);

		*(record__tells_of_task(&record) ? &tasks_size : &samples_size) += record.size;
		if (samples_size > self->stage.ctx->kept_size ||
		    tasks_size > overwrite_stage__task_limit(self))
			break;
	}
	return first;
}

/* Moves the @nr oldest records into the census, and puts the others in the order of time. */
static void overwrite_stage__expire(struct overwrite_stage *self, size_t nr)
{
	struct buf held = { 0 };

	self->samples_size = 0;
	for (size_t i = 0; i < self->by_time.nr; i++) {
		struct record record = overwrite_stage__record(self, i);
		u64 time = self->by_time.items[i].key;

		if (i < nr) {
			census__note(&self->before, self->stage.layout, &record);
			self->oldest = time;
			continue;
		}
		self->by_time.items[i - nr] = (struct keyed){ time, held.len };
		self->samples_size += record__tells_of_task(&record) ? 0 : record.size;
		buf__add(&held, record.data, record.size);
	}
	self->by_time.nr -= nr;
	buf__exit(&self->held);
	self->held = held;
	census__forget(&self->before, self->oldest - min(self->oldest, STRAGGLER_NS));
}

static void overwrite_stage__trim(struct overwrite_stage *self)
{
	keyed__sort(self->by_time.items, self->by_time.nr);
	overwrite_stage__expire(self, overwrite_stage__count_old(self));
}

static void overwrite_stage__hold(struct overwrite_stage *self, const struct record *record)
{
	struct sample sample;
	u64 time = self->latest;

	if (recording__decode(self->stage.layout, record, &sample) && sample.time &&
	    sample.time != UINT64_MAX)
		time = sample.time;
	self->latest = max(self->latest, time);
	self->samples_size += record__tells_of_task(record) ? 0 : record->size;
	vec__push(&self->by_time, (struct keyed){ time, self->held.len });
	buf__add(&self->held, record->data, record->size);
}

static struct span overwrite_stage__process(struct stage *stage, struct span records)
{
	struct overwrite_stage *self = to_overwrite_stage(stage);
	struct record record;

	self->others.len = 0;
	for (struct span rest = records; records__next(&rest, &record);) {
		/* What tells of samples goes when they do, or old losses would swamp those kept. */
		if (record_type__tells_of_samples(record.type) || record__tells_of_task(&record))
			overwrite_stage__hold(self, &record);
		else
			buf__add(&self->others, record.data, record.size);
	}
	if (self->samples_size > 2 * stage->ctx->kept_size ||
	    self->held.len - self->samples_size > 2 * overwrite_stage__task_limit(self))
		overwrite_stage__trim(self);
	return buf__span(&self->others);
}

static u64 overwrite_stage__oldest(struct stage *stage)
{
	return to_overwrite_stage(stage)->oldest;
}

static int overwrite_stage__end_slice(struct stage *stage, struct slice *slice __maybe_unused,
				      struct error *err __maybe_unused)
{
	struct overwrite_stage *self = to_overwrite_stage(stage);

	overwrite_stage__trim(self);
	self->others.len = 0;
	census__describe(&self->before, stage->layout, &self->others);
	stage__emit(stage, buf__span(&self->others));
	stage__emit(stage, buf__span(&self->held));
	overwrite_stage__expire(self, self->by_time.nr);
	return 0;
}

static void overwrite_stage__exit(struct stage *stage)
{
	struct overwrite_stage *self = to_overwrite_stage(stage);

	buf__exit(&self->held);
	buf__exit(&self->others);
	vec__exit(&self->by_time);
	census__exit(&self->before);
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
	.oldest = overwrite_stage__oldest,
	.end_slice = overwrite_stage__end_slice,
	.exit = overwrite_stage__exit,
};
