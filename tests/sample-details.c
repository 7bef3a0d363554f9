// SPDX-License-Identifier: GPL-2.0-only
/* Memory accesses, thread counts, switches and files by event, on recordings made by hand. */
#include <sys/stat.h>
#include <unistd.h>

#include "format/data-source.h"
#include "tests/synth.h"

#define PID 7

static const struct synth_event three_events[] = { { "work", PERF_TYPE_SOFTWARE, 0, 0 },
						   { "on", PERF_TYPE_SOFTWARE, 2, 0 },
						   { "off", PERF_TYPE_SOFTWARE, 3, 0 } };

static void test_data_sources(void)
{
	static const struct {
		u64 source;
		void (*add)(u64 source, struct buf *out);
		const char *text;
	} cases[] = {
		{ 0, data_source__add_level, "N/A" },
		{ PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA), data_source__add_level, "N/A" },
		{ PERF_MEM_S(LVL, L3) | PERF_MEM_S(LVL, MISS), data_source__add_level, "L3 miss" },
		{ PERF_MEM_S(LVL, L1) | PERF_MEM_S(LVL, LFB) | PERF_MEM_S(LVL, HIT),
		  data_source__add_level, "L1 or LFB/MAB hit" },
		{ PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, REM_RAM1) | PERF_MEM_S(LVLNUM, RAM) |
			  PERF_MEM_S(REMOTE, REMOTE) | (u64)2 << 43,
		  data_source__add_level, "Remote node, same socket RAM hit" },
		{ PERF_MEM_S(SNOOP, HITM), data_source__add_snoop, "HitM" },
		{ PERF_MEM_S(SNOOPX, FWD), data_source__add_snoop, "Fwd" },
		{ PERF_MEM_S(TLB, L1) | PERF_MEM_S(TLB, L2) | PERF_MEM_S(TLB, HIT),
		  data_source__add_tlb, "L1 or L2 hit" },
		{ PERF_MEM_S(LOCK, LOCKED), data_source__add_lock, "Yes" },
		{ PERF_MEM_S(BLK, DATA) | PERF_MEM_S(BLK, ADDR), data_source__add_block,
		  " Data Addr" },
		{ PERF_MEM_S(OP, STORE), data_source__add_operation, "STORE" },
	};
	struct buf text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		text.len = 0;
		cases[i].add(cases[i].source, &text);
		CHECK_STR(buf__str(&text), cases[i].text);
	}
	buf__exit(&text);
}

