// SPDX-License-Identifier: GPL-2.0-only
#include "record/counting.h"

#include <math.h>
#include <unistd.h>

#include "record/event-names.h"

void tally__add(struct tally *tally, double value)
{
	double delta = value - tally->mean;

	tally->mean += delta / ++tally->runs;
	tally->squares += delta * (value - tally->mean);
}

double tally__error(const struct tally *tally)
{
	return tally->runs < 2 ? 0 : sqrt(tally->squares / (tally->runs - 1) / tally->runs);
}

double reading__scaled(const struct reading *reading)
{
	return reading->running ? (double)reading->value * reading->enabled / reading->running : 0;
}

void event__configure_counting(struct event *event, bool inherit, bool on_exec)
{
	struct perf_event_attr *attr = &event->attr;

	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->freq = attr->sample_period = 0;
	attr->inherit = inherit;
	attr->disabled = event->leader == event;
	attr->enable_on_exec = attr->disabled && on_exec;
	attr->exclude_guest |= !event->guest_given;
	if (event__is_clock(event)) {
		event->unit = "msec";
		event->scale = 1e-6;
	} else if (attr->type == EVENT_TYPE_TOOL) {
		event->unit = "ns";
	}
}

void counts__attach(struct counts *counts, const struct evlist *list, const struct target *target,
		    bool per_cpu)
{
	vec__for_each(row, &counts->rows)
		row->last = (struct reading){ 0 };
	if (counts->rows.nr)
		return;
	evlist__for_each(event, list) {
		if (!per_cpu)
			vec__push(&counts->rows, (struct count){ .event = event, .cpu = -1 });
		else if (!event->counters.nr)
			vec__push(&counts->rows,
				  (struct count){ .event = event, .cpu = target->cpus.items[0] });
		for (size_t i = 0; per_cpu && i < event->counters.nr; i++)
			vec__push(&counts->rows,
				  (struct count){ .event = event,
						  .cpu = event->counters.items[i].cpu });
	}
}

static struct reading count__read(struct count *row)
{
	struct reading sum = { 0 }, one, last = row->last;

	vec__for_each(counter, &row->event->counters) {
		if (counter->fd < 0 || (row->cpu >= 0 && counter->cpu != row->cpu) ||
		    read(counter->fd, &one, sizeof(one)) != sizeof(one))
			continue;
		sum.value += one.value;
		sum.enabled += one.enabled;
		sum.running += one.running;
	}
	row->last = sum;
	return (struct reading){ sum.value - last.value, sum.enabled - last.enabled,
				 sum.running - last.running };
}

void counts__read(struct counts *counts, const u64 times[3])
{
	tally__add(&counts->elapsed, times[TOOL_DURATION_TIME]);
	tally__add(&counts->user, times[TOOL_USER_TIME]);
	tally__add(&counts->system, times[TOOL_SYSTEM_TIME]);
	vec__for_each(row, &counts->rows) {
		const struct perf_event_attr *attr = &row->event->attr;
		struct reading now = count__read(row);

		if (attr->type == EVENT_TYPE_TOOL && attr->config <= TOOL_SYSTEM_TIME)
			now = (struct reading){ times[attr->config], times[0], times[0] };
		tally__add(&row->value, counts->no_scale ? now.value : reading__scaled(&now));
		tally__add(&row->enabled, now.enabled);
		tally__add(&row->running, now.running);
	}
}

void counts__clear(struct counts *counts)
{
	counts->elapsed = counts->user = counts->system = (struct tally){ 0 };
	vec__for_each(row, &counts->rows)
		row->value = row->enabled = row->running = (struct tally){ 0 };
}

/* The figure after the hash sign. */
struct metric {
	double value;
	const char *unit;
	int decimals;
	bool percent;
};

