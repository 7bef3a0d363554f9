// SPDX-License-Identifier: GPL-2.0-only
/* Which of a recording's events are one in a view. */
#include "profile/view-events.h"

#include "tests/synth.h"

#define PID 7

/* clang-format off */
#define GENERIC(name, pmu, config)	{ name, PERF_TYPE_HARDWARE, (u64)(pmu) << 32 | (config), 0 }
#define LEADER(name, pmu, config, nr)	{ name, PERF_TYPE_HARDWARE, (u64)(pmu) << 32 | (config), nr }
#define CLOCK				{ "cpu-clock", PERF_TYPE_SOFTWARE, 0, 0 }
/* clang-format on */

/* The event at index i gets i + 1 samples, at the address i + 1. */
static void add_samples(struct synth *synth)
{
	synth__comm(synth, PID, 1, "job", true);
	for (synth->event = 0; synth->event < synth->nr_events; synth->event++) {
		for (u32 i = 0; i <= synth->event; i++)
			synth__sample(synth, PID, 10 + i, synth->event + 1);
	}
}

static void save(const char *path, const struct synth_event *events, size_t nr)
{
	struct synth synth;

	synth__init(&synth, false);
	synth__events(&synth, events, nr);
	add_samples(&synth);
	synth__save(&synth, path);
}

#define SAVE(path, ...)                                           \
	do {                                                      \
		const struct synth_event all[] = { __VA_ARGS__ }; \
		save(path, all, ARRAY_SIZE(all));                 \
	} while (0)

/* The title of each table in the report of "data". */
#define CHECK_TABLES(options, expected)                                   \
	CHECK_PERF("report -i data " options                              \
		   " | sed -n 's/^# Samples: \\(.*\\) of events*/\\1/p'", \
		   expected)

static void test_names(void)
{
	static const char *const cases[][3] = {
		{ "cpu_core/cycles/", "cpu_core", "cycles" },
		{ "cpu_atom/cycles/Pu", "cpu_atom", "cycles:Pu" },
		{ "cpu_core/cycles:ppp/", "cpu_core", "cycles:ppp" },
		{ "cpu_core/cycles/:u", "cpu_core", "cycles:u" },
		{ "cpu_core/mem-loads,ldlat=30/P", "cpu_core", "mem-loads/ldlat=30/P" },
		{ "cpu_atom/event=0x3c,umask=1/", "cpu_atom", "cpu/event=0x3c,umask=1/" },
		{ "armv8_cortex_a53/cycles/", "armv8_cortex_a53", "cycles" },
		{ "apple_icestorm_pmu/cycles/u", "apple_icestorm_pmu", "cycles:u" },
		{ "uncore_imc_0/cas_count_read/", "", "uncore_imc_0/cas_count_read/" },
		{ "arm_spe_0//", "", "arm_spe_0//" },
		{ "sched:sched_switch", "", "sched:sched_switch" },
		{ "cycles:u", "", "cycles:u" },
	};
	struct core_pmus pmus = { 0 };
	struct arena arena = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct event_parts parts = core_pmus__split_name(&pmus, cases[i][0], &arena);

		CHECK_STR(parts.pmu ?: "", cases[i][1]);
		CHECK_STR(event_parts__plain_name(&parts, &arena), cases[i][2]);
	}
	arena__exit(&arena);
}

static void test_report(void)
{
	SAVE("data", GENERIC("cpu_atom/cycles/P", 10, 0), GENERIC("cpu_atom/instructions/", 10, 1),
	     GENERIC("cpu_core/cycles/P", 4, 0), GENERIC("cpu_core/instructions/", 4, 1));
	CHECK_TABLES("", "4 'cycles:P' 6 'instructions'");
	CHECK_TABLES("--hybrid-merge", "4 'cycles:P' 6 'instructions'");
	CHECK_TABLES(
		"--no-hybrid-merge",
		"1 'cpu_atom/cycles/P' 2 'cpu_atom/instructions/' 3 'cpu_core/cycles/P' 4 'cpu_core/instructions/'");
	CHECK_PERF(
		"report -i data | grep PMUs",
		"# PMUs: cpu_atom 25.00%, cpu_core 75.00% # PMUs: cpu_atom 33.33%, cpu_core 66.67%");
	CHECK_PERF("report -i data -q -g none -F sample,pmu",
		   "3 cpu_core 1 cpu_atom 4 cpu_core 2 cpu_atom");
	CHECK_PERF(
		"script -i data -F event | sort -u",
		"cpu_atom/cycles/P: cpu_core/cycles/P: cpu_atom/instructions/: cpu_core/instructions/:");
}

