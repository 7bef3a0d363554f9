// SPDX-License-Identifier: GPL-2.0-only
/* The summary and diff --children, on recordings whose every figure is known. */
#include <unistd.h>

#include "profile/file-names.h"
#include "tests/synth.h"

#define PID	      4200043 /* above any real one, so that its perf map is nobody's */
#define DUMP	      "jit-4200043.dump"
#define CODE	      0x10000
#define FUNCTION_SIZE 256
#define MAX_DEPTH     8

/* The lines of the text from one heading up to the next. */
#define SECTION(heading) " | sed -n '/^" heading "/,/^$/p'"

enum {
	MAIN,
	PARSE,
	EMIT,
	SCAN,
	STUB,
	SCAN_WITHOUT_LINES,
	END
};

static const struct {
	const char *symbol, *file;
} functions[] = {
	[MAIN] = { "JS:*main /app/main.js:1:1", "/app/main.js" },
	[PARSE] = { "JS:*parse /app/parser/index.js:1:1", "/app/parser/index.js" },
	[EMIT] = { "JS:*emit /app/emitter/index.js:1:1", "/app/emitter/index.js" },
	[SCAN] = { "JS:*scan /app/scan.js:1:1", "/app/scan.js" },
	[STUB] = { "Builtin:StringAdd", NULL },
	[SCAN_WITHOUT_LINES] = { "JS:^scan /app/scan.js:1:1", NULL },
};

static void begin(struct synth *recording)
{
	__autofree char *dir = get_current_dir_name();
	__autofree char *path = xasprintf("%s/" DUMP, dir);
	struct synth dump;

	dump__init(&dump, (struct dump_header){ 0 });
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		u64 start = CODE + i * FUNCTION_SIZE;

		if (functions[i].file)
			dump__lines(&dump, start, start, 4, functions[i].file,
				    strlen(functions[i].file));
		dump__load(&dump, 1, 5, start, FUNCTION_SIZE, i + 1, functions[i].symbol);
	}
	synth__save_raw(&dump, DUMP);
	synth__init(recording, false);
	recording->attr.sample_period = 1000000;
	synth__comm(recording, PID, 1, "app", true);
	synth__mmap(recording, PID, 2,
		    (struct synth_mapping){ .start = 0x1000, .size = 0x1000, .path = path });
	synth__mmap(recording, PID, 3,
		    (struct synth_mapping){ .start = CODE, .size = CODE, .path = "//anon" });
}

/* Adds @count samples on @line of the first function of @stack. Each call is on line 10. */
static void add(struct synth *recording, int count, u32 line, const int *stack)
{
	u64 chain[1 + MAX_DEPTH] = { PERF_CONTEXT_USER };
	size_t nr = 1;

	for (; *stack != END; stack++, nr++)
		chain[nr] =
			CODE + *stack * FUNCTION_SIZE + 8 + (nr == 1 ? (line / 10 - 1) * 16 : 0);
	while (count--)
		synth__chain(recording, PID, 100, PERF_RECORD_MISC_USER, chain, nr);
}

#define ADD(recording, count, line, ...) add(recording, count, line, (int[]){ __VA_ARGS__, END })

static void save_app(const char *path, int scans)
{
	struct synth recording;

	begin(&recording);
	ADD(&recording, scans, 20, SCAN, PARSE, MAIN);
	ADD(&recording, 100, 30, SCAN, SCAN, EMIT, MAIN);
	ADD(&recording, 200, 10, STUB, EMIT, MAIN);
	ADD(&recording, 100, 20, EMIT, MAIN);
	ADD(&recording, 150, 20, PARSE, MAIN);
	synth__sample(&recording, PID, 100, CODE + 0x8000);
	ADD(&recording, 49, 10, STUB);
	synth__save(&recording, path);
}

