// SPDX-License-Identifier: GPL-2.0-only
/* record --overwrite, fed with rings of our own. */
#include "record/hooks.h"
#include "tests/tests.h"

#define NR_RINGS 3
#define NR_KEPT	 50

struct timed_sample {
	struct perf_event_header header;
	u64 time;
};

struct collector {
	struct record_hook hook;
	struct buf got;
};

static void collector__records(struct record_hook *hook, struct recorder *rec __maybe_unused,
			       struct span *records)
{
	buf__add(&container_of(hook, struct collector, hook)->got, records->data, records->size);
}

/* Deals out the times from 1 to @last among the rings, and drains them in turn now and then. */
static void play(struct recorder *rec, u64 last, u64 *seed)
{
	struct buf rings[NR_RINGS] = { 0 };

	for (u64 time = 1; time <= last; time++) {
		struct timed_sample sample = { { PERF_RECORD_SAMPLE, 0, sizeof(sample) }, time };

		buf__add(&rings[test__random(seed, NR_RINGS)], &sample, sizeof(sample));
		if (time < last && test__random(seed, 4 * NR_KEPT))
			continue;
		for (int i = 0; i < NR_RINGS; i++) {
			recorder__emit(rec, buf__span(&rings[i]));
			buf__exit(&rings[i]);
		}
	}
}

static void test_newest_of_all_rings(void)
{
	struct collector collector = { .hook.records = collector__records };
	struct record_hook *hook = overwrite_hook__new();
	struct diag diag = { .verbose = -1 };
	struct recorder rec;
	struct host host;
	u64 seed = 1;

	host__init(&host);
	recorder__init(&rec, &host, &diag);
	CHECK_EQ(evlist__parse(&rec.events, "cpu-clock", NULL), 0);
	rec.events.events.items[0]->attr.sample_type = PERF_SAMPLE_TIME;
	rec.kept_size = NR_KEPT * sizeof(struct timed_sample);
	recorder__add_hook(&rec, hook);
	recorder__add_hook(&rec, &collector.hook);
	for (int slice = 0; slice < 200; slice++) {
		u64 last = test__random(&seed, 20 * NR_KEPT), nr = min(last, NR_KEPT);

		collector.got.len = 0;
		play(&rec, last, &seed);
		CHECK_EQ(hook->finish(hook, &rec, NULL), 0);
		CHECK_EQ(collector.got.len, nr * sizeof(struct timed_sample));
		for (u64 i = 0; i < nr; i++)
			CHECK_EQ(((struct timed_sample *)collector.got.data)[i].time,
				 last - nr + 1 + i);
	}
	recorder__exit(&rec);
	host__exit(&host);
	buf__exit(&collector.got);
}

DEFINE_SUITE("The flight recorder",
	     { "the newest of all rings are kept", test_newest_of_all_rings });
