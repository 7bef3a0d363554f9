// SPDX-License-Identifier: GPL-2.0-only
#include "profile/waits.h"

#include "profile/filter.h"

struct switch_sample {
	u64 position;
	s32 tid;
};

/* Shares the waits out among the samples of one event, which it knows by their indexes. */
struct dealer {
	struct waits *waits;
	VEC(struct switch_sample) samples;
	VEC(struct keyed) by_time;
	u32 *owners;	     /* by stretch: the sample that was taken as it began, or NO_ID */
	struct u64map heirs; /* by thread and state: the sample that gets the waits without one */
};

static bool evsel__samples_switches(const struct evsel *evsel)
{
	/* A sample that reads counters has their growth for its periods. */
	if (!evsel__has(evsel, PERF_SAMPLE_TID | PERF_SAMPLE_TIME) ||
	    evsel__has(evsel, PERF_SAMPLE_READ))
		return false;
	if (evsel->attr.type == PERF_TYPE_TRACEPOINT)
		return evsel->name && !strcmp(evsel->name, "sched:sched_switch");
	return evsel->attr.type == PERF_TYPE_SOFTWARE &&
	       evsel->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

bool recording__can_count_waits(const struct recording *recording)
{
	vec__for_each(evsel, &recording->evsels) {
		if (evsel__samples_switches(evsel))
			return recording__has_switches(recording);
	}
	return false;
}

static bool stretch__is_wait(const struct stretch *stretch)
{
	return stretch->state != STATE_RUNNING && stretch->end > stretch->start;
}

static void dealer__find_samples(struct dealer *dealer, const struct recording *recording,
				 const struct evsel *evsel)
{
	vec__for_each(chunk, &recording->chunks) {
		struct record record;
		struct sample sample;

		for (u64 at = chunk->start; at < chunk->end; at += record__extent(&record)) {
			record = recording__record(recording, at);
			if (record.type != PERF_RECORD_SAMPLE ||
			    recording__decode(recording, &record, &sample) != evsel)
				continue;
			vec__push(&dealer->by_time,
				  (struct keyed){ sample.time, dealer->samples.nr });
			vec__push(&dealer->samples, (struct switch_sample){ at, sample.tid });
		}
		recording__release(recording, chunk);
	}
	keyed__sort(dealer->by_time.items, dealer->by_time.nr);
}

static void dealer__give(struct dealer *dealer, u32 sample, size_t wait)
{
	vec__push(&dealer->waits->shares,
		  (struct keyed){ dealer->samples.items[sample].position, wait });
}

static u32 *dealer__heir(struct dealer *dealer, s32 tid, enum thread_state state)
{
	return u64map__slot(&dealer->heirs, id_pair(tid, state));
}

/* The kernel takes a sample just before it writes the record of that switch. */
static void dealer__give_own_waits(struct dealer *dealer)
{
	const stretch_vec *stretches = &dealer->waits->stretches;
	struct u64map latest = { 0 }; /* each thread's sample that has no wait yet */
	size_t next = 0;

	for (size_t i = 0; i < stretches->nr; i++) {
		const struct stretch *wait = &stretches->items[i];
		u32 *sample;

		if (!stretch__is_wait(wait))
			continue;
		for (; next < dealer->by_time.nr && dealer->by_time.items[next].key <= wait->start;
		     next++) {
			u32 index = dealer->by_time.items[next].value;

			*u64map__slot(&latest, (u32)dealer->samples.items[index].tid) = index;
		}
		sample = u64map__slot(&latest, (u32)wait->tid);
		dealer->owners[i] = *sample;
		if (*sample >= dealer->samples.nr)
			continue;
		dealer__give(dealer, *sample, i);
		*dealer__heir(dealer, wait->tid, wait->state) = *sample;
		*sample = NO_ID;
	}
	u64map__exit(&latest);
}

/*
 * A wait without a sample goes to its thread's next sample of the same state, or to the last. That
 * keeps the total of each state as well as that of the thread. Returns the time that nobody gets.
 */
static u64 dealer__give_other_waits(struct dealer *dealer)
{
	const stretch_vec *stretches = &dealer->waits->stretches;
	u64 left = 0;

	for (size_t i = stretches->nr; i--;) {
		const struct stretch *wait = &stretches->items[i];
		enum thread_state other =
			wait->state == STATE_RUNNABLE ? STATE_SLEEPING : STATE_RUNNABLE;
		u32 heir;

		if (!stretch__is_wait(wait))
			continue;
		if (dealer->owners[i] != NO_ID) {
			*dealer__heir(dealer, wait->tid, wait->state) = dealer->owners[i];
			continue;
		}
		heir = *dealer__heir(dealer, wait->tid, wait->state);
		if (heir == NO_ID)
			heir = *dealer__heir(dealer, wait->tid, other);
		if (heir >= dealer->samples.nr)
			left += wait->end - wait->start;
		else
			dealer__give(dealer, heir, i);
	}
	return left;
}

static void waits__deal(struct waits *waits, const struct recording *recording,
			const struct evsel *evsel)
{
	struct dealer dealer = { .waits = waits,
				 .owners = xcalloc(waits->stretches.nr, sizeof(u32)) };
	u64 left;

	dealer__find_samples(&dealer, recording, evsel);
	dealer__give_own_waits(&dealer);
	left = dealer__give_other_waits(&dealer);
	waits->unsampled_time = max(waits->unsampled_time, left);

	vec__exit(&dealer.samples);
	vec__exit(&dealer.by_time);
	u64map__exit(&dealer.heirs);
	free(dealer.owners);
}

void waits__init(struct waits *waits, struct recording *recording)
{
	*waits = (struct waits){ 0 };
	if (recording->sideband.nr)
		recording->last_time =
			max(recording->last_time, vec__last(&recording->sideband)->key);
	recording__list_stretches(recording, recording->last_time, &waits->stretches);
	vec__for_each(evsel, &recording->evsels) {
		evsel->counts_waits = evsel__samples_switches(evsel);
		if (evsel->counts_waits)
			waits__deal(waits, recording, evsel);
	}
	keyed__sort(waits->shares.items, waits->shares.nr);
}

void waits__exit(struct waits *waits)
{
	vec__exit(&waits->stretches);
	vec__exit(&waits->shares);
}

struct sample_waits waits__of_sample(const struct waits *waits, u64 position)
{
	size_t end = vec__count_at_most(&waits->shares, key, position), first = end;

	while (first && waits->shares.items[first - 1].key == position)
		first--;
	return (struct sample_waits){ waits, first, end - first };
}

u64 sample_waits__end(struct sample_waits list)
{
	u64 end = 0;

	for (size_t i = 0; i < list.nr; i++)
		end = max(end, sample_waits__get(list, i)->end);
	return end;
}
