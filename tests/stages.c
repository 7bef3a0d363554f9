// SPDX-License-Identifier: GPL-2.0-only
/* The recorder's pipeline, fed with records of our own. */
#include "record/pipeline.h"
#include "record/stages/table.h"
#include "tests/tests.h"

#define NR_RINGS 3
#define NR_KEPT	 50

struct timed_sample {
	struct perf_event_header header;
	u64 time;
};

/* A sink that keeps what it gets. */
struct collector {
	struct stage stage;
	struct buf got;
};

/* A pipeline for one event, with no kernel and no file. */
struct rig {
	struct host host;
	struct evlist events;
	struct record_options options;
	struct processes processes;
	struct pipeline pipeline;
	struct collector *collector;
};

static struct span collector__process(struct stage *stage, struct span records)
{
	buf__add(&container_of(stage, struct collector, stage)->got, records.data, records.size);
	return records;
}

static void collector__exit(struct stage *stage)
{
	buf__exit(&container_of(stage, struct collector, stage)->got);
}

static const struct stage_ops collector_stage = {
	.name = "collector",
	.size = sizeof(struct collector),
	.process = collector__process,
	.exit = collector__exit,
};

static void rig__init(struct rig *rig, u64 sample_type)
{
	*rig = (struct rig){ 0 };
	host__init(&rig->host);
	evlist__init(&rig->events, &rig->host);
	CHECK_EQ(evlist__parse(&rig->events, "cpu-clock:u", NULL), 0);
	rig->events.events.items[0]->evsel.attr.sample_type = sample_type;
	record_options__init(&rig->options);
	rig->options.no_bpf_event = true;
	rig->pipeline.ctx = (struct stage_context){
		.options = &rig->options,
		.events = &rig->events,
		.host = &rig->host,
		.processes = &rig->processes,
		.kept_size = NR_KEPT * sizeof(struct timed_sample),
	};
}

static void rig__start(struct rig *rig)
{
	struct stage *sink;

	CHECK_EQ(pipeline__init(&rig->pipeline, &rig->events, NULL), 0);
	sink = pipeline__append(&rig->pipeline, &collector_stage);
	rig->collector = container_of(sink, struct collector, stage);
	CHECK_EQ(pipeline__configure(&rig->pipeline, &rig->events, NULL), 0);
	CHECK_EQ(pipeline__start(&rig->pipeline, NULL), 0);
}

static void rig__exit(struct rig *rig)
{
	pipeline__exit(&rig->pipeline);
	evlist__exit(&rig->events);
	host__exit(&rig->host);
}

/* Deals out the times from 1 to @last among the rings, and drains them in turn now and then. */
static void play(struct pipeline *pipeline, u64 last, u64 *seed)
{
	struct buf rings[NR_RINGS] = { 0 };

	for (u64 time = 1; time <= last; time++) {
		struct timed_sample sample = { { PERF_RECORD_SAMPLE, 0, sizeof(sample) }, time };

		buf__add(&rings[test__random(seed, NR_RINGS)], &sample, sizeof(sample));
		if (time < last && test__random(seed, 4 * NR_KEPT))
			continue;
		for (int i = 0; i < NR_RINGS; i++) {
			pipeline__feed(pipeline, buf__span(&rings[i]));
			buf__exit(&rings[i]);
		}
	}
}

static void test_newest_of_all_rings(void)
{
	struct rig rig;
	u64 seed = 1;

	rig__init(&rig, PERF_SAMPLE_TIME);
	rig.options.overwrite = true;
	rig__start(&rig);
	for (int slice = 0; slice < 200; slice++) {
		u64 last = test__random(&seed, 20 * NR_KEPT), nr = min(last, NR_KEPT);
		struct buf *got = &rig.collector->got;

		got->len = 0;
		play(&rig.pipeline, last, &seed);
		CHECK_EQ(pipeline__end_slice(&rig.pipeline, NULL, NULL), 0);
		CHECK_EQ(got->len, nr * sizeof(struct timed_sample));
		for (u64 i = 0; i < nr; i++)
			CHECK_EQ(((struct timed_sample *)got->data)[i].time, last - nr + 1 + i);
	}
	rig__exit(&rig);
}

/* The kernel's attr stays as it was given, and only what follows the unwinder sees another. */
static void test_declared_attr(void)
{
	const u64 dumps = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	bool after_unwinder = false;
	struct rig rig;

	rig__init(&rig, PERF_SAMPLE_TIME | dumps);
	rig.options.unwind_now = rig.options.overwrite = true;
	rig__start(&rig);
	for (const struct stage *stage = rig.pipeline.first; stage; stage = stage->next) {
		CHECK_EQ(evsel__has(stage->layout->evsels.items, dumps), !after_unwinder);
		after_unwinder |= stage->ops == &unwind_stage;
	}
	CHECK(after_unwinder);
	CHECK(evsel__has(evlist__first_evsel(&rig.events), dumps));
	CHECK_EQ(pipeline__output_layout(&rig.pipeline)->evsels.items->attr.sample_type,
		 PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN);
	rig__exit(&rig);
}

static void test_table(void)
{
	struct strpool names = { 0 };

	for (enum phase phase = 0; phase < NR_PHASES; phase++) {
		CHECK(*phase__stages(phase));
		for (const struct stage_ops *const *row = phase__stages(phase); *row; row++) {
			const struct stage_ops *ops = *row;
			size_t known = names.strings.nr;

			CHECK_EQ(strpool__intern(&names, ops->name, strlen(ops->name)), known);
			CHECK(!ops->declare || phase == PHASE_TRANSFORM);
			CHECK(!ops->describe || phase <= PHASE_RETAIN);
			CHECK(!ops->oldest || phase == PHASE_RETAIN);
		}
	}
	strpool__exit(&names);
}

DEFINE_SUITE("The recorder's stages",
	     { "the flight recorder keeps the newest of all rings", test_newest_of_all_rings },
	     { "the file declares another attr than the kernel has", test_declared_attr },
	     { "each stage does only what its phase allows", test_table });