/* The count of another generic event in the same place, or 0. */
static double counts__peer(const struct counts *counts, const struct count *row, u32 type,
			   u32 config)
{
	vec__for_each(peer, &counts->rows) {
		if (peer->cpu == row->cpu && event__is(peer->event, type, config) &&
		    (type == PERF_TYPE_SOFTWARE || peer->event->pmu == row->event->pmu))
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
	if (event__is_clock(event))
		return (struct metric){ value / counts->elapsed.mean, "CPUs utilized", 3, false };
	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++) {
		base = counts__peer(counts, row, PERF_TYPE_HARDWARE, ratios[i].base);
		if (base && event__is(event, PERF_TYPE_HARDWARE, ratios[i].event))
			return (struct metric){ value / base * (i ? 100 : 1), ratios[i].unit, 2,
						i };
	}
	base = counts__peer(counts, row, PERF_TYPE_HW_CACHE, (u16)event->attr.config);
	if (base && event->attr.type == PERF_TYPE_HW_CACHE && event->attr.config & BIT(16))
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
	const char *value, *unit;
	double share, spread; /* in percent: of the time it ran, and of its mean */
	bool repeated;
	struct metric metric;
};

static void line__text(const struct line *line, const struct counts_layout *layout, struct buf *out)
{
	const struct metric *metric = &line->metric;

	if (layout->time)
		buf__printf(out, "%16.9f ", layout->time);
	if (line->row->cpu >= 0)
		buf__printf(out, "CPU%-7d ", line->row->cpu);
	buf__printf(out, "%18s %-4s %-32s", line->value, line->unit, line->row->event->name);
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
	if (line->row->cpu >= 0)
		buf__printf(out, "CPU%d%s", line->row->cpu, sep);
	buf__printf(out, "%s%s%s%s%s%s", line->value, sep, line->unit, sep, line->row->event->name,
		    sep);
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
	buf__printf(out, "\"%s\" : \"", key);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\' || (u8)*text < ' ')
			buf__printf(out, "\\u%04x", *text);
		else
			buf__putc(out, *text);
	}
	buf__printf(out, "\"%s", after);
}

static void line__json(const struct line *line, const struct counts_layout *layout, struct buf *out)
{
	buf__putc(out, '{');
	if (layout->time)
		buf__printf(out, "\"interval\" : %.9f, ", layout->time);
	if (line->row->cpu >= 0)
		buf__printf(out, "\"cpu\" : \"%d\", ", line->row->cpu);
	json_member(out, "counter-value", line->value, ", ");
	json_member(out, "unit", line->unit, ", ");
	json_member(out, "event", line->row->event->name, ", ");
	if (line->row->event->cgroup)
		json_member(out, "cgroup", line->row->event->cgroup, ", ");
	if (line->repeated)
		buf__printf(out, "\"variance\" : %.2f, ", line->spread);
	buf__printf(out,
		    "\"event-runtime\" : %.0f, \"pcnt-running\" : %.2f, \"metric-value\" : %f, ",
		    line->row->running.mean, line->share, line->metric.value);
	json_member(out, "metric-unit", line->metric.unit ?: "", "}");
}

void counts__format(const struct counts *counts, const struct counts_layout *layout,
		    struct buf *out)
{
	vec__for_each(row, &counts->rows) {
		const struct event *event = row->event;
		int decimals = layout->json ? 6 : event->scale == floor(event->scale) ? 0 : 2;
		bool grouped = layout->big_numbers && !layout->json && !layout->separator;
		__autofree char *number = xasprintf(grouped ? "%'.*f" : "%.*f", decimals,
						    row->value.mean * event->scale);
		struct line line = {
			.row = row,
			.value = event->unsupported ? "<not supported>" :
				 row->running.mean  ? number :
						      "<not counted>",
			.unit = event->unit ?: "",
			.share = row->running.mean < row->enabled.mean ?
					 100 * row->running.mean / row->enabled.mean :
					 100,
			.spread = row->value.mean ?
					  100 * tally__error(&row->value) / row->value.mean :
					  0,
			.repeated = row->value.runs > 1,
			.metric = counts__metric(counts, row),
		};

		(layout->json	   ? line__json :
		 layout->separator ? line__csv :
				     line__text)(&line, layout, out);
		buf__putc(out, '\n');
	}
}
