// SPDX-License-Identifier: GPL-2.0-only
#include "profile/admit.h"

#include "profile/idle-threads.h"

/* How much of the time from @start to @end lies in the ranges that count. */
static u64 gate__clip(const struct gate *gate, u64 start, u64 end)
{
	return time_ranges__overlap(gate->options->times, gate->options->nr_times, start, end);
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

static void thread_survey__add_samples(struct thread_survey *survey, const struct gate *gate,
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
				thread_survey__add(survey, sample.tid, sample.state, sample.period);
		}
		recording__release(recording, chunk);
	}
}

static void gate__find_idle_threads(struct gate *gate, const struct recording *recording)
{
	struct thread_survey survey = { 0 };

	/* Samples of switches say nothing of the time that a thread ran, but the records do. */
	vec__for_each(stretch, &gate->waits->stretches)
		thread_survey__add(&survey, stretch->tid, stretch->state,
				   gate__clip(gate, stretch->start, stretch->end));
	if (!gate->waits->stretches.nr)
		thread_survey__add_samples(&survey, gate, recording);
	u64map__for_each(thread, &survey.by_tid) {
		if (thread_times__are_idle(&survey.times.items[thread->value]))
			u64map__add(&gate->idle_threads, thread->key);
	}
	thread_survey__exit(&survey);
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
