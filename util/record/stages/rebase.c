// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sample that reads counters has their totals, and readers charge it with the growth since the
 * one before. The first of a slice or of a flight recording would be charged with the whole run. So
 * one hook turns totals into growth, and another, past whatever drops samples, sums that up anew.
 */
#include "format/sample.h"
#include "record/hooks.h"

struct rebase_hook {
	struct record_hook hook;
	bool sums;
	struct read_totals totals;
	struct buf copy;
};

/* @record is in the copy. */
static void rebase_hook__change(struct rebase_hook *self, const struct event *event,
				struct span record)
{
	struct record whole = record__at(record.data, false);
	const struct evsel evsel = { .attr = event->attr };
	struct read_value read;
	struct sample sample;

	if (sample__decode(&evsel, &whole, &sample))
		return;
	for (size_t i = 0; sample__read_value(&evsel, &sample, i, &read); i++) {
		u64 value;

		if (self->sums)
			value = *read_totals__find(&self->totals, &read, &evsel, &sample) +=
				read.value;
		else
			value = read_totals__advance(&self->totals, &read, &evsel, &sample);
		memcpy((u8 *)read.place, &value, sizeof(value));
	}
}

static void rebase_hook__records(struct record_hook *hook, struct recorder *rec,
				 struct span *records)
{
	struct rebase_hook *self = container_of(hook, struct rebase_hook, hook);
	struct perf_event_header header;
	struct sample_view view;
	struct span record;
	bool reads = false;

	evlist__for_each(event, &rec->events)
		reads |= !!(event->attr.sample_type & PERF_SAMPLE_READ);
	if (!reads)
		return;
	self->copy.len = 0;
	buf__add(&self->copy, records->data, records->size);
	*records = buf__span(&self->copy);
	for (struct span rest = *records; records__next(&rest, &header, &record);) {
		if (header.type == PERF_RECORD_SAMPLE &&
		    recorder__view_sample(rec, record, &view) &&
		    view.event->attr.sample_type & PERF_SAMPLE_READ)
			rebase_hook__change(self, view.event, record);
	}
}

static int rebase_hook__begin(struct record_hook *hook, struct recorder *rec __maybe_unused,
			      struct error *err __maybe_unused)
{
	struct rebase_hook *self = container_of(hook, struct rebase_hook, hook);

	if (self->sums)
		read_totals__exit(&self->totals);
	return 0;
}

static void rebase_hook__destroy(struct record_hook *hook)
{
	struct rebase_hook *self = container_of(hook, struct rebase_hook, hook);

	read_totals__exit(&self->totals);
	buf__exit(&self->copy);
	free(self);
}

struct record_hook *rebase_hook__new(bool sums)
{
	struct rebase_hook *self = xcalloc(1, sizeof(*self));

	self->sums = sums;
	self->hook = (struct record_hook){ .begin = rebase_hook__begin,
					   .records = rebase_hook__records,
					   .destroy = rebase_hook__destroy };
	return &self->hook;
}
