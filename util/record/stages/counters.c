// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sample that reads counters has their totals, and readers charge it with the growth since the
 * one before. The first of a slice or of a flight recording would be charged with the whole run. So
 * counter-deltas turns totals into growth, and counter-sums, which comes after whatever drops
 * samples, adds that growth up anew for each slice.
 */
#include <signal.h>

#include "record/stages/table.h"

/* The least number of new totals between two searches for those of ended threads. */
#define SWEEP_STEP 2048

/* The thread that a total is of. */
struct total_owner {
	pid_t tid;	/* 0 for a counter that is not inherited */
	bool has_ended; /* as the last sweep found, and it has had no sample since */
};

struct counters_stage {
	struct stage stage;
	struct read_totals totals;
	VEC(struct total_owner) owners; /* parallel to the totals of counter-deltas */
	size_t sweep_at;
	struct buf copy;
};

/* Returns what to write in the place of @value. */
typedef u64 counter_rule(struct counters_stage *self, const struct read_value *value,
			 const struct evsel *evsel, const struct sample *sample);

static struct counters_stage *to_counters_stage(struct stage *stage)
{
	return container_of(stage, struct counters_stage, stage);
}

static struct span counters_stage__rewrite(struct stage *stage, struct span records,
					   counter_rule *rule)
{
	struct counters_stage *self = to_counters_stage(stage);
	struct record record;

	if (!evlist__samples(stage->ctx->events, PERF_SAMPLE_READ))
		return records;
	self->copy.len = 0;
	buf__add(&self->copy, records.data, records.size);
	for (struct span rest = buf__span(&self->copy); records__next(&rest, &record);) {
		const struct evsel *evsel;
		struct read_value read;
		struct sample sample;

		if (record.type != PERF_RECORD_SAMPLE)
			continue;
		evsel = recording__decode(stage->layout, &record, &sample);
		if (!evsel || !evsel__has(evsel, PERF_SAMPLE_READ))
			continue;
		for (size_t i = 0; sample__read_value(evsel, &sample, i, &read); i++) {
			u64 value = rule(self, &read, evsel, &sample);

			memcpy((u8 *)read.bytes, &value, sizeof(value));
		}
	}
	return buf__span(&self->copy);
}

static u64 take_growth(struct counters_stage *self, const struct read_value *value,
		       const struct evsel *evsel, const struct sample *sample)
{
	size_t index =
		read_totals__find(&self->totals, value, evsel, sample) - self->totals.totals.items;

	if (index == self->owners.nr)
		vec__push(&self->owners,
			  (struct total_owner){ .tid = evsel->attr.inherit ? sample->tid : 0 });
	self->owners.items[index].has_ended = false;
	return read_totals__advance(&self->totals, value, evsel, sample);
}

/* A thread's last samples may still be on their way, so its total stays for one more sweep. */
static void counter_deltas__sweep(struct counters_stage *self)
{
	struct read_totals old = self->totals;
	__autofree struct total_owner *owners = self->owners.items;
	size_t nr_running = 0;

	self->totals = (struct read_totals){ 0 };
	self->owners = (typeof(self->owners)){ 0 };
	for (size_t i = 0; i < old.by_counter.cap; i++) {
		const struct u64map_slot *slot = &old.by_counter.slots[i];
		struct total_owner owner;

		if (!slot->used || owners[slot->value].has_ended)
			continue;
		owner = owners[slot->value];
		owner.has_ended = owner.tid > 0 && kill(owner.tid, 0) && errno == ESRCH;
		nr_running += !owner.has_ended;
		*u64map__slot(&self->totals.by_counter, slot->key) = self->owners.nr;
		vec__push(&self->totals.totals, old.totals.items[slot->value]);
		vec__push(&self->owners, owner);
	}
	read_totals__exit(&old);
	self->sweep_at = self->owners.nr + nr_running;
}

static int counter_deltas__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	struct counters_stage *self = to_counters_stage(stage);

	if (self->owners.nr >= self->sweep_at + SWEEP_STEP)
		counter_deltas__sweep(self);
	return 0;
}

static struct span counter_deltas__process(struct stage *stage, struct span records)
{
	return counters_stage__rewrite(stage, records, take_growth);
}

static u64 add_to_total(struct counters_stage *self, const struct read_value *value,
			const struct evsel *evsel, const struct sample *sample)
{
	u64 *total = read_totals__find(&self->totals, value, evsel, sample);

	*total += value->value;
	return *total;
}

static struct span counter_sums__process(struct stage *stage, struct span records)
{
	return counters_stage__rewrite(stage, records, add_to_total);
}

static int counter_sums__begin_slice(struct stage *stage, struct slice *slice __maybe_unused,
				     struct error *err __maybe_unused)
{
	read_totals__exit(&to_counters_stage(stage)->totals);
	return 0;
}

static void counters_stage__exit(struct stage *stage)
{
	read_totals__exit(&to_counters_stage(stage)->totals);
	vec__exit(&to_counters_stage(stage)->owners);
	buf__exit(&to_counters_stage(stage)->copy);
}

static bool counters_stage__is_wanted(const struct record_options *options)
{
	return options->overwrite || switch_options__any(&options->switch_output);
}

const struct stage_ops counter_deltas_stage = {
	.name = "counter-deltas",
	.size = sizeof(struct counters_stage),
	.is_wanted = counters_stage__is_wanted,
	.process = counter_deltas__process,
	.end_round = counter_deltas__end_round,
	.exit = counters_stage__exit,
};

const struct stage_ops counter_sums_stage = {
	.name = "counter-sums",
	.size = sizeof(struct counters_stage),
	.is_wanted = counters_stage__is_wanted,
	.begin_slice = counter_sums__begin_slice,
	.process = counter_sums__process,
	.exit = counters_stage__exit,
};
