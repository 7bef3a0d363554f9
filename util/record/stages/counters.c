// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sample that reads counters has their totals, and readers charge it with the growth since the
 * one before. The first of a slice or of a flight recording would be charged with the whole run. So
 * counter-deltas turns totals into growth, and counter-sums, which comes after whatever drops
 * samples, adds that growth up anew for each slice.
 */
#include "record/stages/table.h"

struct counters_stage {
	struct stage stage;
	struct read_totals totals;
	struct buf copy;
};

/* Returns what to write in the place of @value. */
typedef u64 counter_rule(struct read_totals *totals, const struct read_value *value,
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
			u64 value = rule(&self->totals, &read, evsel, &sample);

			memcpy((u8 *)read.bytes, &value, sizeof(value));
		}
	}
	return buf__span(&self->copy);
}

static struct span counter_deltas__process(struct stage *stage, struct span records)
{
	return counters_stage__rewrite(stage, records, read_totals__advance);
}

static u64 add_to_total(struct read_totals *totals, const struct read_value *value,
			const struct evsel *evsel, const struct sample *sample)
{
	u64 *total = read_totals__find(totals, value, evsel, sample);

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
