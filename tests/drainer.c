// SPDX-License-Identifier: GPL-2.0-only
/* The way from a ring to the unwinder, with a ring that the test writes in the kernel's place. */
#include <poll.h>
#include <unistd.h>

#include "live/batch.h"
#include "record/drainer.h"
#include "tests/tests.h"

#define RING_SIZE (256 << 10)
#define DUMP_SIZE (4 * MIN_LEFT_DUMP)
#define NR_ROUNDS 200

struct rig {
	struct host host;
	struct evlist events;
	struct recording layout;
	struct perf_event_mmap_page page;
	u8 *data;
	struct rings rings;
	struct drainer drainer;
	u64 nr_sent, nr_seen;
};

static void rig__init(struct rig *rig, enum dump_handling handling)
{
	struct evsel *evsel;

	*rig = (struct rig){ .data = xmalloc(RING_SIZE) };
	host__init(&rig->host);
	evlist__init(&rig->events, &rig->host);
	CHECK_EQ(evlist__parse(&rig->events, "cpu-clock:u", NULL), 0);
	evsel = &rig->events.events.items[0]->evsel;
	evsel->attr.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT;
	recording__init(&rig->layout, "rig", &(struct recording_options){ 0 });
	CHECK_EQ(recording__add_evsel(&rig->layout, evsel, NULL), 0);
	vec__push(&rig->rings.all,
		  (struct ring){ .page = &rig->page, .data = rig->data, .size = RING_SIZE });
	CHECK_EQ(drainer__start(&rig->drainer, &rig->rings, &rig->events, 0), 0);
	drainer__spare_dumps(&rig->drainer, &rig->layout, handling);
}

static void rig__exit(struct rig *rig)
{
	drainer__stop(&rig->drainer);
	vec__exit(&rig->rings.all);
	recording__close(&rig->layout);
	evlist__exit(&rig->events);
	host__exit(&rig->host);
	free(rig->data);
}

/* All of a sample follows from its time. The first has a dump that is large enough to be left. */
static size_t used_size(u64 time)
{
	return time == 1 ? DUMP_SIZE / 2 : 1 + hash_u64(time) % DUMP_SIZE;
}

static void add_sample(struct buf *out, u64 time)
{
	size_t start = record__begin(out, PERF_RECORD_SAMPLE, 0);

	buf__u64(out, time);
	buf__u64(out, DUMP_SIZE);
	buf__fill(out, (char)time, DUMP_SIZE);
	buf__u64(out, used_size(time));
	buf__u64(out, ~time);
	record__end(out, start, NULL, NULL);
}

static void rig__send(struct rig *rig, size_t nr)
{
	u64 head = rig->page.data_head;
	struct buf out = { 0 };
	size_t to_end = RING_SIZE - head % RING_SIZE;

	while (nr--)
		add_sample(&out, ++rig->nr_sent);
	CHECK(ring__used(rig->rings.all.items) + out.len <= RING_SIZE);
	to_end = min(to_end, out.len);
	memcpy(rig->data + head % RING_SIZE, out.data, to_end);
	memcpy(rig->data, out.data + to_end, out.len - to_end);
	__atomic_store_n(&rig->page.data_head, head + out.len, __ATOMIC_RELEASE);
	buf__exit(&out);
}

/* Checks that @record is the next sample, with its dump. */
static void rig__see(struct rig *rig, const struct record *record)
{
	struct sample sample;

	CHECK(recording__decode(&rig->layout, record, &sample));
	CHECK_EQ(sample.time, ++rig->nr_seen);
	CHECK_EQ(sample.weight, ~sample.time);
	CHECK_EQ(sample.stack.size, used_size(sample.time));
	CHECK_EQ(sample.stack.data[0], (u8)sample.time);
	CHECK(!memcmp(sample.stack.data, sample.stack.data + 1, sample.stack.size - 1));
}

