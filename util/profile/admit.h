/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which samples a profile counts, and which events each counts for. The two passes over a
 * recording, in collect.c and replay.c, must agree on that. Threads may share a gate, which borrows
 * its options.
 */
#ifndef LIVEPERF_PROFILE_ADMIT_H
#define LIVEPERF_PROFILE_ADMIT_H

#include "profile/event-switch.h"

struct gate {
	const struct profile_options *options;
	struct u64map cpus;
	bool admits_all;
};

static inline void gate__init(struct gate *gate, const struct profile_options *options)
{
	*gate = (struct gate){ .options = options };
	for (size_t i = 0; options->only_cpus && i < options->only_cpus->nr; i++)
		*u64map__slot(&gate->cpus, options->only_cpus->items[i]) = 1;
	gate->admits_all = !gate->cpus.nr && !options->nr_times && !options->event_switch;
}

static inline void gate__exit(struct gate *gate)
{
	u64map__exit(&gate->cpus);
}

static inline bool gate__admits(const struct gate *gate, const struct evsel *evsel,
				const struct sample *sample, u64 position)
{
	const struct profile_options *options = gate->options;

	if (likely(gate->admits_all))
		return true;
	if (gate->cpus.nr && u64map__get(&gate->cpus, (u32)sample->cpu) == NO_ID)
		return false;
	if (options->event_switch &&
	    !event_switch__passes(options->event_switch, evsel->index, sample->time, position))
		return false;
	return time_ranges__allow(options->times, options->nr_times, sample->time);
}

/* A sample that reads a group's counters stands for one sample of each that has moved. */
struct moved_counters {
	const struct recording *recording;
	const struct evsel *evsel;
	const struct sample *sample;
	const u64 *deltas;
	size_t next;
};

static inline struct moved_counters moved_counters__of(const struct session *session,
						       const struct evsel *evsel,
						       const struct sample *sample, u64 position)
{
	return (struct moved_counters){ .recording = &session->recording,
					.evsel = evsel,
					.sample = sample,
					.deltas = session__deltas(session, position) };
}

/* Gives the next counter's event and its growth. Returns false after the last. */
static inline bool moved_counters__next(struct moved_counters *counters, u32 *member, u64 *delta)
{
	size_t most = max(counters->evsel->nr_members, counters->recording->evsels.nr);
	struct read_value read;

	while (counters->deltas && counters->next < most &&
	       sample__read_value(counters->evsel, counters->sample, counters->next, &read)) {
		*member = u64map__get(&counters->recording->evsel_by_id, read.id);
		if (*member == NO_ID && !counters->next)
			*member = counters->evsel->index;
		*delta = counters->deltas[counters->next++];
		if (*member != NO_ID && *delta)
			return true;
	}
	return false;
}

#endif
