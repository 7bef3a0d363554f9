// SPDX-License-Identifier: GPL-2.0-only
/* Made-up machines whose PMUs each have rules of their own: big.LITTLE, uncore, and top-down. */
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "event/event-groups.h"
#include "stat/counting.h"
#include "stat/counts-text.h"
#include "tests/fake-machine.h"
#include "tests/programs.h"

#define EVENT(i) (m.list.events.items[i])

static void put_big_little(void)
{
	fake__put("sys/devices/system/cpu/online", "0-5\n");
	fake__put(FAKE_PMUS "armv8_cortex_a53/type", "8\n");
	fake__put(FAKE_PMUS "armv8_cortex_a53/cpus", "0-3\n");
	fake__put(FAKE_PMUS "armv8_cortex_a72/type", "9\n");
	fake__put(FAKE_PMUS "armv8_cortex_a72/cpus", "4-5\n");
}

/* "leader<member<member other": the names, with what each group holds. */
static void check_groups(const struct evlist *list, const char *expected)
{
	struct buf text = { 0 };
	const struct event *leader = NULL;
	u32 members_due = 0;

	evlist__for_each(event, list) {
		if (!members_due) {
			leader = event;
			members_due = max(event->evsel.nr_members, 1);
		}
		members_due--;
		CHECK(event->leader == leader);
		buf__printf(&text, "%s%s",
			    event != leader ? "<" :
			    text.len	    ? " " :
					      "",
			    event->evsel.name);
	}
	CHECK_EQ(members_due, 0);
	if (expected)
		CHECK_STR(buf__str(&text), expected);
	buf__exit(&text);
}

static int linux_6_1(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE && attr->config >> 32 ? -ENOENT : 0;
}

static int linux_5_4(const struct perf_event_attr *attr)
{
	if (attr->read_format & PERF_FORMAT_LOST ||
	    attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		return -EINVAL;
	return attr->type == PERF_TYPE_HARDWARE && attr->config >> 32 ? -EINVAL : 0;
}

static void test_no_extended_type(void)
{
	int (*const kernels[])(const struct perf_event_attr *) = { linux_6_1, linux_5_4 };
	struct fake_machine m;

	put_big_little();
	fake_machine__init(&m);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(kernels); i++) {
		m.target.any_cpu = i % 2;
		CHECK_EQ(fake_machine__open(&m, "cycles:P,{cs,instructions}", kernels[i / 2]), 0);
		check_groups(&m.list,
			     "armv8_cortex_a53/cycles/P armv8_cortex_a72/cycles/P "
			     "cs<armv8_cortex_a53/instructions/ cs<armv8_cortex_a72/instructions/");
		CHECK(EVENT(0)->evsel.attr.type == PERF_TYPE_HARDWARE &&
		      !EVENT(0)->evsel.attr.config);
		CHECK_EQ(EVENT(5)->evsel.attr.config, PERF_COUNT_HW_INSTRUCTIONS);
		/* On any CPU, both would be the first PMU's. */
		CHECK(EVENT(0)->counters.nr == 4 && EVENT(1)->counters.nr == 2);
		CHECK(EVENT(4)->counters.items[0].cpu == 4 && EVENT(5)->counters.items[1].cpu == 5);
	}
	fake_machine__exit(&m);
}

static int no_hardware(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE ? 0 : -ENOENT;
}

static int big_cores_cannot_sample(const struct perf_event_attr *attr)
{
	return attr->config >> 32 == 9 && attr->sample_period ? -EOPNOTSUPP : 0;
}

static void test_one_cpu_clock(void)
{
	struct fake_machine m;

	put_big_little();
	fake_machine__init(&m);
	CHECK_EQ(fake_machine__open(&m, "cycles:P", no_hardware), 0);
	check_groups(&m.list, "cpu-clock");
	CHECK_EQ(EVENT(0)->counters.nr, 6);
	CHECK_EQ(fake_machine__open(&m, "faults,{cs,cycles},cycles:k", no_hardware), 0);
	check_groups(&m.list, "faults cs<cpu-clock cpu-clock:k");
	CHECK(EVENT(1)->counters.nr == 6 && EVENT(2)->counters.nr == 6);
	CHECK_EQ(fake_machine__open(&m, "cycles", big_cores_cannot_sample), 0);
	check_groups(&m.list, "cpu-clock");
	fake_machine__exit(&m);
}

