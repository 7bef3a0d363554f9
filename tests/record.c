// SPDX-License-Identifier: GPL-2.0-only
/* Event syntax, and opening events on a made-up hybrid machine that refuses things. */
#include <sys/resource.h>

#include "record/ring.h"
#include "stat/counting.h"
#include "tests/fake-machine.h"

static void init_hybrid(struct fake_machine *m)
{
	fake__put("sys/devices/system/cpu/online", "0-5\n");
	fake__put(FAKE_PMUS "cpu_core/type", "4\n");
	fake__put(FAKE_PMUS "cpu_core/cpus", "0-1\n");
	fake__put(FAKE_PMUS "cpu_core/format/event", "config:0-7,32-35\n");
	fake__put(FAKE_PMUS "cpu_core/format/ldlat", "config1:0-15\n");
	fake__put(FAKE_PMUS "cpu_core/events/mem-loads", "event=0xcd,ldlat=3\n");
	fake__put(FAKE_PMUS "cpu_atom/type", "8\n");
	fake__put(FAKE_PMUS "cpu_atom/cpus", "2-5\n");
	fake_machine__init(m);
}

#define EVENT(i) (m.list.events.items[i])

static int allow(const struct perf_event_attr *attr __maybe_unused)
{
	return 0;
}

static void test_syntax(void)
{
	static const char *const bad[] = { "",
					   "cs,",
					   "nothing",
					   "cs:x",
					   "cs:pppp",
					   "{cs",
					   "{}",
					   "cpu_core/event=0x1000/",
					   "cpu_core/what=1/",
					   "cpu_core/event=1",
					   "iTLB-stores",
					   "mem:" };
	static const char *const pieces[] = { "cs", "cycles", "cpu_core", "mem:1", "/",
					      ",",  "{",      "}",	  ":",	   "u",
					      "=",  "'",      "name",	  "event" };
	struct fake_machine m;
	u64 seed = 1;

	init_hybrid(&m);
	CHECK_EQ(
		fake_machine__open(
			&m,
			"cpu_core/event=0xa3c,name='a,b'/k,mem-loads,g{cs,faults/period=7/}:u,LLC-store-misses",
			allow),
		0);
	CHECK_EQ(EVENT(0)->evsel.attr.config, 0xa0000003c);
	CHECK_STR(EVENT(0)->evsel.name, "a,b");
	CHECK(EVENT(0)->evsel.attr.exclude_user && !EVENT(0)->evsel.attr.exclude_kernel);
	CHECK_EQ(EVENT(1)->evsel.attr.config1, 3);
	CHECK(EVENT(3)->leader == EVENT(2) && EVENT(3)->evsel.attr.exclude_kernel);
	CHECK_EQ(EVENT(3)->evsel.attr.sample_period, 7);
	CHECK_EQ(EVENT(4)->evsel.attr.config, 0x800010102);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK_EQ(evlist__parse(&m.list, bad[i], NULL), -EINVAL);
	for (int round = 0; round < 3000; round++) {
		size_t before = m.list.events.nr;
		struct buf text = { 0 };

		for (u64 n = test__random(&seed, 9); n--;)
			buf__puts(&text, pieces[test__random(&seed, ARRAY_SIZE(pieces))]);
		CHECK_EQ(!evlist__parse(&m.list, buf__str(&text), NULL), m.list.events.nr > before);
		buf__exit(&text);
	}
	fake_machine__exit(&m);
}

static int old_kernel(const struct perf_event_attr *attr)
{
	if (attr->read_format & PERF_FORMAT_LOST)
		return -EINVAL;
	return attr->precise_ip > (attr->config >> 32 == 4 ? 2 : 1) ? -EOPNOTSUPP : 0;
}

static void test_hybrid(void)
{
	struct rlimit limit;
	struct fake_machine m;

	init_hybrid(&m);
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = 16;
	setrlimit(RLIMIT_NOFILE, &limit);
	m.options.frequency = 5000;
	CHECK_EQ(fake_machine__open(&m, "cycles:P,{cs,instructions},cs,cs", old_kernel), 0);
	CHECK_EQ(m.list.events.nr, 8);
	CHECK_STR(EVENT(0)->evsel.name, "cpu_atom/cycles/P");
	CHECK(EVENT(0)->counters.nr == 4 && EVENT(0)->evsel.attr.precise_ip == 1);
	CHECK(EVENT(1)->counters.nr == 2 && EVENT(1)->evsel.attr.precise_ip == 2);
	CHECK_EQ(EVENT(2)->counters.items[0].cpu, 2);
	CHECK(EVENT(7)->evsel.attr.use_clockid &&
	      EVENT(7)->evsel.attr.read_format == PERF_FORMAT_ID);
	CHECK_EQ(EVENT(7)->evsel.attr.sample_freq, 1000);
	fake_machine__exit(&m);
}

