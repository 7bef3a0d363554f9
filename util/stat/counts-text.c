// SPDX-License-Identifier: GPL-2.0-only
#include "stat/counts-text.h"

#include <math.h>

#include "base/markup.h"
#include "base/saturate.h"
#include "base/sort.h"

/* How each aggregation names its aggregates: in JSON, over intervals, and as a width in text. */
static const struct {
	const char *key, *header;
	int width;
} labels[] = {
	[AGGREGATE_ALL] = { NULL, "", 0 },
	[AGGREGATE_CPU] = { "cpu", "CPU        ", -10 },
	[AGGREGATE_THREAD] = { "thread", "            comm-pid      ", 0 },
	[AGGREGATE_CORE] = { "core", "core            cpus ", -15 },
	[AGGREGATE_DIE] = { "die", "die          cpus ", -12 },
	[AGGREGATE_SOCKET] = { "socket", "socket cpus ", -6 },
	[AGGREGATE_NODE] = { "node", "node   cpus ", -6 },
};

/* The figure after the hash sign. */
struct metric {
	double value;
	const char *unit;
	int decimals;
	bool percent;
};

/* The count of another generic event in the same aggregate, or 0. */
static double counts__peer(const struct counts *counts, const struct count *row, u32 type,
			   u32 config)
{
	size_t stride = counts->aggregates.aggregates.nr;

	for (size_t i = (row - counts->rows.items) % stride; i < counts->rows.nr; i += stride) {
		const struct count *peer = &counts->rows.items[i];

		if (peer->aggregate && event__is(peer->event, type, config) &&
		    (type == PERF_TYPE_SOFTWARE ||
		     (peer->event->pmu == row->event->pmu && peer->merged == row->merged)))
			return peer->value.mean;
	}
	return 0;
}

