// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <stdio.h>
#include <unistd.h>

#include "base/timeline.h"
#include "format/jitdump.h"
#include "tests/synth.h"

#define CODE  0x10000
#define PID   4200042 /* above any real one, so that its perf map is nobody's */
#define DUMP  "jit-4200042.dump"
#define NAMES "script -G -F sym -i "

static void begin_process(struct synth *recording, bool swap, bool shared)
{
	__autofree char *dir = get_current_dir_name();
	__autofree char *path = xasprintf("%s/" DUMP, dir);

	synth__init(recording, swap);
	synth__comm(recording, PID, 1, "runtime", true);
	synth__mmap(recording, PID, 2,
		    (struct synth_mapping){ .start = 0x1000, .size = 0x1000, .path = path });
	synth__mmap(recording, PID, 3,
		    (struct synth_mapping){
			    .start = CODE, .size = CODE, .shared = shared, .path = "//anon" });
}

/* The names must be the same after inject, to us and to the installed perf. */
static void check_names(int line, const char *expected)
{
	__autofree char *upstream = NULL;
	__autofree char *ours = NULL;

	test__run("\"$PERF\" inject -j -i perf.data -o jit.data 2>said");
	synth__check(__FILE__, line, NAMES "jit.data", expected);
	if (!access("/usr/bin/perf", X_OK)) {
		upstream = test__output("/usr/bin/perf script -G -F ip,sym -i jit.data");
		ours = test__output("\"$PERF\" script -G -F ip,sym -i jit.data");
		CHECK_STR(upstream, ours);
	}
	synth__check(__FILE__, line, NAMES "perf.data", expected);
}

#define CHECK_NAMES(expected) check_names(__LINE__, expected)

static void write_reuse_dump(struct dump_header header, u64 first_time, u64 second_time)
{
	struct synth dump;

	dump__init(&dump, header);
	dump__load(&dump, 1, first_time, CODE, 64, 1, "old");
	dump__load(&dump, 1, first_time, CODE + 256, 64, 2, "steady");
	dump__load(&dump, 1, second_time, CODE, 32, 3, "new");
	synth__save_raw(&dump, DUMP);
}

static void save_reuse_samples(struct synth *recording)
{
	synth__sample(recording, PID, 50, CODE);
	synth__sample(recording, PID, 150, CODE);
	synth__sample(recording, PID, 250, CODE);
	/* A code area that is protected anew is announced anew, and must hide nothing. */
	synth__mmap(recording, PID, 260,
		    (struct synth_mapping){ .start = CODE, .size = CODE, .path = "//anon" });
	synth__sample(recording, PID, 270, CODE + 256);
	synth__sample(recording, PID, 280, CODE + 256 + 64);
	synth__save(recording, "perf.data");
}

static void test_reuse(void)
{
	struct synth recording;

	for (int form = 0; form < 4; form++) {
		begin_process(&recording, form & 1, false);
		save_reuse_samples(&recording);
		write_reuse_dump(
			(struct dump_header){ .swap = form & 1, .machine = form & 2 ? EM_386 : 0 },
			100, 200);
		CHECK_NAMES("[unknown] old new steady [unknown]");
		CHECK_SAID(0, "");
	}
}

static void test_move_and_close(void)
{
	struct synth recording, dump;

	dump__init(&dump, (struct dump_header){ 0 });
	dump__lines(&dump, CODE, CODE, 2, "a.js", 4);
	dump__load(&dump, 1, 10, CODE, 64, 7, "mover");
	dump__begin(&dump, 3, 11);
	dump__end(&dump);
	dump__begin(&dump, 99, 12);
	dump__end(&dump);
	dump__begin(&dump, 1, 20);
	for (const u64 *word = (u64[]){ 1, 1, CODE, CODE + 512, 64, 7, 0 }; *word; word++)
		synth__u64(&dump, *word);
	dump__end(&dump);
	synth__save_raw(&dump, DUMP);

	begin_process(&recording, false, false);
	synth__sample(&recording, PID, 15, CODE + 512);
	synth__sample(&recording, PID, 25, CODE + 512 + 16);
	synth__save(&recording, "perf.data");
	CHECK_NAMES("[unknown] mover");
	CHECK_PERF("script -G -F sym,symoff,srcline -S mover", "mover+0x10 a.js:20");
}

