// SPDX-License-Identifier: GPL-2.0-only
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "base/str.h"
#include "object/demangle.h"
#include "object/dso/dso-elf.h"
#include "object/elf/elf-file.h"
#include "object/locator.h"
#include "tests/programs.h"

#define MAX_ADDRESSES 3000

/* The file offsets of some of the code. */
static void sample_code(const char *path, u64_vec *offsets)
{
	const struct elf_section *text;
	struct file_map map;
	struct elf_file elf;

	CHECK_EQ(file_map__open(&map, path, NULL), 0);
	CHECK_EQ(elf_file__init(&elf, (struct span){ map.data, map.size }), 0);
	text = elf_file__section(&elf, ".text");
	CHECK(text);
	for (u64 at = 0; at < text->size; at += text->size / MAX_ADDRESSES + 1)
		vec__push(offsets, text->offset + at);
	elf_file__exit(&elf);
	file_map__close(&map);
}

/* The outermost function's name is left out: llvm-symbolizer takes it from the symbol table. */
static void describe(const struct source_line *lines, size_t nr, struct buf *out)
{
	out->len = 0;
	for (size_t i = 0; i < nr; i++)
		buf__printf(out, "%s %s:%u; ", i + 1 < nr ? lines[i].function ?: "??" : "",
			    str__basename(lines[i].file ?: "??"), lines[i].line);
}

/* Parses pairs of a name and "file:line:column" up to an empty line. */
static size_t parse_answer(char **rest, struct source_line *lines)
{
	size_t nr = 0;

	for (char *name; (name = strsep(rest, "\n")) && *name; nr++) {
		char *place = strsep(rest, "\n");

		CHECK(place && nr < MAX_INLINE_DEPTH);
		lines[nr] = (struct source_line){ name, strsep(&place, ":"), 0 };
		CHECK(place);
		lines[nr].line = strtoul(place, NULL, 10);
	}
	return nr;
}

/* @reference has the same code as @path, and debug information that llvm-symbolizer can read. */
static void check_agreement(const char *path, const char *reference)
{
	struct source_line ours[MAX_INLINE_DEPTH], theirs[MAX_INLINE_DEPTH];
	struct buf addresses = { 0 }, our_text = { 0 }, their_text = { 0 };
	__autofree char *answers = NULL;
	struct locator locator;
	u64_vec offsets = { 0 };
	size_t inlined = 0;
	struct dso *dso;
	char *rest;

	test__need("llvm-symbolizer");
	locator__init(&locator, NULL);
	dso = dso_elf__new(&(struct dso_id){ .path = path }, &locator);
	sample_code(path, &offsets);
	vec__for_each(offset, &offsets)
		buf__printf(&addresses, "%#" PRIx64 "\n", dso__address(dso, *offset));
	CHECK_EQ(file__replace("addresses", 0644, buf__span(&addresses), NULL), 0);
	answers = test__output("DEBUGINFOD_URLS= llvm-symbolizer --no-demangle --obj=%s <addresses",
			       reference);
	rest = answers;
	vec__for_each(offset, &offsets) {
		size_t nr = dso__find_lines(dso, *offset, ours, MAX_INLINE_DEPTH);
		size_t their_nr = parse_answer(&rest, theirs);

		/* Padding, and code without debug information. */
		if (their_nr == 1 && !theirs[0].line && (!nr || (nr == 1 && !ours[0].line)))
			continue;
		describe(ours, nr, &our_text);
		describe(theirs, their_nr, &their_text);
		if (strcmp(buf__str(&our_text), buf__str(&their_text)))
			printf("%s at %#" PRIx64 "\n", path, dso__address(dso, *offset));
		CHECK_STR(our_text.data, their_text.data);
		inlined += nr > 1;
	}
	CHECK(inlined > offsets.nr / 10);
	dso__delete(dso);
	locator__exit(&locator);
	vec__exit(&offsets);
	buf__exit(&addresses);
	buf__exit(&our_text);
	buf__exit(&their_text);
}

