// SPDX-License-Identifier: GPL-2.0-only
/*
 * record --overwrite: only the newest samples reach the file, when a slice ends.
 *
 * They wait here and not in a backward ring of the kernel's, which would overwrite the mappings and
 * names that they need too. Those go to the file as they come.
 */
#include "record/hooks.h"
#include "record/recorder-stream.h"

struct overwrite_hook {
	struct record_hook hook;
	struct buf samples, others;
	size_t oldest; /* where the first that is still kept starts */
};

static struct span overwrite_hook__kept(const struct overwrite_hook *self)
{
	struct span all = buf__span(&self->samples);

	return self->oldest ? (struct span){ all.data + self->oldest, all.size - self->oldest } :
			      all;
}

static void overwrite_hook__trim(struct overwrite_hook *self, size_t limit)
{
	struct span kept = overwrite_hook__kept(self), record;
	struct perf_event_header header;

	while (kept.size > limit && records__next(&kept, &header, &record))
		self->oldest += record.size;
	if (self->oldest > limit / 2) {
		memmove(self->samples.data, kept.data, kept.size);
		self->samples.len = kept.size;
		self->oldest = 0;
	}
}

/* What tells of samples goes when they do, or a long run's losses would swamp the few kept. */
static bool grows_old(u32 type)
{
	return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_LOST ||
	       type == PERF_RECORD_LOST_SAMPLES || type == PERF_RECORD_THROTTLE ||
	       type == PERF_RECORD_UNTHROTTLE || type == PERF_RECORD_SWITCH ||
	       type == PERF_RECORD_SWITCH_CPU_WIDE;
}

static void overwrite_hook__records(struct record_hook *hook, struct recorder *rec,
				    struct span *records)
{
	struct overwrite_hook *self = container_of(hook, struct overwrite_hook, hook);
	struct perf_event_header header;
	struct span record;

	self->others.len = 0;
	for (struct span rest = *records; records__next(&rest, &header, &record);)
		buf__add(grows_old(header.type) ? &self->samples : &self->others, record.data,
			 record.size);
	*records = buf__span(&self->others);
	overwrite_hook__trim(self, rec->kept_size);
}

static int overwrite_hook__finish(struct record_hook *hook, struct recorder *rec,
				  struct error *err __maybe_unused)
{
	struct overwrite_hook *self = container_of(hook, struct overwrite_hook, hook);
	struct span kept = overwrite_hook__kept(self), record;
	struct perf_event_header header;

	rec->slice = (struct record_totals){ .bytes = rec->slice.bytes };
	for (struct span rest = kept; records__next(&rest, &header, &record);) {
		if (header.type == PERF_RECORD_SAMPLE)
			recorder__count_in_slice(rec, record);
	}
	recorder__emit_after(rec, hook, kept);
	self->samples.len = self->oldest = 0;
	return 0;
}

static void overwrite_hook__destroy(struct record_hook *hook)
{
	struct overwrite_hook *self = container_of(hook, struct overwrite_hook, hook);

	buf__exit(&self->samples);
	buf__exit(&self->others);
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