static void add_load(struct synth *synth, s32 pid, u64 addr, u32 weight, u64 source)
{
	synth__begin(synth, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	synth__u64(synth, 0x10);
	synth__u32(synth, pid);
	synth__u32(synth, pid);
	synth__u64(synth, 5);
	synth__u64(synth, addr);
	synth__u64(synth, weight | (u64)(weight + 1) << 32 | (u64)(weight + 2) << 48);
	synth__u64(synth, source);
	synth__end(synth, pid, 5);
}

static void test_weights_and_cache_lines(void)
{
	const u64 near = PERF_MEM_S(LVL, L1) | PERF_MEM_S(LVL, HIT);
	const u64 far = PERF_MEM_S(LVL, LOC_RAM) | PERF_MEM_S(LVL, HIT);

	for (int swap = 0; swap < 2; swap++) {
		struct synth synth;

		synth__init(&synth, swap);
		synth.attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
					 PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_STRUCT |
					 PERF_SAMPLE_DATA_SRC;
		for (s32 pid = PID; pid < PID + 2; pid++) {
			/* Each process has the file at another address. */
			synth__mmap(&synth, pid, 1,
				    (struct synth_mapping){ .start = pid << 20,
							    .size = 0x1000,
							    .shared = true,
							    .path = "/no/such/file" });
			synth__mmap(&synth, pid, 1,
				    (struct synth_mapping){
					    .start = 0x9000, .size = 0x1000, .path = "[heap]" });
			add_load(&synth, pid, (pid << 20) + 0x40 + pid, 40, far);
			add_load(&synth, pid, 0x9008, 10, near);
		}
		synth__save(&synth, "data");
		CHECK_PERF("report -i data -q -s mem", "50.00% L1 hit 50.00% Local RAM hit");
		CHECK_PERF("report -i data -q --mem-mode -s mem",
			   "80.00% Local RAM hit 20.00% L1 hit");
		CHECK_PERF(
			"report -i data -q --mem-mode -s local_weight,weight,local_ins_lat,ins_lat,local_p_stage_cyc,p_stage_cyc",
			"80.00% 40 80 41 82 42 84 20.00% 10 20 11 22 12 24");
		CHECK_PERF("report -i data -q -F sample,dcacheline | sed 's/0x0*//'",
			   "2 [s] 40 1 [.] 9000 1 [.] 9000");
	}
}

/* The kernel writes a thread's count once for each CPU, and a group's in one record. */
static void test_thread_counts_of_hybrid_groups(void)
{
	static const struct synth_event events[] = { { "cpu_atom/a/", 10, 1, 2 },
						     { "cpu_atom/b/", 10, 2, 0 },
						     { "cpu_core/a/", 4, 1, 2 },
						     { "cpu_core/b/", 4, 2, 0 } };
	struct synth synth;

	synth__init(&synth, true);
	synth.attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	synth__events(&synth, events, ARRAY_SIZE(events));
	for (u32 i = 0; i < 4; i++) {
		synth.event = i % 2 * 2;
		synth__begin(&synth, PERF_RECORD_READ, 0);
		synth__u32(&synth, PID);
		synth__u32(&synth, PID + i / 2);
		/* The last record claims more values than it has. */
		synth__u64(&synth, i == 3 ? 1000 : 2);
		for (u32 member = 1; member <= 2; member++) {
			synth__u64(&synth, 100 * member + i);
			synth__u64(&synth, synth.event + member);
		}
		synth__end(&synth, PID, 10 + i);
	}
	synth__save(&synth, "data");
	CHECK_PERF("report -i data -q -T", "# PID TID a b 7 7 201 401 7 8 102 202");
}

/* report and script find the switch's state in different ways, and both must match this model. */
static void test_random_switches(void)
{
	u64 seed = 5;

	for (int round = 0; round < 24; round++) {
		bool show = round % 2, has_on = round % 3 != 1, has_off = round % 3 != 2;
		bool on = !has_on;
		__autofree char *options = xasprintf(
			"-i data %s %s %s", has_on ? "--switch-on on" : "",
			has_off ? "--switch-off off" : "", show ? "--show-on-off-events" : "");
		__autofree char *script = xasprintf("script -G -F ip %s | sort", options);
		__autofree char *report =
			xasprintf("report -q -g none -F addr %s | sed s/0x// | sort", options);
		struct buf expected = { 0 };
		struct synth synth;
		u32 events[40];

		for (u32 i = 0; i < ARRAY_SIZE(events); i++) {
			bool switches;

			events[i] = test__random(&seed, 2) ? 0 : 1 + test__random(&seed, 2);
			switches = on ? has_off && events[i] == 2 : has_on && events[i] == 1;
			if (switches ? show : on)
				buf__printf(&expected, "%s%x", expected.len ? " " : "", 0x100 + i);
			on ^= switches;
		}
		synth__init(&synth, false);
		synth__events(&synth, three_events, ARRAY_SIZE(three_events));
		/* As from two CPUs' buffers, the file is not in the order of time. */
		for (u32 cpu = 0; cpu < 2; cpu++) {
			for (u32 i = cpu; i < ARRAY_SIZE(events); i += 2) {
				synth.event = events[i];
				synth__sample(&synth, PID, 10 + i, 0x100 + i);
			}
		}
		synth__save(&synth, "data");
		CHECK_PERF(script, buf__str(&expected));
		CHECK_PERF(report, buf__str(&expected));
		buf__exit(&expected);
	}
}

static void test_event_names_stay_text_in_paths(void)
{
	char long_name[400] = "";
	const struct synth_event events[] = { { "d/../../out", PERF_TYPE_SOFTWARE, 0, 0 },
					      { "d_.._.._out", PERF_TYPE_SOFTWARE, 1, 0 },
					      { "\033[2J", PERF_TYPE_SOFTWARE, 2, 0 },
					      { "pipe", PERF_TYPE_SOFTWARE, 3, 0 },
					      { "link", PERF_TYPE_SOFTWARE, 4, 0 },
					      { long_name, PERF_TYPE_SOFTWARE, 5, 0 } };
	struct synth synth;

	memset(long_name, 'n', sizeof(long_name) - 1);
	synth__init(&synth, false);
	synth__events(&synth, events, ARRAY_SIZE(events));
	for (synth.event = 0; synth.event < ARRAY_SIZE(events); synth.event++)
		synth__sample(&synth, PID, 10, 1 + synth.event);
	CHECK(!mkdir("in", 0700) && !mkdir("in/data.d", 0700));
	CHECK(!mkfifo("in/data.pipe.dump", 0600) && !symlink("../victim", "in/data.link.dump"));
	synth__save(&synth, "in/data");
	CHECK_PERF("script -i in/data -G -F ip --per-event-dump | grep -c '(1 samples)'", "6");
	CHECK_PERF(
		"version >/dev/null; grep -r . --include '*.dump' | tr -s n | LC_ALL=C sort",
		"in/data.\\x1b[2J.dump: 3 in/data.d_.._.._out.1.dump: 2 in/data.d_.._.._out.dump: 1 in/data.link.dump: 5 in/data.n.dump: 6 in/data.pipe.dump: 4");
	CHECK(access("victim", F_OK) && access("out.dump", F_OK));
}

static void test_kernel_paths(void)
{
	const u64 kernel = 0xffffffff81000000, module = 0xffffffffc0000000;
	struct synth synth;

	synth__init(&synth, false);
	synth__mmap(&synth, -1, 0,
		    (struct synth_mapping){ PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, kernel,
					    0x1000, kernel, .path = "[kernel.kallsyms]_text" });
	synth__mmap(&synth, -1, 0,
		    (struct synth_mapping){ PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, module,
					    0x1000, .path = "/lib/modules/0/ext4.ko" });
	synth__sample(&synth, PID, 5, kernel);
	synth__sample(&synth, PID, 6, module);
	synth__save(&synth, "data");
	CHECK_PERF("script -i data -G -F dso", "([kernel.kallsyms]) ([ext4])");
	CHECK_PERF("script -i data -G -F dso --show-kernel-path",
		   "([kernel.kallsyms]) (/lib/modules/0/ext4.ko)");
}

DEFINE_SUITE("Details of samples", { "data sources", test_data_sources },
	     { "weights and cache lines", test_weights_and_cache_lines },
	     { "thread counts of hybrid groups", test_thread_counts_of_hybrid_groups },
	     { "random switches", test_random_switches },
	     { "event names stay text in paths", test_event_names_stay_text_in_paths },
	     { "kernel paths", test_kernel_paths });