static void test_other_pmus_stay_apart(void)
{
	SAVE("data", { "uncore_imc_0/reads/", 20, 1, 0 }, { "uncore_imc_1/reads/", 21, 1, 0 },
	     { "arm_dsu_0/cycles/", 22, 17, 0 }, { "armv8_cortex_a53/cycles/", 8, 17, 0 },
	     { "armv8_cortex_a72/cycles/", 9, 17, 0 }, GENERIC("cycles", 0, 0));
	CHECK_TABLES(
		"",
		"1 'uncore_imc_0/reads/' 2 'uncore_imc_1/reads/' 3 'arm_dsu_0/cycles/' 9 'cycles' 6 'cycles'");
	SAVE("data", GENERIC("cpu_atom/cycles,period=5/", 10, 0),
	     GENERIC("cpu_core/cycles,period=7/", 4, 0));
	CHECK_TABLES("", "1 'cpu_atom/cycles,period=5/' 2 'cpu_core/cycles,period=7/'");
}

static void test_pmus_from_the_header(void)
{
	const struct synth_event events[] = { { "small/loads/", 8, 3, 0 }, { "loads", 9, 5, 0 } };

	for (int swap = 0; swap < 2; swap++) {
		struct synth synth, types = { .swap = swap }, topology = { .swap = swap };

		synth__init(&synth, swap);
		synth__events(&synth, events, ARRAY_SIZE(events));
		synth__u32(&types, 2);
		synth__u32(&topology, 2);
		for (int i = 0; i < 2; i++) {
			synth__u32(&types, 8 + i);
			synth__string(&types, i ? "big\033" : "small");
			synth__string(&topology, i ? "big\033" : "small");
			synth__string(&topology, i ? "1" : "0");
		}
		synth__feature(&synth, FEATURE_PMU_MAPPINGS, types.data.data, types.data.len);
		synth__feature(&synth, FEATURE_HYBRID_TOPOLOGY, topology.data.data,
			       topology.data.len);
		add_samples(&synth);
		synth__save(&synth, "data");
		synth__exit(&types);
		synth__exit(&topology);
		CHECK_TABLES("", "3 'loads'");
		CHECK_PERF("report -i data | grep PMUs", "# PMUs: small 33.33%, big\\x1b 66.67%");
	}
	SAVE("data", GENERIC(NULL, 10, 0), GENERIC(NULL, 4, 0));
	CHECK_PERF("report -i data | grep PMUs", "# PMUs: pmu10 33.33%, pmu4 66.67%");
}

static void test_groups(void)
{
	SAVE("data", LEADER("cpu_atom/cycles/", 10, 0, 2), CLOCK,
	     LEADER("cpu_core/cycles/", 4, 0, 2), CLOCK, CLOCK);
	CHECK_TABLES("", "10 'anon group { cycles, cpu-clock }' 5 'cpu-clock'");
	CHECK_TABLES("--no-group", "4 'cycles' 6 'cpu-clock' 5 'cpu-clock'");
	CHECK_TABLES(
		"--no-hybrid-merge",
		"3 'anon group { cpu_atom/cycles/, cpu-clock }' 7 'anon group { cpu_core/cycles/, cpu-clock }' 5 'cpu-clock'");

	/* As perf mem records: only the big cores need a leader for their loads. */
	SAVE("data", { "cpu_atom/mem-loads,ldlat=30/P", 10, 1, 0 },
	     { "cpu_atom/mem-stores/P", 10, 2, 0 }, { "cpu_core/mem-loads-aux/", 4, 3, 2 },
	     { "cpu_core/mem-loads,ldlat=30/", 4, 4, 0 }, { "cpu_core/mem-stores/P", 4, 5, 0 });
	CHECK_TABLES(
		"",
		"8 'anon group { mem-loads/ldlat=30/P, cpu_core/mem-loads-aux/ }' 7 'mem-stores:P'");
}

static void test_choosing(void)
{
	SAVE("data", CLOCK, GENERIC("cpu_atom/cycles:ppp/", 10, 0),
	     GENERIC("cpu_core/cycles:ppp/", 4, 0));
	CHECK_PERF("data convert -i data --to-folded - -e cycles | cut -d' ' -f2", "5");
	CHECK_PERF("data convert -i data --to-folded - -e cycles:ppp | cut -d' ' -f2", "5");
	CHECK_PERF("data convert -i data --to-folded - -e cpu_atom/cycles/ | cut -d' ' -f2", "2");
	CHECK_PERF("data convert -i data --to-folded - -e cpu_core/cycles:ppp/ | cut -d' ' -f2",
		   "3");
	CHECK_PERF("data convert -i data --to-folded - -e cycles:u 2>&1 | grep -c 'no samples of'",
		   "1");
}