/* Our own readers of line tables and compressed sections give what libdw and libelf give. */
static void check_libraries(const char *path)
{
	struct source_line ours[MAX_INLINE_DEPTH], theirs[MAX_INLINE_DEPTH];
	struct buf our_text = { 0 }, their_text = { 0 };
	struct locator usual, by_library;
	struct dso *our_dso, *their_dso;
	u64_vec offsets = { 0 };
	size_t with_lines = 0;

	locator__init(&usual, NULL);
	setenv("LIVEPERF_BY_LIBRARY", "inflate,lines", 1);
	locator__init(&by_library, NULL);
	unsetenv("LIVEPERF_BY_LIBRARY");
	CHECK(by_library.inflate_by_libelf && by_library.lines_by_libdw && !usual.lines_by_libdw);
	our_dso = dso_elf__new(&(struct dso_id){ .path = path }, &usual);
	their_dso = dso_elf__new(&(struct dso_id){ .path = path }, &by_library);
	sample_code(path, &offsets);
	vec__for_each(offset, &offsets) {
		size_t nr = dso__find_lines(our_dso, *offset, ours, MAX_INLINE_DEPTH);

		describe(ours, nr, &our_text);
		describe(theirs, dso__find_lines(their_dso, *offset, theirs, MAX_INLINE_DEPTH),
			 &their_text);
		if (strcmp(buf__str(&our_text), buf__str(&their_text)))
			printf("%s at %#" PRIx64 "\n", path, dso__address(our_dso, *offset));
		CHECK_STR(our_text.data, their_text.data);
		with_lines += nr && ours[0].line;
	}
	CHECK(with_lines > offsets.nr / 2);
	dso__delete(our_dso);
	dso__delete(their_dso);
	locator__exit(&usual);
	locator__exit(&by_library);
	vec__exit(&offsets);
	buf__exit(&our_text);
	buf__exit(&their_text);
}

static void build(const char *first, const char *second)
{
	test__run("%s -O2 -g -c \"$WORKLOADS/scopes.cpp\" -o one.o && "
		  "%s -O2 -g -c -DSECOND_UNIT \"$WORKLOADS/scopes.cpp\" -o two.o && "
		  "%s -O2 -g one.o two.o -o program",
		  first, second, first);
}

static void check_compiler(const char *compiler)
{
	build(compiler, compiler);
	check_agreement("./program", "program");
}

static void test_gcc(void)
{
	check_compiler("g++ -gdwarf-4");
	check_compiler("g++ -gdwarf-5 -flto");
}

static void test_clang(void)
{
	test__need("clang++ ld.lld");
	check_compiler("clang++ -gdwarf-5");
	build("g++", "clang++ -gdwarf-4");
	check_agreement("./program", "program");
}

static void test_rust(void)
{
	/* rustup keeps its toolchains under the user's real home. */
	__autofree char *toolchains = xasprintf("%s/.rustup", getpwuid(getuid())->pw_dir);

	test__need("rustc");
	setenv("RUSTUP_HOME", toolchains, 0);
	if (system("rustc --version >/dev/null 2>&1"))
		test__skip("rustc has no toolchain");
	test__run("echo 'fn main() { let mut v: Vec<_> = std::env::args().collect(); v.sort(); "
		  "println!(\"{v:?}\"); }' >program.rs && rustc -O -g program.rs");
	check_agreement("./program", "program");
}

static void test_split(void)
{
	test__need("clang++");
	build("g++ -gdwarf-4", "g++ -gdwarf-5");
	test__run("mv program whole");
	build("g++ -gdwarf-4 -gsplit-dwarf", "g++ -gdwarf-5 -gsplit-dwarf");
	check_agreement("./program", "whole");
	build("clang++ -gdwarf-5", "clang++ -gdwarf-4");
	test__run("mv program whole");
	build("clang++ -gdwarf-5 -gsplit-dwarf", "clang++ -gdwarf-4 -gsplit-dwarf");
	check_agreement("./program", "whole");
}

static void check_package(const char *compiler, const char *packer)
{
	__autofree char *split = xasprintf("%s -gsplit-dwarf", compiler);

	build(compiler, compiler);
	test__run("mv program whole");
	build(split, split);
	test__run("%s -o program.dwp one.dwo two.dwo && rm one.dwo two.dwo", packer);
	check_agreement("./program", "whole");
}

