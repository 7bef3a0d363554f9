// SPDX-License-Identifier: GPL-2.0-only
/* Slices that are made by hand, read as one recording. */
#include "base/file.h"
#include "format/bundle.h"
#include "tests/synth.h"

#define CODE	 0x10000
#define PID	 4200042 /* above any real one, so that its perf map is nobody's */
#define DUMP	 "/nowhere/jit-4200042.dump"
#define DUMPED	 "jitdump/4200042" DUMP
#define MAPPED	 "perf-map/4200042"
#define NAMES	 "script -G -F comm,sym "
#define ENTRIES	 "report --stdio -q -g none -F sample,sym "
#define ONE_BOOT "11111111-1111-1111-1111-111111111111"

/* As the recorder does, it describes a process with the times at which it began. */
static void describe(struct synth *slice, s32 pid, const char *comm)
{
	synth__comm(slice, pid, 1, comm, true);
	synth__mmap(slice, pid, 2,
		    (struct synth_mapping){ .start = 0x1000, .size = 0x1000, .path = DUMP });
	synth__mmap(slice, pid, 3,
		    (struct synth_mapping){ .start = CODE, .size = CODE, .path = "//anon" });
}

static void add_text_feature(struct synth *slice, u32 bit, const char *text)
{
	struct synth feature = { 0 };

	synth__string(&feature, text);
	synth__feature(slice, bit, feature.data.data, feature.data.len);
	synth__exit(&feature);
}

/* Saves it with our boot id, and with a bundle that has @data as its one @member. */
static void save_with(struct synth *slice, const char *path, const char *member, struct span data)
{
	struct synth file = { 0 };
	u64 starts[3];

	synth__save(slice, path);
	CHECK(!file__read(path, 1 << 20, &file.data));
	starts[0] = file.data.len;
	synth__string(&file, ONE_BOOT);
	starts[1] = file.data.len;
	bundle__encode_header(&file.data);
	bundle__encode_member_header(&file.data, member, data.size);
	buf__add(&file.data, data.data, data.size);
	buf__add(&file.data, &(u64){ 0 }, -data.size % 8);
	starts[2] = file.data.len;
	for (int i = 0; i < 2; i++) {
		synth__u64(&file, FEATURE_OWN_BOOT_ID + i);
		synth__u64(&file, starts[i]);
		synth__u64(&file, starts[i + 1] - starts[i]);
	}
	synth__u64(&file, 2);
	buf__puts(&file.data, TRAILER_MAGIC);
	synth__save_raw(&file, path);
}

/* Its excerpt has @function at CODE, after one that no other slice has. A sample is in it. */
static void save_dumped(const char *path, const char *comm, const char *function, u64 time)
{
	struct synth slice, dump;

	dump__init(&dump, (struct dump_header){ 0 });
	dump__load(&dump, 1, time - 1, CODE + time, 8, time, "bystander");
	dump__load(&dump, 1, 10, CODE, 64, 1, function);
	synth__init(&slice, false);
	describe(&slice, PID, comm);
	synth__sample(&slice, PID, time, CODE);
	save_with(&slice, path, DUMPED, buf__span(&dump.data));
	synth__exit(&dump);
}

static void save_mapped(const char *path, const char *lines, u64 time)
{
	struct synth slice;

	synth__init(&slice, false);
	synth__comm(&slice, PID, 1, "runtime", true);
	synth__mmap(&slice, PID, 3,
		    (struct synth_mapping){ .start = CODE, .size = CODE, .path = "//anon" });
	synth__sample(&slice, PID, time, CODE);
	save_with(&slice, path, MAPPED, (struct span){ (const u8 *)lines, strlen(lines) });
}

static void test_reused_pid_and_address(void)
{
	save_dumped("a", "first", "old", 100);
	save_dumped("b", "second", "new", 200);
	save_mapped("c", "10000 40 listed\n", 300);
	save_mapped("d", "10000 40 relisted\n", 400);
	save_mapped("e", "10100 40 elsewhere\n", 500);
	CHECK_PERF(NAMES "-i d -i b -i e -i a -i c",
		   "first old second new runtime listed runtime relisted runtime [unknown]");
	CHECK_SAID(0, "");
}

static void test_nothing_is_inherited_from_an_earlier_slice(void)
{
	struct synth slice;

	save_dumped("a", "first", "old", 100);
	synth__init(&slice, false);
	synth__sample(&slice, PID, 200, CODE);
	synth__save(&slice, "b");
	CHECK_PERF(NAMES "-i a b", "first old :4200042 [unknown]");
}

/* The parent has no sample, and the bystander has nothing at all. */
static void test_child_of_an_idle_process(void)
{
	static const char lines[] = "10000 40 inherited\n";
	struct synth slice;

	save_dumped("a", "first", "old", 100);
	synth__init(&slice, false);
	synth__comm(&slice, PID, 1, "parent", true);
	synth__mmap(&slice, PID, 3,
		    (struct synth_mapping){ .start = CODE, .size = CODE, .path = "//anon" });
	describe(&slice, PID + 2, "bystander");
	synth__fork(&slice, PID + 1, 150, PID);
	synth__sample(&slice, PID + 1, 200, CODE);
	save_with(&slice, "b", MAPPED, (struct span){ (const u8 *)lines, strlen(lines) });
	CHECK_PERF(NAMES "-i a b", "first old parent inherited");
	CHECK_SAID(0, "");
}

