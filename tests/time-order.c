// SPDX-License-Identifier: GPL-2.0-only
/* From samples to spans, and from those to a flame's runs. */
#include "tests/tests.h"
#include "view/flame-order.h"

#define PERIOD 1000

struct coverage {
	u32 stride;
	u64 nr, length;
	u64 asleep; /* a time that no span may have */
};

static void coverage__add(void *ctx, struct sample_span span)
{
	struct coverage *coverage = ctx;

	CHECK(span.end <= coverage->asleep || span.start >= coverage->asleep);
	coverage->nr++;
	coverage->length += span.end - span.start;
}

/* A thread takes 1,000 of @nr_recorded samples, and sleeps for 20 periods after @nr_before. */
static struct coverage cover(u64 nr_recorded, u64 nr_before)
{
	const struct evsel clock = { .attr = { .type = PERF_TYPE_SOFTWARE,
					       .config = PERF_COUNT_SW_CPU_CLOCK,
					       .sample_period = PERIOD } };
	struct coverage coverage = { .asleep = (nr_before + 10) * PERIOD };
	struct span_log log;

	span_log__init(&log, nr_recorded);
	for (u64 i = 1; i <= 1000; i++)
		span_log__add(&log, &clock, 0, (i > nr_before ? i + 20 : i) * PERIOD, PERIOD);
	span_log__read(&log, coverage__add, &coverage);
	coverage.stride = log.stride;
	span_log__exit(&log);
	return coverage;
}

static void test_a_million_samples_are_all_kept(void)
{
	struct coverage coverage = cover(1000000, 500);

	CHECK_EQ(coverage.stride, 1);
	CHECK_EQ(coverage.nr, 1000);
	CHECK_EQ(coverage.length, 1000 * PERIOD);
}

static void test_thinning_keeps_time_and_gaps(void)
{
	for (u64 nr_before = 500; nr_before < 520; nr_before++) {
		struct coverage coverage = cover(2400000, nr_before);

		CHECK_EQ(coverage.stride, 10);
		CHECK_EQ(coverage.nr, 100);
		CHECK_EQ(coverage.length, 1000 * PERIOD);
	}
}

static void describe_run(void *text, u32 track, const struct flame_run *run)
{
	buf__printf(text, "%u: %ux%u %" PRIu64 "-%" PRIu64 "\n", track, run->count, run->node,
		    run->start, run->end);
}

static void test_runs(void)
{
	static const struct flame_series series[] = { { .tid = 1, .state = STATE_RUNNABLE },
						      { .tid = 1, .state = STATE_SLEEPING },
						      { .tid = 2 } };
	static const struct flame_span spans[] = {
		{ 110, 210, 7, 0 },		       /* a little late */
		{ 0, 100, 7, 0 },   { 50, 150, 9, 2 }, /* another thread */
		{ 310, 410, 7, 0 },		       /* after a missing one */
		{ 410, 510, 8, 0 }, /* two that end together, and have half the room they need */
		{ 410, 510, 9, 1 },
	};
	struct flame flame = { .span_stride = 1 };
	struct buf text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(series); i++)
		vec__push(&flame.series, series[i]);
	for (size_t i = 0; i < ARRAY_SIZE(spans); i++)
		vec__push(&flame.spans, spans[i]);
	flame__for_each_run(&flame, describe_run, &text);
	CHECK_STR(buf__str(&text),
		  "0: 2x7 0-210\n0: 1x7 310-410\n0: 1x9 410-460\n0: 1x8 460-510\n2: 1x9 50-150\n");
	buf__exit(&text);
	flame__exit(&flame);
}

DEFINE_SUITE("Samples in time order",
	     { "a million samples are all kept", test_a_million_samples_are_all_kept },
	     { "thinning keeps time and gaps", test_thinning_keeps_time_and_gaps },
	     { "runs", test_runs });