static void test_clocks(void)
{
	struct synth recording;

	begin_process(&recording, false, false);
	recording.attr.use_clockid = 0;
	save_reuse_samples(&recording);
	write_reuse_dump((struct dump_header){ 0 }, 100, 200);
	CHECK_NAMES("[unknown] [unknown] [unknown] steady [unknown]");
	CHECK_SAID(1, "-k mono");

	/* A counter that runs four times as fast as the clock. */
	begin_process(&recording, false, false);
	recording.attr.use_clockid = 0;
	synth__begin(&recording, RECORD_TIME_CONV, 0);
	synth__u64(&recording, 2);
	synth__u64(&recording, 1);
	synth__u64(&recording, 0);
	synth__end(&recording, 0, 0);
	save_reuse_samples(&recording);
	write_reuse_dump((struct dump_header){ .flags = JITDUMP_FLAG_TSC }, 400, 800);
	CHECK_NAMES("[unknown] old new steady [unknown]");
	CHECK_SAID(0, "");
}

static void test_odd_headers(void)
{
	static const struct {
		struct dump_header header;
		const char *field;
	} cases[] = {
		{ { .version = 2 }, "version" },
		{ { .flags = 0x100 }, "flags" },
		{ { .flags = JITDUMP_FLAG_TSC }, "TSC" },
	};
	struct synth recording;

	begin_process(&recording, false, false);
	save_reuse_samples(&recording);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		write_reuse_dump(cases[i].header, 100, 200);
		CHECK_NAMES("[unknown] old new steady [unknown]");
		CHECK_SAID(1, cases[i].field);
		CHECK_SAID(1, DUMP);
	}
	write_reuse_dump((struct dump_header){ 0 }, 0, 0);
	CHECK_NAMES("[unknown] [unknown] [unknown] steady [unknown]");
	CHECK_SAID(1, "zero timestamp");
}

static void test_useless_dumps(void)
{
	static const char *const makers[] = { "true", "touch " DUMP, "head -c 20 whole >" DUMP,
					      "yes | head -c 99 >" DUMP, "mkfifo " DUMP };
	struct synth recording;

	begin_process(&recording, false, false);
	synth__sample(&recording, PID, 150, CODE);
	synth__save(&recording, "perf.data");
	write_reuse_dump((struct dump_header){ 0 }, 100, 200);
	test__run("mv " DUMP " whole");
	for (size_t i = 0; i < ARRAY_SIZE(makers); i++) {
		test__run("rm -f " DUMP "; %s", makers[i]);
		CHECK_NAMES("[unknown]");
		CHECK_SAID(1, DUMP);
	}
}

static void test_map_fills_gaps(void)
{
	struct synth recording;

	begin_process(&recording, false, false);
	save_reuse_samples(&recording);
	write_reuse_dump((struct dump_header){ 0 }, 100, 200);
	test__run(
		"truncate -s -9 " DUMP "; mkdir -p root/tmp root$PWD; cp " DUMP
		" root$PWD; printf '10000 40 old\\n10100 40 x\\n10000 20 new\\n10140 8 mapped\\n' >root/tmp/perf-%d.map",
		PID);
	/* Everything after the last whole record is the map's to name, where the two differ. */
	CHECK_PERF(NAMES "perf.data --symfs root", "new new new steady mapped");
	CHECK_SAID(1, "cut off");
	test__run(
		"\"$PERF\" inject -j --symfs root -i perf.data -o jit.data 2>said; cp jitted-* root$PWD");
	CHECK_PERF(NAMES "jit.data --symfs root", "new new new steady mapped");
}

static void test_map_with_bad_lines(void)
{
	static const struct {
		const char *text, *names, *warning;
	} maps[] = {
		{ .text = "\\357\\273\\27710000 40 good\\nbad\\n",
		  .names = "good",
		  .warning = "/tmp/perf-4200042.map: skipped 1 lines" },
		{ .text = "\\377\\3761\\000 \\0004\\000 \\000f\\000\\n\\000",
		  .names = "[unknown]",
		  .warning = "/tmp/perf-4200042.map: no line is" },
		{ .text = "not a map",
		  .names = "[unknown]",
		  .warning = "/tmp/perf-4200042.map: no line is" },
	};
	struct synth recording;

	synth__init(&recording, false);
	synth__comm(&recording, PID, 1, "runtime", true);
	synth__mmap(&recording, PID, 2,
		    (struct synth_mapping){ .start = CODE, .size = CODE, .path = "//anon" });
	synth__sample(&recording, PID, 50, CODE);
	synth__save(&recording, "perf.data");
	for (size_t i = 0; i < ARRAY_SIZE(maps); i++) {
		test__run("mkdir -p root/tmp; printf '%s' >root/tmp/perf-%d.map", maps[i].text,
			  PID);
		CHECK_PERF(NAMES "perf.data --symfs root", maps[i].names);
		CHECK_SAID(1, maps[i].warning);
	}
}

