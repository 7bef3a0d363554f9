// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/genelf.h"

#include <elf.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/file.h"
#include "object/dso/dso-elf.h"
#include "object/locator.h"
#include "tests/programs.h"

static const struct genelf_line rows[] = {
	{ 40, 700, 300, "b.js" },
	{ 0, 10, 0, "a.js" },
	{ 4, 9, 2, "a.js" },
	{ 64, 1, 0, "past-the-end.js" },
};

/* The tables of a 64-byte x86-64 function that never moves the stack pointer. */
static const u32 frames[] = { 20, 0,  0x00527a01, 0x01107801, 0x08070c1b, 0x0190,
			      16, 28, -(64 + 32), 64,	      0,	  0 };
static const u32 frame_header[] = { 0x3b031b01, -(48 + 4), 1, -(64 + 48), -24 };

static void save_as(struct genelf *elf, const char *path, bool by_libelf)
{
	struct elf_writer writer;
	struct buf out = { 0 };

	CHECK_EQ(genelf__build(elf, &writer, &out), 0);
	CHECK_EQ(genelf__save(&writer, path, by_libelf, NULL), 0);
	elf_writer__exit(&writer);
	buf__exit(&out);
}

/* Every file is written in both ways, which must give the same bytes. */
static void save(struct genelf *elf)
{
	save_as(elf, "jitted.so", true);
	save_as(elf, "encoded.so", false);
	test__run("cmp jitted.so encoded.so");
}

static void check_tools(u64 offset)
{
	static const char *const readers[] = { "addr2line", "llvm-addr2line", "eu-addr2line" };

	test__run("eu-elflint --strict jitted.so");
	test__run("readelf -aw jitted.so 2>&1 >/dev/null | { ! grep .; }");
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		__autofree char *lines = test__output("%s -e jitted.so %#" PRIx64 " %#" PRIx64
						      " %#" PRIx64 " | grep -o '[ab].js:[0-9]*'",
						      readers[i], offset, offset + 39, offset + 63);

		CHECK_STR(lines, "a.js:10\na.js:9\nb.js:700\n");
	}
}

static void test_every_target(void)
{
	static const struct genelf targets[] = {
		{ .machine = EM_X86_64, .is_64bit = true, .align = 4096 },
		{ .machine = EM_386 },
		{ .machine = EM_AARCH64, .is_64bit = true, .swap = true },
		{ .machine = EM_ARM, .swap = true },
	};

	test__need("eu-elflint readelf addr2line llvm-addr2line eu-addr2line");
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		struct genelf_function functions[] = {
			{ .name = "bare", .size = 5 },
			{ .name = "empty" },
			{ .name = "JS:*hot",
			  .size = 64,
			  .lines = rows,
			  .nr_lines = ARRAY_SIZE(rows) },
		};
		struct genelf elf = targets[i];
		struct locator locator;
		struct symbol symbol;
		struct dso *dso;

		elf.functions = functions;
		elf.nr_functions = ARRAY_SIZE(functions);
		save(&elf);
		check_tools(functions[2].offset);

		locator__init(&locator, NULL);
		dso = dso_elf__new(
			&(struct dso_id){ .path = "jitted.so", .build_id = elf.build_id },
			&locator);
		CHECK(dso__find_symbol(dso, functions[2].offset + 63, &symbol));
		CHECK_STR(symbol.name, "JS:*hot");
		CHECK_EQ(symbol.start, functions[2].offset);
		CHECK(!dso__find_symbol(dso, functions[0].offset + 5, &symbol));
		dso__delete(dso);
		locator__exit(&locator);
	}
}

static void test_unwinding_layout(void)
{
	u8 code[64];
	struct genelf_function function = { "f",  memset(code, 0x90, 64), 64,
					    rows, ARRAY_SIZE(rows),	  0 };
	struct genelf elf = {
		.machine = EM_X86_64,
		.is_64bit = true,
		.swap = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
		.functions = &function,
		.nr_functions = 1,
		.eh_frame = { (const u8 *)frames, sizeof(frames) },
		.eh_frame_hdr = { (const u8 *)frame_header, sizeof(frame_header) },
	};
	struct build_id first;

	test__need(
		"eu-elflint readelf addr2line llvm-addr2line eu-addr2line x86_64-linux-gnu-objdump");
	save(&elf);
	CHECK_EQ(function.offset, 0x80);
	CHECK_EQ(elf.unwind_end, 0x80 + 64 + sizeof(frames) + sizeof(frame_header));
	check_tools(function.offset);
	test__run("readelf -wf jitted.so | grep 'pc=0*80[.][.]0*c0'");
	test__run("x86_64-linux-gnu-objdump -d jitted.so | grep -c nop | grep -x 64");

	first = elf.build_id;
	function.name = "g";
	save(&elf);
	CHECK(!build_id__equal(&first, &elf.build_id));
}

static void test_too_much_code(void)
{
	struct genelf_function function = { .name = "f", .size = UINT64_MAX };
	struct genelf elf = { .functions = &function, .nr_functions = 1 };

	CHECK_EQ(genelf__build(&elf, &(struct elf_writer){ 0 }, &(struct buf){ 0 }), -EFBIG);
}

static void test_failed_write(void)
{
	struct genelf_function function = { .name = "f", .size = 1 << 20 };
	struct genelf elf = { .machine = EM_386, .functions = &function, .nr_functions = 1 };
	struct buf out = { 0 };

	signal(SIGXFSZ, SIG_IGN);
	CHECK_EQ(setrlimit(RLIMIT_FSIZE,
			   &(struct rlimit){ .rlim_cur = 1 << 16, .rlim_max = 1 << 16 }),
		 0);
	for (int by_libelf = 0; by_libelf < 2; by_libelf++) {
		struct elf_writer writer;
		struct error err;

		CHECK_EQ(genelf__build(&elf, &writer, &out), 0);
		CHECK_EQ(genelf__save(&writer, "jitted.so", by_libelf, &err), -EFBIG);
		CHECK(strstr(err.text, "jitted.so: cannot write"));
		test__run("! ls jitted.so*");
		elf_writer__exit(&writer);
	}
	buf__exit(&out);
}

DEFINE_SUITE("Generated ELF files", { "other tools read every target", test_every_target },
	     { "unwinding tables follow the code", test_unwinding_layout },
	     { "too much code is refused", test_too_much_code },
	     { "a failed write gives its cause and leaves nothing", test_failed_write });
