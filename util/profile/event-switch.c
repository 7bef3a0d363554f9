// SPDX-License-Identifier: GPL-2.0-only
#include "profile/event-switch.h"

#include "profile/session.h"

enum {
	SWITCHES_ON = 1,
	SWITCHES_OFF = 2
};

static int event_switch__add_role(struct event_switch *sw, const struct view_events *events,
				  const char *name, u32 role, struct error *err)
{
	u32_vec evsels = { 0 };

	if (!name)
		return 0;
	if (!view_events__find(events, name, &evsels))
		return error__set(
			err, -ENOENT,
			"%s: it has no event '%s' for --switch-%s; name one that was recorded",
			events->recording->path, name, role == SWITCHES_ON ? "on" : "off");
	vec__for_each(evsel, &evsels) {
		u32 *roles = u64map__slot(&sw->roles, *evsel);

		*roles = *roles == NO_ID ? role : *roles | role;
	}
	vec__exit(&evsels);
	return 0;
}

int event_switch__init(struct event_switch *sw, const struct event_switch_options *options,
		       const struct recording *recording, struct error *err)
{
	struct view_events events;
	int ret;

	*sw = (struct event_switch){ .show = options->show, .on = !options->on };
	if (!options->on && !options->off)
		return 0;
	sw->by_time = recording->timed && recording__samples_have(recording, PERF_SAMPLE_TIME);
	view_events__init(&events, recording, false);
	ret = event_switch__add_role(sw, &events, options->on, SWITCHES_ON, err);
	if (!ret)
		ret = event_switch__add_role(sw, &events, options->off, SWITCHES_OFF, err);
	view_events__exit(&events);
	return ret;
}

void event_switch__exit(struct event_switch *sw)
{
	u64map__exit(&sw->roles);
	vec__exit(&sw->marks);
}

/* As in perf, a sample that finds the switch already in its position is a sample like any other. */
bool event_switch__step(struct event_switch *sw, u32 evsel)
{
	u32 roles = u64map__get(&sw->roles, evsel);

	if (roles == NO_ID || !(roles & (sw->on ? SWITCHES_OFF : SWITCHES_ON)))
		return sw->on;
	sw->on = !sw->on;
	return sw->show;
}

static void event_switch__mark(struct event_switch *sw, u32 evsel, u64 order)
{
	if (u64map__get(&sw->roles, evsel) != NO_ID)
		vec__push(&sw->marks, (struct switch_mark){ .order = order, .evsel = evsel });
}

void event_switch__note(struct event_switch *sw, const struct session *session,
			const struct filter *filter, const struct record *record, u64 position)
{
	const struct recording *recording = &session->recording;
	const struct evsel *evsel =
		record->type == PERF_RECORD_SAMPLE ? recording__evsel(recording, record) : NULL;
	const u64 *deltas = evsel ? session__deltas(session, position) : NULL;
	struct read_value read;
	struct sample sample;
	u64 order;

	if (!evsel || (!deltas && u64map__get(&sw->roles, evsel->index) == NO_ID) ||
	    sample__decode(evsel, record, &sample) ||
	    !time_ranges__allow(filter->times.items, filter->times.nr, sample.time))
		return;
	order = sw->by_time ? sample.time : position;
	event_switch__mark(sw, evsel->index, order);
	/* A sample that reads a group's counters stands for one of each that has moved. */
	for (size_t i = 0;
	     deltas && i < recording->evsels.nr && sample__read_value(evsel, &sample, i, &read);
	     i++) {
		u32 member = u64map__get(&recording->evsel_by_id, read.id);

		if (deltas[i] && member != evsel->index)
			event_switch__mark(sw, member, order);
	}
}

void event_switch__scan(struct event_switch *sw, const struct session *session,
			const struct filter *filter)
{
	const struct recording *recording = &session->recording;

	vec__for_each(chunk, &recording->chunks) {
		struct record record;

		for (u64 position = chunk->start; position < chunk->end;
		     position += record__extent(&record)) {
			record = recording__record(recording, position);
			event_switch__note(sw, session, filter, &record, position);
		}
		recording__release(recording, chunk);
	}
	event_switch__settle(sw, 0);
}

void event_switch__settle(struct event_switch *sw, u64 oldest)
{
	size_t nr = sw->marks.nr;
	__autofree struct keyed *order = xcalloc(nr, sizeof(*order));
	__autofree struct switch_mark *old = sw->marks.items;
	bool on_before = sw->on;

	for (size_t i = 0; i < nr; i++)
		order[i] = (struct keyed){ old[i].order, i };
	keyed__sort(order, nr);
	memset(&sw->marks, 0, sizeof(sw->marks));
	for (size_t i = 0; i < nr; i++) {
		struct switch_mark mark = old[order[i].value];

		mark.passes = event_switch__step(sw, mark.evsel);
		mark.on_afterwards = sw->on;
		if (mark.order < oldest)
			on_before = sw->on;
		else
			vec__push(&sw->marks, mark);
	}
	sw->on = on_before;
}

bool event_switch__passes(const struct event_switch *sw, u32 evsel, u64 time, u64 position)
{
	u64 when = sw->by_time ? time : position;
	size_t nr = vec__count_at_most(&sw->marks, order, when);
	const struct switch_mark *last = nr ? &sw->marks.items[nr - 1] : NULL;

	if (!last)
		return sw->on;
	/* The sample may be a mark itself; of marks at one time, only the last two are tried. */
	if (last->order == when && last->evsel == evsel)
		return last->passes;
	if (nr > 1 && last[-1].order == when && last[-1].evsel == evsel)
		return last[-1].passes;
	return last->on_afterwards;
}