static void test_forks(void)
{
	struct synth recording, dump;

	dump__init(&dump, (struct dump_header){ .pid = PID });
	dump__load(&dump, PID, 10, CODE, 64, 1, "inherited");
	dump__load(&dump, PID, 30, CODE, 64, 2, "later");
	dump__load(&dump, PID + 1, 31, CODE + 256, 64, 2, "child's");
	synth__save_raw(&dump, DUMP);
	for (int shared = 0; shared < 2; shared++) {
		begin_process(&recording, false, shared);
		synth__fork(&recording, PID + 1, 20, PID);
		synth__sample(&recording, PID + 1, 40, CODE);
		synth__sample(&recording, PID + 1, 41, CODE + 256);
		synth__sample(&recording, PID, 42, CODE);
		synth__sample(&recording, PID, 43, CODE + 256);
		synth__save(&recording, "perf.data");
		CHECK_NAMES(shared ? "later child's later child's" :
				     "inherited child's later [unknown]");
	}
	begin_process(&recording, false, false);
	synth__comm(&recording, PID, 50, "other", true);
	synth__sample(&recording, PID, 60, CODE);
	synth__save(&recording, "perf.data");
	CHECK_NAMES("[unknown]");
}

static void test_lines(void)
{
	static const char junk[] = "\1\0tF\0\0\0\0\7\0\0\0\0\0\0\0path/hot.js";
	static const char long_junk[] = "\1\0tF\0\0\0\0much/longer/path/than/that/two.js";
	struct synth recording, dump;

	begin_process(&recording, false, false);
	synth__sample(&recording, PID, 50, CODE + 17);
	synth__sample(&recording, PID, 51, CODE + 256 + 33);
	synth__save(&recording, "perf.data");

	/* V8: 64 bytes late, and with junk over the start of a script's name. */
	dump__init(&dump, (struct dump_header){ .v8 = true });
	dump__lines(&dump, CODE, CODE + 64, 3, "node:fs", 7);
	dump__load(&dump, 1, 10, CODE, 128, 1, "JS:*read node:fs:1:1");
	dump__lines(&dump, CODE + 256, CODE + 256 + 64, 4, junk, sizeof(junk) - 1);
	dump__load(&dump, 1, 10, CODE + 256, 128, 2, "JS:^hot /a/fairly/large/path/hot.js:3:4");
	synth__save_raw(&dump, DUMP);
	CHECK_PERF("script -G -F srcline", "node:fs:20 hot.js:30");
	test__run("\"$PERF\" inject -j -i perf.data -o jit.data");
	CHECK_PERF("script -G -F srcline -i jit.data", "node:fs:20 hot.js:30");

	/* Node.js 18 names the script once. What is left of the name may be another script's. */
	dump__init(&dump, (struct dump_header){ .v8 = true });
	dump__short_lines(&dump, CODE, CODE + 64, 3, long_junk, sizeof(long_junk) - 1);
	dump__load(&dump, 1, 10, CODE, 128, 1,
		   "LazyCompile:*f /a/very/much/longer/path/than/that/one.js:3");
	dump__short_lines(&dump, CODE + 256, CODE + 256 + 64, 4, junk, sizeof(junk) - 1);
	dump__load(&dump, 1, 10, CODE + 256, 128, 2, "Function:^hot /a/fairly/large/path/hot.js:3");
	synth__save_raw(&dump, DUMP);
	test__run(
		"\"$PERF\" script -G -F srcline >lines && grep -q hot.js:30 lines && ! grep -q one.js:20 lines");

	/* A batch: all tables first, in another order than the loads, and on time. */
	dump__init(&dump, (struct dump_header){ 0 });
	dump__lines(&dump, CODE + 256, CODE + 256, 4, "b.c", 3);
	dump__lines(&dump, CODE, CODE, 3, "a.c", 3);
	dump__lines(&dump, CODE + 512, CODE + 512, 3, "c.c", 3);
	dump__load(&dump, 1, 10, CODE + 256, 128, 2, "b");
	dump__load(&dump, 1, 10, CODE, 128, 1, "a");
	synth__save_raw(&dump, DUMP);
	CHECK_PERF("script -G -F srcline", "a.c:20 b.c:30");
}