static void test_text(void)
{
	save_app("data", 400);
	CHECK_PERF("report -i data --summary | head -n 1",
		   "data: 1.000 s of cpu-clock:HG, 1000 samples, 1 thread in 1 process.");
	CHECK_PERF("report -i data --summary" SECTION("Where"),
		   "Where the time went language JavaScript 95.0%, runtime stubs 4.9%, jit 0.1%"
		   " state user 100.0% library [JIT] 100.0%");
	CHECK_PERF("report -i data --summary" SECTION("   Self") " | tail -n +2",
		   "50.0% 50.0% scan /app/scan.js:1:1 80% at scan.js:20"
		   " 80% from parse at parser/index.js:10 20% from emit at emitter/index.js:10"
		   " 30.0% 40.0% emit /app/emitter/index.js:1:1 67% at emitter/index.js:10"
		   " 67% down in Builtin:StringAdd 100% from main at main.js:10"
		   " 15.0% 55.0% parse /app/parser/index.js:1:1 100% at parser/index.js:20"
		   " 100% from main at main.js:10"
		   " 4.9% 4.9% Builtin:StringAdd in [JIT]");
	CHECK_PERF("report -i data --summary" SECTION("  Total") " | tail -n +2",
		   "95.0% 1 main /app/main.js:1:1 55.0% 2 parse /app/parser/index.js:1:1"
		   " 40.0% 3 scan /app/scan.js:1:1");
	/* 1.96 * sqrt(0.25 / 1004) */
	CHECK_PERF("report -i data --summary | grep -Eo '[0-9.]+ points|Lost.*%'",
		   "3.1 points Lost 0.0%, unnamed 0.1%");
}

static void test_choices(void)
{
	save_app("data", 400);
	CHECK_PERF("report -i data --summary --no-lang-only | grep -A 1 '%  Builtin'",
		   "24.9% 24.9% Builtin:StringAdd in [JIT] 80% from emit at emitter/index.js:10");
	CHECK_PERF("report -i data --summary -S parse | grep -Eo 'Shares.*|.*%  parse '",
		   "Shares are of the 15.0% that the filters pass. 100.0% 100.0% parse");
	CHECK_PERF("report -i data --json | grep -o 'scan.js:1:1.*self_percent[^,]*'",
		   "scan.js:1:1\", \"library\": \"[JIT]\", \"language\": \"JavaScript\","
		   " \"samples\": 500, \"period\": 500000000, \"self_percent\": 50.00");
}

static void test_time_without_a_line(void)
{
	struct synth recording;

	begin(&recording);
	ADD(&recording, 2, 20, SCAN);
	ADD(&recording, 98, 10, SCAN_WITHOUT_LINES);
	synth__save(&recording, "data");
	CHECK_PERF("report -i data --summary" SECTION("   Self") " | tail -n +2",
		   "100.0% 100.0% scan /app/scan.js:1:1");
}

static void test_part_of_the_time(void)
{
	struct synth recording;

	begin(&recording);
	for (u64 second = 1; second <= 9; second++)
		synth__sample(&recording, PID, second * NSEC_PER_SEC, CODE + 8);
	synth__save(&recording, "data");
	CHECK_PERF("report -i data --summary | grep -o 'over [^,]*'", "over 8.000 s");
	CHECK_PERF("report -i data --summary --time 2,4.5 | grep -o 'over [^,]*'", "over 2.500 s");
}

static void test_files_of_one_name(void)
{
	save_app("data", 400);
	CHECK_PERF("report -i data -q --no-children -g none -s srcline | grep index",
		   "15.00% parser/index.js:20 10.00% emitter/index.js:20");
}

static void test_file_in_brackets(void)
{
	static const char *const paths[] = { "<internal:/usr/lib/require.rb>", "<frozen os>" };
	struct file_names names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		file_names__add(&names, paths[i]);
	file_names__finish(&names);
	CHECK_STR(file_names__find(&names, paths[0]), "require.rb");
	CHECK_STR(file_names__find(&names, paths[1]), "<frozen os>");
	file_names__exit(&names);
}

static void test_diff(void)
{
	save_app("before", 400);
	save_app("after", 1400);
	CHECK_PERF("diff before after | grep Total",
		   "# Total: 1.000 s in before, then 2.000 s in after (+100.0%)");
	CHECK_PERF("diff -q -s sym before after | grep parse",
		   "15.00% -7.50% * [.] parse index.js");
	/* scan calls itself, and counts once for that. */
	CHECK_PERF("diff -q -s sym --children before after | grep -E 'scan|parse'",
		   "50.00% +25.00% * [.] scan scan.js 55.00% +22.50% * [.] parse index.js");
}

DEFINE_SUITE("Summaries of known recordings", { "text", test_text }, { "choices", test_choices },
	     { "time without a line", test_time_without_a_line },
	     { "part of the time", test_part_of_the_time },
	     { "files of one name", test_files_of_one_name },
	     { "a file in brackets", test_file_in_brackets }, { "diff", test_diff });