static void test_packages(void)
{
	test__need("clang++ dwp llvm-dwp");
	check_package("g++ -gdwarf-4", "dwp");
	check_package("clang++ -gdwarf-5", "llvm-dwp");
}

/* Each twin is on a line of its own, and has inlined the helper that is called after it. */
static void check_twins(const char *compiler, const char *linking)
{
	struct source_line lines[MAX_INLINE_DEPTH];
	struct arena arena = { 0 };
	struct locator locator;
	u64_vec offsets = { 0 };
	u64 start = 0;
	struct symbol symbol;
	size_t nr_bodies = 0;
	struct dso *dso;

	test__run("%s -g -c \"$WORKLOADS/twins.cpp\" -o one.o && "
		  "%s -g -c -DSECOND_UNIT \"$WORKLOADS/twins.cpp\" -o two.o && "
		  "gcc %s one.o two.o -o program",
		  compiler, compiler, linking);
	locator__init(&locator, NULL);
	dso = dso_elf__new(&(struct dso_id){ .path = "./program" }, &locator);
	sample_code("program", &offsets);
	vec__for_each(offset, &offsets) {
		const char *name;

		if (dso__find_lines(dso, *offset, lines, MAX_INLINE_DEPTH) != 2)
			continue;
		CHECK(dso__find_symbol(dso, *offset, &symbol));
		name = demangle(symbol.name, false, &arena);
		CHECK_STR(demangle(lines[0].function, false, &arena),
			  arena__printf(&arena, "in_%s", name));
		CHECK(!lines[0].line || lines[0].line == lines[1].line);
		nr_bodies += start != symbol.start;
		start = symbol.start;
	}
	/* Not every linker folds across units. */
	CHECK(nr_bodies == 1 || nr_bodies == 2);
	dso__delete(dso);
	locator__exit(&locator);
	vec__exit(&offsets);
	arena__exit(&arena);
}

static void test_twins(void)
{
	static const char *const linkers[] = { "-fuse-ld=lld -Wl,--icf=all",
					       "-fuse-ld=gold -Wl,--icf=all",
					       "-fuse-ld=mold -Wl,--icf=all" };

	test__need("clang++ ld.lld ld.gold mold");
	for (size_t i = 0; i < ARRAY_SIZE(linkers); i++) {
		check_twins("g++ -O1 -ffunction-sections", linkers[i]);
		check_twins("clang++ -O1 -ffunction-sections", linkers[i]);
	}
	check_twins("g++ -O2 -DONLY_STATIC", "");
}

static void test_deep_inlining(void)
{
	struct source_line lines[MAX_INLINE_DEPTH];
	struct locator locator;
	struct dso *dso;

	test__run("{ echo 'volatile int n; static inline void f0(void) { n++; }'; "
		  "for i in $(seq 600); do echo \"static inline __attribute__((always_inline)) "
		  "void f$i(void) { f$((i - 1))(); }\"; done; echo 'void outer(void) { f600(); }'; "
		  "} >m.c && gcc -O1 -g -fcf-protection=none -c m.c -o m.ko");
	locator__init(&locator, NULL);
	dso = dso_elf__new_module(&(struct dso_id){ .path = "m.ko" }, &locator);
	CHECK_EQ(dso__find_lines(dso, 0, lines, MAX_INLINE_DEPTH), MAX_INLINE_DEPTH);
	CHECK_STR(lines[0].function, "f0");
	CHECK_STR(lines[MAX_INLINE_DEPTH - 2].function, "f126");
	CHECK_STR(lines[MAX_INLINE_DEPTH - 1].function, "outer");
	CHECK_EQ(lines[MAX_INLINE_DEPTH - 1].line, 602);
	dso__delete(dso);
	locator__exit(&locator);
}

static void test_separate(void)
{
	test__need("dwz objcopy");
	build("g++", "g++");
	test__run("mkdir .debug && cp program a && cp program b && dwz -m .debug/common -r a b && "
		  "readelf -S a | grep -q debugaltlink");
	check_agreement("./a", "program");
	test__run("objcopy --compress-debug-sections=zstd program z");
	check_agreement("./z", "program");
	test__run("objcopy --compress-debug-sections=zlib-gnu program z");
	check_agreement("./z", "program");
	test__run(
		"objcopy --only-keep-debug --compress-debug-sections=zlib program .debug/s.dbg && "
		"objcopy --strip-all --add-gnu-debuglink=.debug/s.dbg program s");
	check_agreement("./s", "program");
}