static void test_same_code_has_one_row(void)
{
	save_dumped("a", "runtime", "steady", 100);
	save_dumped("b", "runtime", "steady", 200);
	CHECK_PERF(ENTRIES "--raw-names -i a b", "2 [.] steady");
	save_mapped("c", "10000 40 listed\n", 300);
	save_mapped("d", "10100 40 other\n10000 40 listed\n", 400);
	CHECK_PERF(ENTRIES "--raw-names -i c d", "2 [.] listed");
}

/* Only the slice that has samples in a file keeps it. Without a build-id, each has its own. */
static void test_kept_files(void)
{
	static const char *const functions[] = { NULL, "before", "after" };

	test__need("cc");
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		const char path[] = { (char)('a' + i), 0 };
		struct buf library = { 0 };
		struct synth slice;

		synth__init(&slice, false);
		synth__comm(&slice, PID, 1, "program", true);
		synth__mmap(
			&slice, PID, 2,
			(struct synth_mapping){ .start = CODE, .size = CODE, .path = "/gone.so" });
		synth__sample(&slice, PID, 100 + i, functions[i] ? CODE + 0x2000 : 1);
		if (functions[i]) {
			test__run(
				"echo '.text; .type %1$s, STT_FUNC; %1$s: .skip 0x4000; .size %1$s, 0x4000' | cc -shared -nostdlib -Wl,--build-id=none -x assembler - -o built",
				functions[i]);
			CHECK(!file__read("built", 1 << 20, &library));
		}
		save_with(&slice, path, functions[i] ? "file//gone.so" : "other",
			  buf__span(&library));
		buf__exit(&library);
	}
	CHECK_PERF(NAMES "-i a b c", "program [unknown] program before program after");
}

static void save_losses(const char *path, u64 time, u32 type, u64 lost)
{
	struct synth slice;

	synth__init(&slice, false);
	synth__sample(&slice, PID, time, CODE);
	synth__begin(&slice, type, 0);
	if (type == PERF_RECORD_LOST)
		synth__u64(&slice, 0);
	synth__u64(&slice, lost);
	synth__end(&slice, PID, time);
	synth__save(&slice, path);
}

static void test_losses_add_up(void)
{
	save_losses("a", 100, PERF_RECORD_LOST, 5);
	save_losses("b", 200, PERF_RECORD_LOST_SAMPLES, 7);
	CHECK_PERF("script -F time -i b a", "0.000000: 0.000000:");
	CHECK_SAID(1, "a and 1 more: lost 12 records");
}

static void test_idle_slices_are_not_the_same(void)
{
	struct synth slice;

	synth__init(&slice, false);
	describe(&slice, PID, "idle");
	synth__save(&slice, "idle");
	test__run("cp idle still-idle");
	save_mapped("busy", "10000 40 listed\n", 300);
	CHECK_PERF(NAMES "-i idle busy still-idle", "runtime listed");
}

static void save_from(const char *path, const char *host, const char *boot, u64 config, u64 time)
{
	struct synth slice;

	synth__init(&slice, false);
	slice.attr.config = config;
	synth__sample(&slice, PID, time, CODE);
	add_text_feature(&slice, FEATURE_HOSTNAME, host);
	add_text_feature(&slice, FEATURE_BOOT_ID, boot);
	synth__save(&slice, path);
}

static void check_refused(const char *inputs, const char *why)
{
	test__run("\"$PERF\" report --stdio -i %s 2>said; [ $? = 1 ]", inputs);
	CHECK_SAID(1, why);
}

static void test_slices_that_are_not_one_profile(void)
{
	save_from("a", "here", "one", PERF_COUNT_SW_CPU_CLOCK, 100);
	save_from("renamed", "container", "one", PERF_COUNT_SW_CPU_CLOCK, 200);
	save_from("rebooted", "here", "two", PERF_COUNT_SW_CPU_CLOCK, 200);
	save_from("foreign", "there", "three", PERF_COUNT_SW_CPU_CLOCK, 200);
	save_from("faults", "here", "one", PERF_COUNT_SW_PAGE_FAULTS, 200);
	test__run("cp a copy; echo text >text");
	CHECK_PERF(ENTRIES "-i a renamed", "2 [.] 0x0000000000010000");
	check_refused("a rebooted", "a and rebooted are from different boots");
	check_refused("a foreign", "a and foreign are from different machines");
	check_refused("faults a", "a and faults were recorded with different events");
	check_refused("a renamed a", "a and a are the same slice");
	check_refused("copy renamed a", "a and copy are the same slice");
	check_refused("a -i text", "text: not a perf.data file");
	check_refused("a -i absent", "absent: No such file");
	check_refused("a -i -", "standard input cannot be read together");
}

DEFINE_SUITE("Slices made by hand, as one profile",
	     { "reused pid and address", test_reused_pid_and_address },
	     { "nothing is inherited from an earlier slice",
	       test_nothing_is_inherited_from_an_earlier_slice },
	     { "child of an idle process", test_child_of_an_idle_process },
	     { "same code has one row", test_same_code_has_one_row },
	     { "kept files", test_kept_files }, { "losses add up", test_losses_add_up },
	     { "idle slices are not the same", test_idle_slices_are_not_the_same },
	     { "slices that are not one profile", test_slices_that_are_not_one_profile });
