// SPDX-License-Identifier: GPL-2.0-only
#include "profile/admit.h"

/* A thread is idle if less than one part in so many of its time is work or I/O. */
#define IDLE_RATIO 1000

struct thread_times {
	u64 all, busy;
};

/* Leaves of a sample's stretch of time what lies in the ranges. */
static void sample__clip(struct sample *sample, const struct time_range *ranges, size_t nr)
{
	u64 start = sample->time - min(sample->period, sample->time), inside = 0;

	for (size_t i = 0; i < nr; i++) {
		u64 from = max(start, ranges[i].first), to = min(sample->time, ranges[i].last);

		inside += to - min(from, to);
	}
	sample->period = min(sample->period, inside);
}

static bool gate__admits_time(const struct gate *gate, const struct evsel *evsel,
			      struct sample *sample)
{
	const struct profile_options *options = gate->options;

	if (!evsel__is_wall(evsel))
		return time_ranges__allow(options->times, options->nr_times, sample->time);
	sample->state = wall_sample__state(sample);
	if (options->nr_times)
		sample__clip(sample, options->times, options->nr_times);
	return sample->period;
}

static void gate__find_idle_threads(struct gate *gate, const struct recording *recording)
{
	VEC(struct thread_times) times = { 0 };
	struct u64map by_tid = { 0 };

	vec__for_each(chunk, &recording->chunks) {
		struct record record;

		for (u64 at = chunk->start; at < chunk->end; at += record__extent(&record)) {
			const struct evsel *evsel;
			struct sample sample;
			u32 *index;

			record = recording__record(recording, at);
			evsel = record.type == PERF_RECORD_SAMPLE ?
					recording__decode(recording, &record, &sample) :
					NULL;
			if (!evsel || !gate__admits_time(gate, evsel, &sample) || !sample.state)
				continue;
			index = u64map__slot(&by_tid, (u32)sample.tid);
			if (*index == NO_ID) {
				*index = times.nr;
				vec__push(&times, (struct thread_times){ 0 });
			}
			times.items[*index].all += sample.period;
			if (sample.state == STATE_RUNNING || sample.state == STATE_IO)
				times.items[*index].busy += sample.period;
		}
		recording__release(recording, chunk);
	}
	u64map__for_each(thread, &by_tid) {
		const struct thread_times *spent = &times.items[thread->value];

		if (spent->busy < spent->all / IDLE_RATIO)
			u64map__add(&gate->idle_threads, thread->key);
	}
	u64map__exit(&by_tid);
	vec__exit(&times);
}

void gate__init(struct gate *gate, const struct profile_options *options,
		const struct recording *recording)
{
	*gate = (struct gate){ .options = options };
	for (size_t i = 0; options->only_cpus && i < options->only_cpus->nr; i++)
		*u64map__slot(&gate->cpus, options->only_cpus->items[i]) = 1;
	gate->admits_all = !gate->cpus.nr && !options->nr_times && !options->event_switch &&
			   !recording__has_wall(recording);
	if (options->hide_idle)
		gate__find_idle_threads(gate, recording);
}

void gate__exit(struct gate *gate)
{
	u64map__exit(&gate->cpus);
	u64map__exit(&gate->idle_threads);
}

bool gate__examine(const struct gate *gate, const struct evsel *evsel, struct sample *sample,
		   u64 position)
{
	const struct profile_options *options = gate->options;

	if (gate->cpus.nr && u64map__get(&gate->cpus, (u32)sample->cpu) == NO_ID)
		return false;
	if (options->event_switch &&
	    !event_switch__passes(options->event_switch, evsel->index, sample->time, position))
		return false;
	if (!gate__admits_time(gate, evsel, sample))
		return false;
	if (options->states && !(options->states & BIT(sample->state)))
		return false;
	return u64map__get(&gate->idle_threads, (u32)sample->tid) == NO_ID;
}
