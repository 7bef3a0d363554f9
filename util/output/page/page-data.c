// SPDX-License-Identifier: GPL-2.0-only
#include "output/page/page-data.h"

#include "base/markup.h"
#include "view/flame-order.h"

/* The order of time is told in steps of this. */
#define TICK_NS 1000

/* Writes the tracks, each a string of numbers by itself so that the page can read just one. */
struct track_writer {
	struct buf *out;
	struct buf numbers;
	u32 track, series;
	size_t nr_runs, nr_tracks;
	u64 end;
};

static void add_functions(const struct flame *flame, struct buf *out)
{
	buf__puts(out, ",\"strings\":[");
	vec__for_each(function, &flame->functions) {
		buf__puts(out, function == flame->functions.items ? "" : ",");
		buf__add_json(out, strpool__str(&flame->strings, function->name));
		buf__putc(out, ',');
		buf__add_json(out, strpool__str(&flame->strings, function->dso));
	}
	buf__puts(out, "],\"kinds\":\"");
	vec__for_each(function, &flame->functions)
		buf__putc(out, '0' + function->kind);
	buf__puts(out, "\",\"ofLanguage\":\"");
	vec__for_each(function, &flame->functions)
		buf__putc(out, '0' + function->of_language);
	buf__puts(out, "\",\"series\":[");
	vec__for_each(series, &flame->series) {
		buf__printf(out, "%s{\"tid\":%d,\"baseline\":%s,\"comm\":",
			    series == flame->series.items ? "" : ",", series->tid,
			    series->is_baseline ? "true" : "false");
		buf__add_json(out, strpool__str(&flame->strings, series->comm));
		buf__puts(out, ",\"event\":");
		buf__add_json(out, strpool__str(&flame->strings, series->event));
		if (series->is_wall)
			buf__printf(out, ",\"state\":%u", series->state);
		buf__putc(out, '}');
	}
	buf__putc(out, ']');
}

/* For each event that sums several PMUs: its name, and their shares. */
static void add_pmu_shares(const struct view_events *events, struct buf *out)
{
	struct buf shares = { 0 };

	buf__puts(out, ",\"pmus\":[");
	vec__for_each(event, &events->list) {
		if (event->nr_parts == 1)
			continue;
		buf__puts(out, shares.len ? ",[" : "[");
		buf__add_json(out, event->name);
		buf__putc(out, ',');
		shares.len = 0;
		view_events__add_shares(events, event, &shares);
		buf__add_json(out, buf__str(&shares));
		buf__putc(out, ']');
	}
	buf__putc(out, ']');
	buf__exit(&shares);
}

/* Nodes and cells are numbers of seven bits a byte, each as a step from the one before. */
static void add_numbers(const struct flame *flame, struct buf *out)
{
	struct flame_cell last = { 0 };
	struct buf numbers = { 0 };
	u64 unit = 0;

	for (u32 i = 0; i < flame->nodes.nr; i++) {
		buf__uleb(&numbers, flame->nodes.items[i].parent == NO_ID ?
					    0 :
					    i - flame->nodes.items[i].parent);
		buf__uleb(&numbers, flame->nodes.items[i].function);
	}
	vec__for_each(cell, &flame->cells) {
		bool as_before = cell->period == unit * cell->count;

		buf__uleb(&numbers, cell->series_slice - last.series_slice);
		buf__uleb(&numbers,
			  cell->node - (cell->series_slice == last.series_slice ? last.node : 0));
		/* The period is left out where each sample weighs what one did in the last cell. */
		buf__uleb(&numbers, 2 * cell->count + !as_before);
		if (!as_before) {
			buf__uleb(&numbers, cell->period);
			unit = cell->period / cell->count;
		}
		last = *cell;
	}
	buf__printf(out, ",\"nodeCount\":%zu,\"cellCount\":%zu,\"numbers\":\"", flame->nodes.nr,
		    flame->cells.nr);
	buf__add_base64(out, buf__span(&numbers));
	buf__putc(out, '"');
	buf__exit(&numbers);
}

