// SPDX-License-Identifier: GPL-2.0-only
#include "stat/counting.h"

#include <math.h>
#include <unistd.h>

#include "event/event-names.h"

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
	struct perf_event_attr *attr = &event->evsel.attr;

	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->freq = attr->sample_period = 0;
	attr->inherit = inherit;
	attr->disabled = event->leader == event;
	attr->enable_on_exec = attr->disabled && on_exec;
	attr->exclude_guest |= !event->guest_given;
	if (evsel__is_clock(&event->evsel)) {
		event->unit = "msec";
		event->scale = 1e-6;
	} else if (attr->type == EVENT_TYPE_TOOL) {
		event->unit = "ns";
	}
}

/* Of the event whose rows start at @first. */
static struct count *counts__row(struct counts *counts, size_t first, const struct counter *counter)
{
	return &counts->rows.items[first + aggregates__find(&counts->aggregates, counter)];
}

/* How often the user has named it before. */
static size_t event__repetition(const struct event *event, const struct evlist *list)
{
	size_t nr = 0;

	evlist__for_each(earlier, list) {
		if (earlier == event)
			break;
		nr += !strcmp(earlier->common_name, event->common_name) &&
		      event__same_cgroup(earlier, event);
	}
	return nr;
}

/* What has a name to itself can be like another such, as two named PMUs' cycles are. */
static bool event__pairs_with(const struct event *event, const struct event *head,
			      const struct evlist *list)
{
	return !strcmp(event->evsel.name, event->common_name) &&
	       !strcmp(head->evsel.name, head->common_name) && event__is_like(event, head) &&
	       event__repetition(event, list) == event__repetition(head, list);
}

static bool counts__sums_together(const struct counts *counts, const struct event *head,
				  const struct event *event)
{
	bool one_name =
		event->first_instance == head->first_instance && event__same_cgroup(event, head);

	if (event->pmu && !event->pmu->core)
		return one_name && !counts->split_uncore;
	return counts->merge_cores && (one_name || event__pairs_with(event, head, counts->list));
}

/* Whether @event is summed in the rows that @head heads. */
static bool counts__takes(const struct counts *counts, const struct event *head,
			  const struct event *event)
{
	return event == head || counts__sums_together(counts, head, event);
}

/* "cycles:u" for "cpu_atom/cycles/u", and for an uncore event what the user called it. */
static const char *event__merged_name(const struct event *event, struct arena *arena)
{
	const char *open = strchr(event->evsel.name, '/'), *close = strrchr(event->evsel.name, '/');

	if (!event->pmu || !event->pmu->core || open == close)
		return event->common_name;
	return arena__printf(arena, "%.*s%s%s", (int)(close - open - 1), open + 1,
			     close[1] ? ":" : "", close + 1);
}

static bool counts__has_rows_for(const struct counts *counts, const struct event *event)
{
	for (size_t first = 0; first < counts->rows.nr; first += counts->aggregates.aggregates.nr) {
		if (counts__takes(counts, counts->rows.items[first].event, event))
			return true;
	}
	return false;
}

static void counts__add_rows(struct counts *counts, struct event *head)
{
	const struct aggregate *aggregates = counts->aggregates.aggregates.items;
	struct count row = { .event = head };
	size_t first = counts->rows.nr, nr_counters = 0;

	evlist__for_each(event, counts->list) {
		if (counts__takes(counts, head, event)) {
			row.merged |= event != head;
			row.supported |= !event->unsupported;
			nr_counters += event->counters.nr;
		}
	}
	row.name = row.merged ? event__merged_name(head, &counts->names) : head->evsel.name;
	for (size_t i = 0; i < counts->aggregates.aggregates.nr; i++)
		vec__push(&counts->rows, row);
	if (!nr_counters)
		counts->rows.items[first].aggregate = aggregates;
	evlist__for_each(event, counts->list) {
		if (!counts__takes(counts, head, event))
			continue;
		vec__for_each(counter, &event->counters)
			counts__row(counts, first, counter)->aggregate =
				&aggregates[aggregates__find(&counts->aggregates, counter)];
	}
}

void counts__attach(struct counts *counts, const struct evlist *list)
{
	counts__rewind(counts);
	counts->list = list;
	if (counts->rows.nr)
		return;
	evlist__for_each(event, list) {
		if (!counts__has_rows_for(counts, event))
			counts__add_rows(counts, event);
	}
}

void counts__exit(struct counts *counts)
{
	vec__exit(&counts->rows);
	arena__exit(&counts->names);
	aggregates__exit(&counts->aggregates);
}

void counts__rewind(struct counts *counts)
{
	vec__for_each(row, &counts->rows)
		row->last = (struct reading){ 0 };
}

/*
 * A thread's counters on different CPUs or kinds of core take turns, but each is enabled whenever
 * the thread runs. So that time counts once, and @seen has the threads for which it has.
 */
static void counts__add_counters(struct counts *counts, size_t first, const struct event *event,
				 struct u64map *seen)
{
	vec__for_each(counter, &event->counters) {
		struct reading *sum = &counts__row(counts, first, counter)->sum, one;

		if (counter->fd < 0 || read(counter->fd, &one, sizeof(one)) != sizeof(one))
			continue;
		sum->value += one.value;
		sum->running += one.running;
		if (counter->tid < 0 || u64map__get(seen, counter->tid) == NO_ID)
			sum->enabled += one.enabled;
		if (counter->tid >= 0)
			*u64map__slot(seen, counter->tid) = 0;
	}
}

static void counts__sum_counters(struct counts *counts)
{
	for (size_t i = 0; i < counts->rows.nr; i++)
		counts->rows.items[i].sum = (struct reading){ 0 };
	for (size_t first = 0; first < counts->rows.nr; first += counts->aggregates.aggregates.nr) {
		struct u64map seen = { 0 };

		evlist__for_each(event, counts->list) {
			if (counts__takes(counts, counts->rows.items[first].event, event))
				counts__add_counters(counts, first, event, &seen);
		}
		u64map__exit(&seen);
	}
}

void counts__read(struct counts *counts, const u64 times[3])
{
	tally__add(&counts->elapsed, times[TOOL_DURATION_TIME]);
	tally__add(&counts->user, times[TOOL_USER_TIME]);
	tally__add(&counts->system, times[TOOL_SYSTEM_TIME]);
	counts__sum_counters(counts);
	vec__for_each(row, &counts->rows) {
		const struct perf_event_attr *attr = &row->event->evsel.attr;
		struct reading now = { row->sum.value - row->last.value,
				       row->sum.enabled - row->last.enabled,
				       row->sum.running - row->last.running };

		row->last = row->sum;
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