static void test_libraries(void)
{
	test__need("clang++ objcopy");
	build("g++ -gdwarf-5", "g++ -gdwarf-4");
	check_libraries("./program");
	test__run("objcopy --compress-debug-sections=zlib program z && "
		  "objcopy --compress-debug-sections=zlib-gnu program gnu");
	check_libraries("./z");
	check_libraries("./gnu");
	build("clang++ -gdwarf-5", "clang++ -gdwarf-4");
	check_libraries("./program");
}

static void test_module(void)
{
	struct source_line lines[MAX_INLINE_DEPTH];
	struct locator locator;
	struct dso *dso;

	test__run(
		"printf '%%s\\n' 'volatile int n;' 'static void inner(void) { n++; }' "
		"'void outer(void) { inner(); }' >m.c && gcc -O2 -g -fcf-protection=none -c m.c -o m.ko");
	locator__init(&locator, NULL);
	dso = dso_elf__new_module(&(struct dso_id){ .path = "m.ko" }, &locator);
	CHECK_EQ(dso__find_lines(dso, 0, lines, MAX_INLINE_DEPTH), 2);
	CHECK_STR(lines[0].function, "inner");
	CHECK_EQ(lines[0].line, 2);
	CHECK_STR(lines[1].function, "outer");
	CHECK_STR(str__basename(lines[1].file), "m.c");
	CHECK_EQ(lines[1].line, 3);
	CHECK_EQ(dso__read(dso, 0, (u8[4]){ 0 }, 4), 4);
	dso__delete(dso);
	locator__exit(&locator);
}

static void test_damage(void)
{
	static const char *const names[] = { ".debug_info", ".debug_abbrev", ".debug_line",
					     ".debug_rnglists", ".debug_aranges" };
	struct source_line lines[MAX_INLINE_DEPTH];
	struct buf program = { 0 };
	struct locator locator;
	u64_vec offsets = { 0 };
	struct elf_file elf;
	u64 seed = 3, main_addr;

	build("g++ " SAME_ANYWHERE, "g++ " SAME_ANYWHERE);
	sample_code("program", &offsets);
	locator__init(&locator, NULL);
	for (size_t round = 0; round < 100; round++) {
		const struct elf_section *section;
		struct symbol symbol;
		struct dso *dso;

		program.len = 0;
		CHECK_EQ(file__read("program", 1 << 26, &program), 0);
		CHECK_EQ(elf_file__init(&elf, buf__span(&program)), 0);
		section = elf_file__section(&elf, names[round % ARRAY_SIZE(names)]);
		CHECK(section);
		for (size_t i = 0; i <= round; i++)
			program.data[section->offset + test__random(&seed, section->size)] =
				test__random(&seed, 256);
		elf_file__exit(&elf);
		CHECK_EQ(file__replace("damaged", 0644, buf__span(&program), NULL), 0);

		dso = dso_elf__new(&(struct dso_id){ .path = "damaged" }, &locator);
		vec__for_each(offset, &offsets)
			CHECK(dso__find_lines(dso, *offset, lines, 3) <= 3);
		CHECK(dso_elf__symbol_address(dso, "main", &main_addr));
		CHECK(dso__find_symbol(dso, main_addr, &symbol));
		CHECK_STR(symbol.name, "main");
		dso__delete(dso);
	}
	locator__exit(&locator);
	vec__exit(&offsets);
	buf__exit(&program);
}

DEFINE_SUITE("Source lines and inlined calls", { "gcc: DWARF 4, 5 and LTO", test_gcc },
	     { "clang, alone and beside gcc", test_clang }, { "rustc", test_rust },
	     { "split DWARF", test_split }, { "packages of split DWARF", test_packages },
	     { "folded functions", test_twins },
	     { "more inlined calls than are shown", test_deep_inlining },
	     { "dwz, compression and debuglink", test_separate },
	     { "the same answers as libdw and libelf", test_libraries },
	     { "a kernel module", test_module }, { "damaged debug information", test_damage });
