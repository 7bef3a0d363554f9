// SPDX-License-Identifier: GPL-2.0-only
/* What a recording keeps track of has to have an end. */
#include <unistd.h>

#include "bpf/bpf-event.h"
#include "record/debug-downloads.h"
#include "record/open-waits.h"
#include "record/stages/table.h"
#include "tests/tests.h"

/* Above any pid that the kernel gives, and any program id that it is likely to. */
#define NOBODYS_ID (1 << 30)

static int nr_completed, nr_said;

/* Each sample is its thread's id. */
static void check_sample(void *ctx __maybe_unused, struct span sample,
			 const struct off_cpu_wait *wait)
{
	CHECK(sample.size == sizeof(wait->tid) && !memcmp(sample.data, &wait->tid, sample.size));
	CHECK(wait->end > wait->start);
	nr_completed++;
}

static bool only_first_goes_on(void *ctx __maybe_unused, const struct off_cpu_wait *wait)
{
	return wait->tid == 1;
}

static void block(struct open_waits *waits, u64 tid, u64 start)
{
	open_waits__add_sample(waits, &(struct off_cpu_wait){ tid, start, 0 },
			       (struct span){ (const u8 *)&tid, sizeof(tid) });
}

static void wake(struct open_waits *waits, u64 tid, u64 start)
{
	open_waits__add_end(waits, &(struct off_cpu_wait){ tid, start, start + 1 });
}

static void test_waits(void)
{
	struct open_waits waits = { .complete = check_sample, .goes_on = only_first_goes_on };

	block(&waits, 1, 1);
	for (u64 time = 1; time <= 20000; time++) {
		block(&waits, 2, time); /* its end is lost */
		wake(&waits, 3, time);	/* its sample is lost */
		block(&waits, 4, time);
		wake(&waits, 5, time);
		if (time % 100 == 0)
			open_waits__sweep(&waits);
		wake(&waits, 4, time);
		block(&waits, 5, time);
		CHECK(waits.entries.nr < 6000);
	}
	CHECK_EQ(nr_completed, 40000);
	for (int i = 0; i <= OPEN_WAITS_END_SWEEPS; i++)
		open_waits__sweep(&waits);
	CHECK_EQ(waits.nr_open, 1);
	open_waits__cut(&waits, 30000);
	CHECK_EQ(nr_completed, 40001);
	open_waits__exit(&waits);
}

static void count_line(struct diag *diag __maybe_unused, enum diag_level level __maybe_unused,
		       const char *text __maybe_unused)
{
	nr_said++;
}

static void test_messages(void)
{
	struct diag diag;

	diag__init(&diag, count_line);
	for (int i = 0; i < 10 * DIAG_MEMORY; i++) {
		diag__warn(&diag, "process %d", i);
		diag__warn(&diag, "again and again");
	}
	CHECK_EQ(nr_said, 10 * DIAG_MEMORY + 1);
	CHECK(diag.seen.nr + diag.seen_before.nr <= 2 * DIAG_MEMORY);
	diag__exit(&diag);
}

static void test_downloads(void)
{
	struct debug_downloads downloads = { 0 };
	struct build_id id;

	for (u32 i = 0; i < 3 * MAX_DEBUG_DOWNLOADS; i++) {
		build_id__set(&id, &i, sizeof(i));
		debug_downloads__add(&downloads, "", NULL, "program", &id);
		CHECK(downloads.ids.nr <= MAX_DEBUG_DOWNLOADS);
		CHECK(build_id__equal(vec__last(&downloads.ids), &id));
	}
	strpool__exit(&downloads.paths);
	vec__exit(&downloads.ids);
}

static void test_programs(void)
{
	struct bpf_store store;

	bpf_store__init(&store);
	for (u32 id = NOBODYS_ID; id < NOBODYS_ID + 10; id++) {
		struct bpf_program_info *program = xcalloc(1, sizeof(*program));
		struct bpf_btf_blob *btf = xcalloc(1, sizeof(*btf));

		program->info.id = program->info.btf_id = btf->id = id;
		bpf_store__insert_program(&store, program);
		bpf_store__insert_btf(&store, btf);
	}
	bpf_event__forget_unloaded(&store, 3);
	for (u32 id = NOBODYS_ID; id < NOBODYS_ID + 10; id++) {
		CHECK_EQ(!!bpf_store__program(&store, id), id >= NOBODYS_ID + 7);
		CHECK_EQ(!!bpf_store__btf(&store, id), id >= NOBODYS_ID + 7);
	}
	bpf_store__exit(&store);
}

/* Ends a round with one sample of a counter at 100, and returns what the stage made of that. */
static u64 growth_of(struct stage *stage, pid_t tid)
{
	struct {
		struct perf_event_header header;
		u32 pid, tid;
		u64 value;
	} sample = { { PERF_RECORD_SAMPLE, 0, sizeof(sample) }, tid, tid, 100 };
	struct span out =
		stage->ops->process(stage, (struct span){ (u8 *)&sample, sizeof(sample) });

	memcpy(&sample, out.data, sizeof(sample));
	stage->ops->end_round(stage, NULL);
	return sample.value;
}

static void test_counters(void)
{
	__autofree struct stage *stage = xcalloc(1, counter_deltas_stage.size);
	struct recording layout;
	struct evlist events;
	struct evsel *evsel;
	struct host host;

	host__init(&host);
	evlist__init(&events, &host);
	CHECK_EQ(evlist__parse(&events, "cpu-clock:u", NULL), 0);
	evsel = &events.events.items[0]->evsel;
	evsel->attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ;
	evsel->attr.read_format = 0;
	evsel->attr.inherit = 1;
	recording__init(&layout, "layout", &(struct recording_options){ 0 });
	CHECK_EQ(recording__add_evsel(&layout, evsel, NULL), 0);
	*stage = (struct stage){ .ops = &counter_deltas_stage,
				 .ctx = &(struct stage_context){ .events = &events },
				 .layout = &layout };
	CHECK_EQ(growth_of(stage, getpid()), 100);
	for (int i = 0; i < 10000; i++) {
		CHECK_EQ(growth_of(stage, NOBODYS_ID + i), 100);
		CHECK_EQ(growth_of(stage, NOBODYS_ID + i), 0);
	}
	CHECK_EQ(growth_of(stage, getpid()), 0);
	CHECK_EQ(growth_of(stage, NOBODYS_ID), 100);
	stage->ops->exit(stage);
	recording__close(&layout);
	evlist__exit(&events);
	host__exit(&host);
}

DEFINE_SUITE("State that must not grow", { "off-CPU waits with a half lost", test_waits },
	     { "what has been said", test_messages }, { "debug files to download", test_downloads },
	     { "BPF programs that were unloaded", test_programs },
	     { "the counters of ended threads", test_counters });