static void test_diff(void)
{
	SAVE("hybrid", GENERIC("cpu_atom/cycles/P", 10, 0), GENERIC("cpu_core/cycles/P", 4, 0));
	SAVE("plain", GENERIC("instructions", 0, 1), GENERIC("cpu-cycles:u", 0, 0));
	SAVE("arm", { "armv8_cortex_a53/cycles/", 8, 17, 0 });
	CHECK_PERF(
		"diff plain hybrid | grep '^# [EP]' | cut -d';' -f1",
		"# Event 'cycles:P': 3 samples against 2 # PMUs: cpu_atom 33.33%, cpu_core 66.67%");
	CHECK_PERF("diff hybrid plain | grep '^# E' | cut -d';' -f1",
		   "# Event 'cpu-cycles:u': 2 samples against 3");
	CHECK_PERF("diff arm hybrid | grep '^# E' | cut -d';' -f1",
		   "# Event 'cycles:P': 3 samples against 1");
	CHECK_PERF("diff --no-hybrid-merge hybrid hybrid | grep -c '^# Event .cpu_'", "2");
}

/* An event's parts are on different PMUs, and a group's events lie within one table. */
static void check_table(const struct view_events *events)
{
	const struct recording *recording = events->recording;
	__autofree u32 *tables = xcalloc(events->list.nr, sizeof(*tables));
	size_t nr_parts = 0, table_end = 0;

	vec__for_each(event, &events->list) {
		u32 count = 0;

		for (u32 i = event->evsel->index; i != NO_ID; i = events->parts[i].next, count++) {
			CHECK_EQ(events->parts[i].event, event->index);
			CHECK_STR(events->parts[i].name.stem,
				  events->parts[event->evsel->index].name.stem);
			for (u32 j = events->parts[i].next; j != NO_ID; j = events->parts[j].next)
				CHECK(strcmp(events->parts[i].name.pmu, events->parts[j].name.pmu));
		}
		CHECK_EQ(count, event->nr_parts);
		nr_parts += count;
		CHECK(event->index >= table_end || !event->nr_members);
		if (event->index >= table_end)
			table_end = event->index + max(event->nr_members, 1);
		tables[event->index] = table_end;
	}
	CHECK_EQ(nr_parts, recording->evsels.nr);
	CHECK_EQ(table_end, events->list.nr);
	vec__for_each(evsel, &recording->evsels)
		CHECK_EQ(tables[events->parts[evsel->index].event],
			 tables[events->parts[evsel->leader].event]);
}

static void test_random_lists(void)
{
	static const char *const names[] = { "cpu_core/a/", "cpu_atom/a/",    "cpu_lowpower/a/",
					     "cpu_core/b/", "cpu_atom/b/",    "cpu-clock",
					     "uncore_0/a/", "cpu_core/c,d=1/" };
	u64 seed = 13;

	for (int round = 0; round < 2000; round++) {
		struct recording recording = { 0 };
		struct view_events events;
		u32 nr = 1 + test__random(&seed, 12), leader = 0, end = 0;

		for (u32 i = 0; i < nr; i++) {
			struct evsel evsel = {
				.name = names[test__random(&seed, ARRAY_SIZE(names))], .index = i
			};

			if (i == end) {
				evsel.nr_members = test__random(&seed, min(4, nr - i + 1));
				evsel.group_name = evsel.nr_members ? "group" : NULL;
				leader = i;
				end = i + max(evsel.nr_members, 1);
			}
			evsel.leader = leader;
			vec__push(&recording.evsels, evsel);
		}
		view_events__init(&events, &recording, round % 4 == 0);
		CHECK(!events.split || !view_events__merge_any(&events));
		check_table(&events);
		view_events__exit(&events);
		vec__exit(&recording.evsels);
	}
}

DEFINE_SUITE("Events of hybrid CPUs", { "names", test_names }, { "report", test_report },
	     { "other PMUs stay apart", test_other_pmus_stay_apart },
	     { "PMUs from the header", test_pmus_from_the_header }, { "groups", test_groups },
	     { "choosing one", test_choosing }, { "diff", test_diff },
	     { "random lists", test_random_lists });