static void add_comparison(const struct flame *flame, const char *event, struct buf *out)
{
	const struct flame_pair *pair = flame__pair(flame, event, false);

	buf__puts(out, ",\"partner\":");
	buf__add_json(out, strpool__str(&flame->strings, pair->partner));
	if (pair->only_mode)
		buf__printf(out, ",\"onlyMode\":\"%s\"",
			    pair->only_mode == FLAME_MODE_USER ? "user" : "kernel");
}

static void add_events(const struct flame *flame, const struct view_events *events, struct buf *out)
{
	u32_vec evsels = { 0 };

	buf__puts(out, ",\"events\":[");
	vec__for_each(name, &flame->events) {
		const struct evsel *evsel = view_events__find(events, *name, &evsels)->evsel;

		buf__printf(out,
			    "%s{\"isTime\":%s,\"name\":", name == flame->events.items ? "" : ",",
			    evsel__counts_time(evsel) ? "true" : "false");
		buf__add_json(out, *name);
		if (flame__compares(flame, *name))
			add_comparison(flame, *name, out);
		buf__putc(out, '}');
	}
	buf__putc(out, ']');
	vec__exit(&evsels);
}

static void add_baseline(const struct flame *flame, const struct flamegraph_options *options,
			 struct buf *out)
{
	buf__puts(out, ",\"baseline\":{\"name\":");
	buf__add_json(out, options->baseline);
	buf__puts(out, ",\"inputName\":");
	buf__add_json(out, options->input);
	buf__printf(out, ",\"seconds\":%.6f}", (double)flame->baseline_duration / NSEC_PER_SEC);
}

static void track_writer__flush(struct track_writer *writer)
{
	if (!writer->nr_runs)
		return;
	buf__printf(writer->out, "%s{\"series\":%u,\"runCount\":%zu,\"numbers\":\"",
		    writer->nr_tracks++ ? "," : "", writer->track, writer->nr_runs);
	buf__add_base64(writer->out, buf__span(&writer->numbers));
	buf__puts(writer->out, "\"}");
	writer->numbers.len = writer->nr_runs = 0;
}

/* A run is its count and two flags, its gap and its series if they say so, its length and node. */
static void track_writer__add(void *ctx, u32 track, const struct flame_run *run)
{
	u64 start = run->start / TICK_NS, end = run->end / TICK_NS;
	struct track_writer *writer = ctx;
	bool has_gap, has_series;

	if (track != writer->track) {
		track_writer__flush(writer);
		writer->track = writer->series = track;
		writer->end = 0;
	}
	has_gap = start > writer->end;
	has_series = run->series != writer->series;
	buf__uleb(&writer->numbers, 4 * (u64)run->count + 2 * (u64)has_series + has_gap);
	if (has_gap)
		buf__uleb(&writer->numbers, start - writer->end);
	if (has_series)
		buf__uleb(&writer->numbers, run->series - track);
	buf__uleb(&writer->numbers, end - start);
	buf__uleb(&writer->numbers, run->node);
	writer->series = run->series;
	writer->end = end;
	writer->nr_runs++;
}

static void add_tracks(const struct flame *flame, struct buf *out)
{
	struct track_writer writer = { .out = out };

	buf__printf(out, ",\"tick\":%d,\"stride\":%u,\"tracks\":[", TICK_NS, flame->span_stride);
	if (flame->duration)
		flame__for_each_run(flame, track_writer__add, &writer);
	track_writer__flush(&writer);
	buf__putc(out, ']');
	buf__exit(&writer.numbers);
}

void page__add_data(const struct flame *flame, const struct profile *profile,
		    const struct flamegraph_options *options, struct buf *out)
{
	buf__puts(out, "\"event\":");
	buf__add_json(out, options->event);
	buf__printf(out, ",\"inverted\":%s,\"slices\":%d,\"seconds\":%.6f",
		    options->inverted ? "true" : "false", FLAME_SLICES,
		    (double)flame->duration / NSEC_PER_SEC);
	buf__printf(out, ",\"hasInlined\":%s", flame->has_inlined ? "true" : "false");
	if (flame->has_baseline)
		add_baseline(flame, options, out);
	add_events(flame, &profile->events, out);
	add_pmu_shares(&profile->events, out);
	add_functions(flame, out);
	add_numbers(flame, out);
	add_tracks(flame, out);
}