static struct metric counts__metric(const struct counts *counts, const struct count *row)
{
	static const struct {
		u32 event, base;
		const char *unit;
	} ratios[] = {
		{ PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, "insn per cycle" },
		{ PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		  "of all branches" },
		{ PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES, "of all cache refs" },
	};
	static const char *const rates[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	const struct event *event = row->event;
	double value = row->value.mean, base;
	double ns = counts__peer(counts, row, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	size_t rate = 0;

	if (!row->running.mean)
		return (struct metric){ 0 };
	if (evsel__is_clock(&event->evsel))
		return (struct metric){ value / counts->elapsed.mean, "CPUs utilized", 3, false };
	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++) {
		base = counts__peer(counts, row, PERF_TYPE_HARDWARE, ratios[i].base);
		if (base && event__is(event, PERF_TYPE_HARDWARE, ratios[i].event))
			return (struct metric){ value / base * (i ? 100 : 1), ratios[i].unit, 2,
						i };
	}
	base = counts__peer(counts, row, PERF_TYPE_HW_CACHE, (u16)event->evsel.attr.config);
	if (base && event->evsel.attr.type == PERF_TYPE_HW_CACHE &&
	    event->evsel.attr.config & BIT(16))
		return (struct metric){ 100 * value / base, "of all accesses", 2, true };
	if (!ns)
		ns = counts__peer(counts, row, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	if (!ns || event->unit)
		return (struct metric){ 0 };
	if (event__is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		return (struct metric){ value / ns, "GHz", 3, false };
	for (value *= NSEC_PER_SEC / ns; value >= 1000 && rate + 1 < ARRAY_SIZE(rates); rate++)
		value /= 1000;
	return (struct metric){ value, rates[rate], 3, false };
}

/* A row, with what every layout shows of it. */
struct line {
	const struct count *row;
	enum aggregation aggregation;
	const char *aggregate, *value, *unit;
	double share, spread; /* in percent: of the time it ran, and of its mean */
	bool repeated;
	struct metric metric;
};

static void line__text(const struct line *line, const struct counts_layout *layout, struct buf *out)
{
	const struct metric *metric = &line->metric;

	if (layout->time)
		buf__printf(out, "%16.9f ", layout->time);
	if (line->aggregation == AGGREGATE_THREAD)
		buf__printf(out, "%16s-%-7u ", line->row->aggregate->name,
			    line->row->aggregate->id);
	else if (line->aggregation != AGGREGATE_ALL)
		buf__printf(out, "%*s ", labels[line->aggregation].width, line->aggregate);
	if (line->aggregation >= AGGREGATE_CORE)
		buf__printf(out, "%4u ", line->row->aggregate->nr_cpus);
	buf__printf(out, "%18s %-4s %-32s", line->value, line->unit, line->row->name);
	if (line->row->event->cgroup)
		buf__printf(out, " %s", line->row->event->cgroup);
	if (metric->unit)
		buf__printf(out, " # %*.*f%s %-22s", metric->decimals == 2 ? 7 : 8,
			    metric->decimals, metric->value,
			    metric->percent	  ? "%" :
			    metric->decimals == 2 ? " " :
						    "",
			    metric->unit);
	else
		buf__fill(out, ' ', 34);
	if (line->repeated && line->row->value.mean)
		buf__printf(out, "  ( +-%6.2f%% )", line->spread);
	if (line->share < 100)
		buf__printf(out, "  (%.2f%%)", line->share);
}

static void line__csv(const struct line *line, const struct counts_layout *layout, struct buf *out)
{
	const char *sep = layout->separator;

	if (layout->time)
		buf__printf(out, "%16.9f%s", layout->time, sep);
	else if (layout->after_intervals)
		buf__printf(out, "%16s%s", "summary", sep);
	if (line->aggregation != AGGREGATE_ALL) {
		size_t start = out->len;

		/* A thread's name could hold the separator. */
		buf__puts(out, line->aggregate);
		for (size_t i = start; line->aggregation == AGGREGATE_THREAD &&
				       i < start + strlen(line->row->aggregate->name);
		     i++)
			out->data[i] = out->data[i] == *sep ? '_' : out->data[i];
		buf__puts(out, sep);
	}
	if (line->aggregation >= AGGREGATE_CORE)
		buf__printf(out, "%u%s", line->row->aggregate->nr_cpus, sep);
	buf__printf(out, "%s%s%s%s%s%s", line->value, sep, line->unit, sep, line->row->name, sep);
	if (line->row->event->cgroup)
		buf__printf(out, "%s%s", line->row->event->cgroup, sep);
	if (line->repeated)
		buf__printf(out, "%.2f%%%s", line->spread, sep);
	buf__printf(out, "%.0f%s%.2f%s", line->row->running.mean, sep, line->share, sep);
	if (line->metric.unit)
		buf__printf(out, "%.*f", line->metric.decimals, line->metric.value);
	buf__printf(out, "%s%s", sep, line->metric.unit ?: "");
}

static void json_member(struct buf *out, const char *key, const char *text, const char *after)
{
	buf__printf(out, "\"%s\" : ", key);
	buf__add_json(out, text);
	buf__puts(out, after);
}

static void line__json(const struct line *line, const struct counts_layout *layout, struct buf *out)
{
	buf__putc(out, '{');
	if (layout->time)
		buf__printf(out, "\"interval\" : %.9f, ", layout->time);
	if (line->aggregation != AGGREGATE_ALL)
		json_member(out, labels[line->aggregation].key,
			    line->aggregation == AGGREGATE_CPU ? line->row->aggregate->name :
								 line->aggregate,
			    ", ");
	if (line->aggregation >= AGGREGATE_CORE)
		buf__printf(out, "\"aggregate-number\" : %u, ", line->row->aggregate->nr_cpus);
	json_member(out, "counter-value", line->value, ", ");
	json_member(out, "unit", line->unit, ", ");
	json_member(out, "event", line->row->name, ", ");
	if (line->row->event->cgroup)
		json_member(out, "cgroup", line->row->event->cgroup, ", ");
	if (line->repeated)
		buf__printf(out, "\"variance\" : %.2f, ", line->spread);
	buf__printf(out,
		    "\"event-runtime\" : %.0f, \"pcnt-running\" : %.2f, \"metric-value\" : %f, ",
		    line->row->running.mean, line->share, line->metric.value);
	json_member(out, "metric-unit", line->metric.unit ?: "", "}");
}

static char *aggregate__label(const struct aggregate *aggregate, enum aggregation aggregation)
{
	if (aggregation == AGGREGATE_THREAD)
		return xasprintf("%s-%u", aggregate->name, aggregate->id);
	return xasprintf("%s%s", aggregation == AGGREGATE_CPU ? "CPU" : "", aggregate->name);
}

static void counts__add_line(const struct counts *counts, const struct count *row,
			     const struct counts_layout *layout, struct buf *out)
{
	const struct event *event = row->event;
	int decimals = layout->json ? 6 : event->scale == floor(event->scale) ? 0 : 2;
	bool grouped = layout->big_numbers && !layout->json && !layout->separator;
	__autofree char *number =
		xasprintf(grouped ? "%'.*f" : "%.*f", decimals, row->value.mean * event->scale);
	__autofree char *aggregate =
		aggregate__label(row->aggregate, counts->aggregates.aggregation);
	struct line line = {
		.row = row,
		.aggregation = counts->aggregates.aggregation,
		.aggregate = aggregate,
		.value = !row->supported   ? "<not supported>" :
			 row->running.mean ? number :
					     "<not counted>",
		.unit = event->unit ?: "",
		.share = row->running.mean < row->enabled.mean ?
				 100 * row->running.mean / row->enabled.mean :
				 100,
		.spread = row->value.mean ? 100 * tally__error(&row->value) / row->value.mean : 0,
		.repeated = row->value.runs > 1,
		.metric = counts__metric(counts, row),
	};

	(layout->json	   ? line__json :
	 layout->separator ? line__csv :
			     line__text)(&line, layout, out);
	buf__putc(out, '\n');
}

/* The rows in the order of their lines. */
static void counts__order(const struct counts *counts, struct keyed *order)
{
	size_t nr_aggregates = counts->aggregates.aggregates.nr,
	       nr_events = counts->rows.nr / nr_aggregates;
	enum aggregation by = counts->aggregates.aggregation;

	/* As in perf, groups of CPUs go aggregate by aggregate, and the rest event by event. */
	for (size_t i = 0; i < counts->rows.nr; i++) {
		order[i].value =
			by >= AGGREGATE_CORE ? i % nr_events * nr_aggregates + i / nr_events : i;
		order[i].key = ~saturate_u64(counts->rows.items[order[i].value].value.mean);
	}
	/* The busiest thread comes first. */
	for (size_t i = 0; by == AGGREGATE_THREAD && i < nr_events; i++)
		keyed__sort(order + i * nr_aggregates, nr_aggregates);
}

void counts__format(const struct counts *counts, const struct counts_layout *layout,
		    struct buf *out)
{
	__autofree struct keyed *order = xcalloc(counts->rows.nr, sizeof(*order));

	counts__order(counts, order);
	for (size_t i = 0; i < counts->rows.nr; i++) {
		const struct count *row = &counts->rows.items[order[i].value];

		if (row->aggregate)
			counts__add_line(counts, row, layout, out);
	}
}

void counts__add_header(const struct counts *counts, struct buf *out)
{
	buf__printf(out, "#           time %s            counts unit events\n",
		    labels[counts->aggregates.aggregation].header);
}
