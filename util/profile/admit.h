/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which samples a profile counts, and which events each counts for. The two passes over a
 * recording, in collect/ and replay.c, must agree on that. Threads may share a gate, which borrows
 * its options.
 */
#ifndef LIVEPERF_PROFILE_ADMIT_H
#define LIVEPERF_PROFILE_ADMIT_H

#include "profile/event-switch.h"

struct gate {
	const struct profile_options *options;
	const struct waits *waits;
	struct u64map cpus, idle_threads;
	bool admits_all;
};

void gate__init(struct gate *gate, const struct profile_options *options,
		const struct session *session);
void gate__exit(struct gate *gate);

bool gate__examine(const struct gate *gate, const struct evsel *evsel, struct sample *sample,
		   u64 position);

/* A sample that stands for a stretch of time gets its state, and keeps the part that counts. */
static inline bool gate__admits(const struct gate *gate, const struct evsel *evsel,
				struct sample *sample, u64 position)
{
	return likely(gate->admits_all) || gate__examine(gate, evsel, sample, position);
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