/* Reads a list of hauls as the unwinder does. Returns how many dumps were in the ring. */
static size_t rig__read(struct rig *rig, struct haul *haul)
{
	struct record record, original;
	size_t nr_left = 0;

	for (; haul; haul = drainer__lend_haul(&rig->drainer, haul)) {
		for (struct span rest = buf__span(&haul->records); records__next(&rest, &record);) {
			bool is_left = drainer__find_original(&rig->drainer, &record, &original);

			rig__see(rig, is_left ? &original : &record);
			CHECK(record.size < used_size(rig->nr_seen) + 64);
			CHECK(!is_left || drainer__has_kept_originals(&rig->drainer));
			nr_left += is_left;
		}
	}
	drainer__reclaim(&rig->drainer);
	return nr_left;
}

static size_t play(enum dump_handling handling, bool fetches)
{
	size_t nr_left = 0;
	struct rig rig;
	u64 seed = 1;

	rig__init(&rig, handling);
	for (int round = 0; round < NR_ROUNDS; round++) {
		struct haul *hauls;

		rig__send(&rig, 1 + test__random(&seed, 8));
		hauls = drainer__take(&rig.drainer);
		if (fetches)
			drainer__fetch_dumps(&rig.drainer);
		nr_left += rig__read(&rig, hauls);
		CHECK_EQ(ring__used(rig.rings.all.items), 0);
	}
	CHECK_EQ(rig.nr_seen, rig.nr_sent);
	rig__exit(&rig);
	return nr_left;
}

static void test_dumps(void)
{
	CHECK_EQ(play(DUMPS_TRIMMED, false), 0);
	CHECK(play(DUMPS_LEFT, false) > NR_ROUNDS);
	CHECK_EQ(play(DUMPS_LEFT, true), 0);
}

static void rig__wake_drainer(struct rig *rig)
{
	struct pollfd ready = { .fd = rig->drainer.ready_fd, .events = POLLIN };
	u64 news;

	drainer__wake(&rig->drainer);
	CHECK_EQ(poll(&ready, 1, -1), 1);
	CHECK_EQ(read(ready.fd, &news, sizeof(news)), sizeof(news));
}

/* The reader stalls with an original in its hand, while the ring is written over many times. */
static void test_stall(void)
{
	struct record first, original;
	struct haul *hauls;
	struct rig rig;

	rig__init(&rig, DUMPS_LEFT);
	rig__send(&rig, 7);
	hauls = drainer__take(&rig.drainer);
	first = record__at((const u8 *)hauls->records.data, false);
	CHECK(drainer__find_original(&rig.drainer, &first, &original));
	CHECK_EQ(rig.page.data_tail, 0);
	for (int i = 0; i < 10; i++) {
		rig__send(&rig, 7);
		rig__wake_drainer(&rig);
		CHECK_EQ(ring__used(rig.rings.all.items), 0);
	}
	CHECK(!drainer__has_kept_originals(&rig.drainer));
	CHECK_EQ(rig__read(&rig, hauls), 0);
	CHECK_EQ(rig__read(&rig, drainer__take(&rig.drainer)), 0);
	CHECK_EQ(rig.nr_seen, rig.nr_sent);
	rig__exit(&rig);
}

static void test_batch(void)
{
	struct buf samples = { 0 };
	struct batch batch = { 0 };
	struct record record;
	struct span rest;
	struct rig rig;

	rig__init(&rig, DUMPS_WHOLE);
	while (rig.nr_sent < 10)
		add_sample(&samples, ++rig.nr_sent);
	rest = buf__span(&samples);
	for (int i = 0; records__next(&rest, &record); i++)
		(i % 3 ? batch__copy : batch__borrow)(&batch,
						      (struct span){ record.data, record.size });
	CHECK_EQ(batch__show(&batch, &rig.layout, NULL), 0);
	CHECK(rig.layout.segments.items[0].bytes.data == (const u8 *)samples.data);
	CHECK_EQ(rig.layout.counts[PERF_RECORD_SAMPLE], rig.nr_sent);
	vec__for_each(segment, &rig.layout.segments) {
		for (rest = segment->bytes; records__next(&rest, &record);)
			rig__see(&rig, &record);
	}
	CHECK_EQ(rig.nr_seen, rig.nr_sent);
	batch__exit(&batch);
	buf__exit(&samples);
	rig__exit(&rig);
}

DEFINE_SUITE("The recorder's queue",
	     { "dumps are trimmed, left in the ring or fetched", test_dumps },
	     { "the threads of a stalled recorder free the ring", test_stall },
	     { "a batch keeps borrowed and copied records in order", test_batch });
