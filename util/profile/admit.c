// SPDX-License-Identifier: GPL-2.0-only
#include "profile/admit.h"

/* An idle thread has less than one part in so many of work or I/O, and of waiting for a CPU. */
#define IDLE_RATIO    1000
#define STARVED_RATIO 10

struct thread_times {
	u64 all, busy, starved;
};

struct idle_search {
	VEC(struct thread_times) times;
	struct u64map by_tid;
};

/* How much of the time from @start to @end lies in the ranges that count. */
static u64 gate__clip(const struct gate *gate, u64 start, u64 end)
{
	const struct time_range *ranges = gate->options->times;
	u64 inside = 0;

	if (!gate->options->nr_times)
		return end - start;
	for (size_t i = 0; i < gate->options->nr_times; i++) {
		u64 from = max(start, ranges[i].first), to = min(end, ranges[i].last);

		inside += to - min(from, to);
	}
	return min(end - start, inside);
}

static void gate__weigh_waits(const struct gate *gate, struct sample *sample, u64 position)
{
	struct sample_waits list = waits__of_sample(gate->waits, position);

	sample->state = list.nr ? sample_waits__get(list, 0)->state : STATE_NONE;
	sample->period = 0;
	for (size_t i = 0; i < list.nr; i++) {
		const struct stretch *wait = sample_waits__get(list, i);

		sample->period += gate__clip(gate, wait->start, wait->end);
	}
}

static bool gate__admits_time(const struct gate *gate, const struct evsel *evsel,
			      struct sample *sample, u64 position)
{
	const struct profile_options *options = gate->options;

	if (!evsel__is_wall(evsel))
		return time_ranges__allow(options->times, options->nr_times, sample->time);
	if (evsel->counts_waits) {
		gate__weigh_waits(gate, sample, position);
		return sample->period;
	}
	sample->state = wall_sample__state(sample);
	if (options->nr_times)
		sample->period = gate__clip(gate, sample->time - min(sample->period, sample->time),
					    sample->time);
	return sample->period;
}

static void idle_search__add(struct idle_search *search, s32 tid, enum thread_state state, u64 time)
{
	u32 *index = u64map__slot(&search->by_tid, (u32)tid);

	if (*index == NO_ID) {
		*index = search->times.nr;
		vec__push(&search->times, (struct thread_times){ 0 });
	}
	search->times.items[*index].all += time;
	if (state == STATE_RUNNING || state == STATE_IO)
		search->times.items[*index].busy += time;
	else if (state == STATE_RUNNABLE)
		search->times.items[*index].starved += time;
}

static void idle_search__add_samples(struct idle_search *search, const struct gate *gate,
				     const struct recording *recording)
{
	vec__for_each(chunk, &recording->chunks) {
		struct record record;

		for (u64 at = chunk->start; at < chunk->end; at += record__extent(&record)) {
			const struct evsel *evsel;
			struct sample sample;

			record = recording__record(recording, at);
			evsel = record.type == PERF_RECORD_SAMPLE ?
					recording__decode(recording, &record, &sample) :
					NULL;
			if (evsel && gate__admits_time(gate, evsel, &sample, at) && sample.state)
				idle_search__add(search, sample.tid, sample.state, sample.period);
		}
		recording__release(recording, chunk);
	}
}

static void gate__find_idle_threads(struct gate *gate, const struct recording *recording)
{
	struct idle_search search = { 0 };

	/* Samples of switches say nothing of the time that a thread ran, but the records do. */
	vec__for_each(stretch, &gate->waits->stretches)
		idle_search__add(&search, stretch->tid, stretch->state,
				 gate__clip(gate, stretch->start, stretch->end));
	if (!gate->waits->stretches.nr)
		idle_search__add_samples(&search, gate, recording);
	u64map__for_each(thread, &search.by_tid) {
		const struct thread_times *spent = &search.times.items[thread->value];

		if (spent->busy < spent->all / IDLE_RATIO &&
		    spent->starved < spent->all / STARVED_RATIO)
			u64map__add(&gate->idle_threads, thread->key);
	}
	u64map__exit(&search.by_tid);
	vec__exit(&search.times);
}

void gate__init(struct gate *gate, const struct profile_options *options,
		const struct session *session)
{
	const struct recording *recording = &session->recording;

	*gate = (struct gate){ .options = options, .waits = &session->waits };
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
	if (!gate__admits_time(gate, evsel, sample, position))
		return false;
	if (options->states && !(options->states & BIT(sample->state)))
		return false;
	return u64map__get(&gate->idle_threads, (u32)sample->tid) == NO_ID;
}
