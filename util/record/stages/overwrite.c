// SPDX-License-Identifier: GPL-2.0-only
/*
 * record --overwrite: only the newest samples reach the file, when a slice ends.
 *
 * They wait here and not in a backward ring of the kernel's, which would overwrite the mappings and
 * names that they need too. Those go to the file as they come.
 */
#include "base/sort.h"
#include "format/sample.h"
#include "record/hooks.h"
#include "record/recorder-stream.h"

struct overwrite_hook {
	struct record_hook hook;
	struct buf samples, others;
	u64 latest;		   /* stands in for the time of an event that has none */
	VEC(struct keyed) by_time; /* where each of the former starts */
};

static struct span overwrite_hook__sample(const struct overwrite_hook *self, size_t index)
{
	const u8 *start = (const u8 *)self->samples.data + self->by_time.items[index].value;

	return (struct span){ start, record__at(start, false).size };
}

/* Keeps the newest, in the order of time. They came a ring at a time. */
static void overwrite_hook__trim(struct overwrite_hook *self, size_t limit)
{
	size_t first = self->by_time.nr, size = 0, nr = 0;
	struct buf kept = { 0 };

	keyed__sort(self->by_time.items, self->by_time.nr);
	while (first && (size += overwrite_hook__sample(self, first - 1).size) <= limit)
		first--;
	for (; first < self->by_time.nr; first++) {
		struct span record = overwrite_hook__sample(self, first);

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

static void overwrite_hook__records(struct record_hook *hook, struct recorder *rec,
				    struct span *records)
{
	struct overwrite_hook *self = container_of(hook, struct overwrite_hook, hook);
	struct perf_event_header header;
	struct span record;

	self->others.len = 0;
	for (struct span rest = *records; records__next(&rest, &header, &record);) {
		u64 time;

		if (!grows_old(header.type)) {
			buf__add(&self->others, record.data, record.size);
			continue;
		}
		time = recorder__time_of(rec, record) ?: self->latest;
		self->latest = max(self->latest, time);
		vec__push(&self->by_time, (struct keyed){ time, self->samples.len });
		buf__add(&self->samples, record.data, record.size);
	}
	*records = buf__span(&self->others);
	if (self->samples.len > 2 * rec->kept_size)
		overwrite_hook__trim(self, rec->kept_size);
}

static int overwrite_hook__finish(struct record_hook *hook, struct recorder *rec,
				  struct error *err __maybe_unused)
{
	struct overwrite_hook *self = container_of(hook, struct overwrite_hook, hook);
	struct perf_event_header header;
	struct span kept, record;

	overwrite_hook__trim(self, rec->kept_size);
	kept = buf__span(&self->samples);
	rec->slice = (struct record_totals){ .bytes = rec->slice.bytes };
	for (struct span rest = kept; records__next(&rest, &header, &record);) {
		if (header.type == PERF_RECORD_SAMPLE)
			recorder__count_in_slice(rec, record);
	}
	recorder__emit_after(rec, hook, kept);
	self->samples.len = self->by_time.nr = 0;
	return 0;
}

static void overwrite_hook__destroy(struct record_hook *hook)
{
	struct overwrite_hook *self = container_of(hook, struct overwrite_hook, hook);

	buf__exit(&self->samples);
	buf__exit(&self->others);
	vec__exit(&self->by_time);
	free(self);
}

struct record_hook *overwrite_hook__new(void)
{
	struct overwrite_hook *self = xcalloc(1, sizeof(*self));

	self->hook = (struct record_hook){ .records = overwrite_hook__records,
					   .finish = overwrite_hook__finish,
					   .destroy = overwrite_hook__destroy };
	return &self->hook;
}