static void test_hostile_names(void)
{
	struct synth recording, dump;

	begin_process(&recording, false, false);
	synth__sample(&recording, PID, 50, CODE);
	synth__save(&recording, "perf.data");
	dump__init(&dump, (struct dump_header){ 0 });
	dump__load(&dump, 1, 10, CODE, 16, 1, "a\nb\033[2J%s");
	synth__save_raw(&dump, DUMP);
	CHECK_NAMES("a\\nb\\x1b[2J%s");
}

static size_t count_loads(const struct buf *bytes, size_t size)
{
	__autofree u8 *copy = xmemdup(bytes->data, size);
	struct jitdump dump = { 0 };
	size_t nr;

	jitdump__parse(&dump, (struct span){ copy, size }, false, NULL);
	nr = dump.loads.nr;
	jitdump__exit(&dump);
	return nr;
}

static void test_every_tear(void)
{
	struct synth dump;
	size_t ends[8];

	dump__init(&dump, (struct dump_header){ 0 });
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		dump__lines(&dump, CODE + 64 * i, CODE + 64 * i, 2, "a.c", 3);
		dump__load(&dump, 1, 10, CODE + 64 * i, 20 + i, i, "function");
		ends[i] = dump.data.len;
	}
	for (size_t size = 0, whole = 0; size <= dump.data.len; size++) {
		whole += size == ends[whole];
		CHECK_EQ(count_loads(&dump.data, size), whole);
	}
	synth__exit(&dump);
}

/* A forked child writes the end of its parent's buffer again, from the middle of a record. */
static void test_repeated_bytes(void)
{
	u64 seed = 7;

	for (int round = 0; round < 300; round++) {
		struct jitdump parsed = { 0 };
		struct synth dump;
		size_t from, len;

		dump__init(&dump, (struct dump_header){ 0 });
		for (int i = 0; i < 4; i++)
			dump__load(&dump, 1, 1000000007, CODE + 64 * i, 11, i, "py::early");
		from = 40 + test__random(&seed, dump.data.len - 40);
		len = dump.data.len - from;
		buf__reserve(&dump.data, len);
		buf__add(&dump.data, dump.data.data + from, len);
		for (int i = 4; i < 8; i++)
			dump__load(&dump, 1, 2000000011, CODE + 64 * i, 11, i, "py::late");
		CHECK(!jitdump__parse(&parsed, buf__span(&dump.data), false, NULL));
		for (u64 addr = CODE; addr < CODE + 64 * 8; addr += 64) {
			bool found = false;

			vec__for_each(load, &parsed.loads)
				found |= load->addr == addr;
			CHECK(found);
		}
		jitdump__exit(&parsed);
		synth__exit(&dump);
	}
}

static void test_timeline(void)
{
	u64 seed = 11;

	for (int round = 0; round < 40; round++) {
		struct timeline timeline = { 0 };
		size_t nr = 1 + test__random(&seed, 400);

		for (size_t i = 0; i < nr; i++) {
			u64 start = test__random(&seed, 1000);

			timeline__add(&timeline, start,
				      start + test__random(&seed, i % 9 || round % 2 ? 20 : 900));
			if (!test__random(&seed, 30))
				timeline__index(&timeline);
		}
		for (int query = 0; query < 500; query++) {
			u32 limit = test__random(&seed, nr + 1), found = NO_ID, later = NO_ID, next;
			u64 addr = test__random(&seed, 2000);

			for (u32 i = 0; i < nr && later == NO_ID; i++) {
				if (addr >= timeline.ranges.items[i].start &&
				    addr < timeline.ranges.items[i].end)
					*(i < limit ? &found : &later) = i;
			}
			CHECK_EQ(timeline__find(&timeline, addr, limit, &next), found);
			CHECK_EQ(next, later);
		}
		timeline__exit(&timeline);
	}
}

DEFINE_SUITE("JIT code from jitdumps",
	     { "a reused address, in each byte order and width", test_reuse },
	     { "move, close and unknown records", test_move_and_close },
	     { "another clock, and the time stamp counter", test_clocks },
	     { "odd headers", test_odd_headers },
	     { "missing, empty and cut dumps", test_useless_dumps },
	     { "a map fills the gaps, after inject too", test_map_fills_gaps },
	     { "a map with bad lines, or with no good one", test_map_with_bad_lines },
	     { "forks and exec", test_forks },
	     { "late, damaged and batched line tables", test_lines },
	     { "control codes in names", test_hostile_names },
	     { "a tear at every byte", test_every_tear },
	     { "bytes repeated by a forked child", test_repeated_bytes },
	     { "timelines against a plain search", test_timeline });