static int unprivileged_without_pmu(const struct perf_event_attr *attr)
{
	return !attr->exclude_kernel ? -EACCES : attr->type == PERF_TYPE_HARDWARE ? -ENOENT : 0;
}

static int filtered(const struct perf_event_attr *attr __maybe_unused)
{
	return -EPERM;
}

static void test_refusals(void)
{
	struct fake_machine m;

	init_hybrid(&m);
	CHECK_EQ(fake_machine__open(&m, "cycles:P", unprivileged_without_pmu), 0);
	CHECK_STR(EVENT(0)->evsel.name, "cpu-clock:u");
	CHECK_EQ(fake_machine__open(&m, "cs:k", unprivileged_without_pmu), -EACCES);
	CHECK(strstr(m.err.text, "sysctl kernel.perf_event_paranoid=1"));
	fake__put("proc/self/status", "Seccomp:\t2\n");
	CHECK_EQ(fake_machine__open(&m, "cs", filtered), -EPERM);
	CHECK(strstr(m.err.text, "seccomp"));
	fake_machine__exit(&m);
}

static void collect(void *ctx, struct span records)
{
	CHECK(records.data[0] == 9 && records.data[records.size - 1] == 0xee);
	buf__add(ctx, records.data, records.size);
}

static void test_ring(void)
{
	struct perf_event_mmap_page page = { 0 };
	struct buf sent = { 0 }, got = { 0 };
	u8 data[256];
	struct ring ring = { .page = &page, .data = data, .size = sizeof(data) };
	u64 seed = 1;

	for (int round = 0; round < 2000; round++) {
		u16 size = 16 + 8 * test__random(&seed, 12);

		if (sent.len + size - page.data_tail > sizeof(data) || !test__random(&seed, 4))
			ring__drain(&ring, collect, &got);
		buf__add(&sent, (u8[6]){ 9, round }, 6);
		buf__u16(&sent, size);
		buf__fill(&sent, (char)0xee, size - 8);
		for (; page.data_head < sent.len; page.data_head++)
			data[page.data_head % sizeof(data)] = sent.data[page.data_head];
	}
	ring__drain(&ring, collect, &got);
	CHECK(got.len == sent.len && !memcmp(got.data, sent.data, sent.len));
	buf__exit(&sent);
	buf__exit(&got);
}

static void test_scaling(void)
{
	CHECK_EQ(reading__scaled(&(struct reading){ 100, 1000, 250 }), 400);
	CHECK_EQ(reading__scaled(&(struct reading){ 0, 1000, 0 }), 0);
}

static void check_aggregates(struct fake_machine *m, enum aggregation aggregation,
			     const char *expected)
{
	struct aggregates aggregates;
	struct buf text = { 0 };

	aggregates__init(&aggregates, aggregation, &m->host, &m->target);
	vec__for_each(aggregate, &aggregates.aggregates)
		buf__printf(&text, "%s/%u ", aggregate->name, aggregate->nr_cpus);
	for (int cpu = 0; cpu < 6; cpu++)
		buf__udec(&text, aggregates__find(&aggregates, &(struct counter){ .cpu = cpu }), 0);
	CHECK_STR(buf__str(&text), expected);
	aggregates__exit(&aggregates);
	buf__exit(&text);
}

/* Neighbouring CPUs are in different sockets, and the kernel tells of no dies. */
static void test_topology(void)
{
	struct fake_machine m;

	init_hybrid(&m);
	for (int cpu = 0; cpu < 6; cpu++) {
		struct arena *arena = &m.host.arena;
		const char *dir = arena__printf(arena, "sys/devices/system/cpu/cpu%d", cpu);

		fake__put(arena__printf(arena, "%s/topology/physical_package_id", dir),
			  cpu % 2 ? "0\n" : "1\n");
		fake__put(arena__printf(arena, "%s/topology/core_id", dir),
			  cpu < 4 ? "10\n" : "9\n");
		fake__put(arena__printf(arena, "%s/node%d/cpulist", dir, cpu / 3), "\n");
	}
	check_aggregates(&m, AGGREGATE_ALL, "/0 000000");
	check_aggregates(&m, AGGREGATE_CPU, "0/1 1/1 2/1 3/1 4/1 5/1 012345");
	check_aggregates(&m, AGGREGATE_CORE,
			 "S0-D0-C9/1 S0-D0-C10/2 S1-D0-C9/1 S1-D0-C10/2 313120");
	check_aggregates(&m, AGGREGATE_DIE, "S0-D0/3 S1-D0/3 101010");
	check_aggregates(&m, AGGREGATE_SOCKET, "S0/3 S1/3 101010");
	check_aggregates(&m, AGGREGATE_NODE, "N0/3 N1/3 000111");
	fake_machine__exit(&m);
}

DEFINE_SUITE("Events", { "syntax", test_syntax }, { "hybrid CPU and lower limits", test_hybrid },
	     { "refusals", test_refusals }, { "ring wrap-around", test_ring },
	     { "multiplexed counts", test_scaling }, { "counts by topology", test_topology });