static void test_branch_stacks_without_index(void)
{
	struct fake_machine m;

	fake_machine__init(&m);
	m.options.callchain.mode = CALLCHAIN_LBR;
	CHECK_EQ(fake_machine__open(&m, "cycles", linux_6_1), 0);
	CHECK(EVENT(0)->evsel.attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	CHECK_EQ(fake_machine__open(&m, "cycles", linux_5_4), 0);
	CHECK(EVENT(0)->evsel.attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
	CHECK(!(EVENT(0)->evsel.attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX));

	/* What the user names is not dropped. */
	m.options.callchain.mode = CALLCHAIN_NONE;
	m.options.branch_filter = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_HW_INDEX;
	CHECK_EQ(fake_machine__open(&m, "cycles", linux_5_4), -EINVAL);
	fake_machine__exit(&m);
}

static void put_server(void)
{
	fake__put("sys/devices/system/cpu/online", "0-3\n");
	fake__put(FAKE_PMUS "cpu/type", "4\n");
	fake__put(FAKE_PMUS "cpu/events/slots", "config=0x400\n");
	fake__put(FAKE_PMUS "cpu/events/topdown-retiring", "config=0x8000\n");
	fake__put(FAKE_PMUS "cpu/events/topdown-be-bound", "config=0x8300\n");
	fake__put(FAKE_PMUS "uncore_imc_0/type", "20\n");
	fake__put(FAKE_PMUS "uncore_imc_0/cpumask", "0,2\n");
	fake__put(FAKE_PMUS "uncore_imc_0/events/reads", "config=1\n");
	fake__put(FAKE_PMUS "uncore_imc_0/events/writes", "config=2\n");
	fake__put(FAKE_PMUS "uncore_imc_1/type", "21\n");
	fake__put(FAKE_PMUS "uncore_imc_1/cpumask", "0,2\n");
	fake__put(FAKE_PMUS "uncore_imc_1/events/reads", "config=1\n");
	fake__put(FAKE_PMUS "uncore_imc_1/events/writes", "config=2\n");
}

static void check_topdown(struct fake_machine *m, const char *events, const char *expected)
{
	fake_machine__parse(m, events);
	evlist__lead_topdown(&m->list);
	check_groups(&m->list, expected);
	evlist__for_each(event, &m->list) {
		if (str__starts(event->evsel.name, "topdown"))
			CHECK(str__starts(event->leader->evsel.name, "slots"));
	}
}

static void test_slots_lead(void)
{
	static const char *const items[] = {
		"cs",
		"topdown-retiring",
		"topdown-be-bound:u",
		"{cycles,topdown-retiring}",
		"slots",
		"slots:u",
		"{topdown-be-bound,cs,slots}",
		"{slots,cycles}",
	};
	struct fake_machine m;
	u64 seed = 1;

	put_server();
	fake_machine__init(&m);
	check_topdown(&m, "topdown-retiring,cs,topdown-be-bound",
		      "slots<topdown-retiring<topdown-be-bound cs");
	check_topdown(&m, "topdown-retiring,cs,slots", "cs slots<topdown-retiring");
	check_topdown(&m, "{cycles,topdown-retiring,slots}", "slots<cycles<topdown-retiring");
	check_topdown(&m, "cs,{cycles,topdown-retiring}:u", "cs slots:u<cycles<topdown-retiring");
	check_topdown(&m, "{slots,topdown-retiring},cycles", "slots<topdown-retiring cycles");
	for (int round = 0; round < 500; round++) {
		struct buf text = { 0 };

		for (u64 n = 1 + test__random(&seed, 5); n--;)
			buf__printf(&text, "%s%s", items[test__random(&seed, ARRAY_SIZE(items))],
				    n ? "," : "");
		check_topdown(&m, buf__str(&text), NULL);
		buf__exit(&text);
	}
	fake_machine__exit(&m);
}

static void test_a_group_for_each_pmu(void)
{
	struct fake_machine m;

	put_server();
	fake_machine__init(&m);
	fake_machine__parse(&m, "{imc/reads/,imc/writes/}");
	check_groups(&m.list, "uncore_imc_0/reads/<uncore_imc_0/writes/ "
			      "uncore_imc_1/reads/<uncore_imc_1/writes/");
	fake_machine__parse(&m, "cs,uncore_imc_1/reads/,{cycles,faults}");
	evlist__group_from(&m.list, 0);
	check_groups(&m.list, "cs<cycles<faults uncore_imc_1/reads/");
	fake_machine__parse(&m, "{cpu-clock,uncore_imc_1/reads/}:S");
	check_groups(&m.list, "cpu-clock<uncore_imc_1/reads/");
	fake_machine__exit(&m);
}

static void test_groups_on_kinds_of_core(void)
{
	struct fake_machine m;

	put_server();
	test__run("rm -r " FAKE_PMUS "cpu");
	put_big_little();
	fake_machine__init(&m);
	fake_machine__parse(&m, "cycles,cs");
	evlist__group_from(&m.list, 0);
	check_groups(&m.list, "armv8_cortex_a53/cycles/<cs armv8_cortex_a72/cycles/<cs");
	fake_machine__parse(&m, "{cycles,cs}");
	evlist__group_from(&m.list, 0);
	check_groups(&m.list, "armv8_cortex_a53/cycles/<cs armv8_cortex_a72/cycles/<cs");
	fake_machine__parse(&m, "{cycles,imc/reads/,armv8_cortex_a72/r11/}");
	check_groups(&m.list,
		     "armv8_cortex_a53/cycles/ armv8_cortex_a72/cycles/<armv8_cortex_a72/r11/ "
		     "uncore_imc_0/reads/ uncore_imc_1/reads/");
	CHECK_EQ(fake_machine__open(&m,
				    "{faults,armv8_cortex_a53/cycles/,armv8_cortex_a72/cycles/}",
				    no_hardware),
		 0);
	check_groups(&m.list, "faults<cpu-clock");
	CHECK_EQ(EVENT(1)->counters.nr, 6);
	fake_machine__exit(&m);
}

/* Every counter has been enabled for 600 ns, and has counted 10 in each ns that it has run. */
static int open_counter(struct host *host __maybe_unused, const struct perf_event_attr *attr,
			pid_t pid, int cpu, int group_fd __maybe_unused,
			unsigned long flags __maybe_unused)
{
	u64 running = pid < 0 ? 600 : cpu < 0 ? 300 : 100;
	int fd;

	if (container_of(host, struct fake_machine, host)->refusal(attr))
		return -ENOENT;
	fd = memfd_create("counter", 0);
	CHECK_EQ(pwrite(fd, &(struct reading){ 10 * running, 600, running }, 24, 0), 24);
	return fd;
}

static void check_counts(struct fake_machine *m, struct counts counts, const char *events,
			 const char *expected)
{
	struct buf text = { 0 };

	m->host.open_event = open_counter;
	m->target.any_cpu = true;
	fake_machine__parse(m, events);
	CHECK_EQ(evlist__open(&m->list, &m->target, OPEN_SKIP_UNSUPPORTED, NULL, NULL), 0);
	aggregates__init(&counts.aggregates, AGGREGATE_ALL, &m->host, &m->target);
	counts__attach(&counts, &m->list);
	counts__read(&counts, (u64[]){ 600, 0, 0 });
	counts__format(&counts, &(struct counts_layout){ .separator = " " }, &text);
	CHECK_STR(buf__str(&text), expected);
	counts__exit(&counts);
	buf__exit(&text);
}

static void test_uncore_sums(void)
{
	struct fake_machine m;

	put_server();
	fake_machine__init(&m);
	m.refusal = linux_6_1;
	check_counts(&m, (struct counts){ 0 }, "uncore_imc/reads/,writes,uncore_imc_1/reads/",
		     "24000  uncore_imc/reads/ 2400 100.00  \n"
		     "24000  writes 2400 100.00  \n"
		     "12000  uncore_imc_1/reads/ 1200 100.00  \n");
	check_counts(&m, (struct counts){ 0 }, "{imc/reads/,imc/writes/}",
		     "24000  imc/reads/ 2400 100.00  \n24000  imc/writes/ 2400 100.00  \n");
	check_counts(&m, (struct counts){ 0 }, "{imc/reads/,imc/reads/}",
		     "24000  imc/reads/ 2400 100.00  \n24000  imc/reads/ 2400 100.00  \n");
	check_counts(&m, (struct counts){ .split_uncore = true }, "imc/reads/",
		     "12000  uncore_imc_0/reads/ 1200 100.00  \n"
		     "12000  uncore_imc_1/reads/ 1200 100.00  \n");
	fake_machine__exit(&m);
}

static int any_kernel(const struct perf_event_attr *attr __maybe_unused)
{
	return 0;
}

static void test_hybrid_sums(void)
{
	const struct counts merged = { .merge_cores = true };
	struct fake_machine m;

	put_big_little();
	fake_machine__init(&m);
	m.refusal = any_kernel;
	check_counts(&m, merged, "cycles", "6000  cycles 600 100.00  \n");
	check_counts(&m, merged, "armv8_cortex_a53/cycles/u,armv8_cortex_a72/cycles/u",
		     "6000  cycles:u 600 100.00  \n");
	check_counts(&m, merged,
		     "armv8_cortex_a53/cycles/,armv8_cortex_a72/cycles/,"
		     "armv8_cortex_a53/cycles/,armv8_cortex_a72/cycles/",
		     "6000  cycles 600 100.00  \n6000  cycles 600 100.00  \n");
	m.refusal = linux_6_1;
	check_counts(&m, merged, "cycles", "6000  cycles 600 100.00  \n");
	check_counts(&m, (struct counts){ .no_scale = true }, "cycles",
		     "4000  armv8_cortex_a53/cycles/ 400 66.67  \n"
		     "2000  armv8_cortex_a72/cycles/ 200 33.33  \n");
	fake_machine__exit(&m);
}

static int debian_level_3(const struct perf_event_attr *attr __maybe_unused)
{
	return -EACCES;
}

static int samples_by_nmi(const struct perf_event_attr *attr)
{
	return attr->use_clockid && attr->clockid == CLOCK_REALTIME ? -EINVAL : 0;
}

static int gvisor(const struct perf_event_attr *attr __maybe_unused)
{
	return -ENODEV;
}

static void test_refusals(void)
{
	struct fake_machine m;

	fake_machine__init(&m);
	fake__put("proc/sys/kernel/perf_event_paranoid", "3\n");
	fake__put("proc/self/status", "CapEff:\t0000004000000000\n"); /* CAP_PERFMON */
	CHECK_EQ(fake_machine__open(&m, "cs", debian_level_3), -EACCES);
	CHECK(strstr(m.err.text, "without CAP_SYS_ADMIN") && !strstr(m.err.text, "PERFMON"));

	m.options.clockid = CLOCK_REALTIME;
	m.flags = OPEN_CYCLES_FALLBACK;
	CHECK_EQ(fake_machine__open(&m, "cycles:P", samples_by_nmi), -EINVAL);
	CHECK(strstr(m.err.text, "the realtime clock") && strstr(m.err.text, "-k mono"));
	CHECK_EQ(fake_machine__open(&m, "cycles:P", gvisor), -ENODEV);
	CHECK(strstr(m.err.text, "gVisor"));
	fake_machine__exit(&m);
}

DEFINE_SUITE("PMUs", { "big.LITTLE without extended types", test_no_extended_type },
	     { "one cpu-clock for all clusters", test_one_cpu_clock },
	     { "branch stacks without their index", test_branch_stacks_without_index },
	     { "slots lead top-down events", test_slots_lead },
	     { "a group for each PMU", test_a_group_for_each_pmu },
	     { "groups on kinds of core", test_groups_on_kinds_of_core },
	     { "sums over uncore instances", test_uncore_sums },
	     { "sums over kinds of core", test_hybrid_sums }, { "refusals", test_refusals });
