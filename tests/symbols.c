// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "base/str.h"
#include "object/demangle.h"
#include "object/dso/dso-elf.h"
#include "object/elf/vdso.h"
#include "object/locator.h"
#include "tests/programs.h"

/* Checks the name at each "<address> <name>" that @command prints for @path; returns how many. */
static size_t check_names(typeof(dso_elf__new) *new_dso, const char *path, const char *command)
{
	__autofree char *listing = test__output("%s", command);
	struct locator locator;
	struct dso *dso;
	size_t nr = 0;

	locator__init(&locator, NULL);
	dso = new_dso(&(struct dso_id){ .path = path }, &locator);
	for (char *rest = listing, *line; (line = strsep(&rest, "\n")) && *line; nr++) {
		u64 offset = strtoull(line, &line, 16);
		struct symbol symbol = { 0 };

		printf("%s: %#" PRIx64 "%s\n", path, offset, line);
		CHECK(dso__find_symbol(dso, offset + 1, &symbol));
		CHECK_STR(symbol.name, line + 1);
		CHECK_EQ(symbol.start, offset);
	}
	dso__delete(dso);
	locator__exit(&locator);
	return nr;
}

/* File offsets of the labels in a disassembly that match @pattern. */
static size_t check_labels(const char *objdump, const char *pattern)
{
	__autofree char *command = xasprintf(
		"%s -dF program | sed -nE 's/^[0-9a-f]+ <(%s)> .File Offset: 0x([0-9a-f]+).*/\\2 \\1/p' | sed 's/[$]plt.*/@plt/'",
		objdump, pattern);

	return check_names(dso_elf__new, "program", command);
}

static void write_source(void)
{
	test__run(
		"printf '%%s\\n' '#include <stdlib.h>' '#include <stdio.h>' 'void *volatile kept;' "
		"'static int own(void) { kept = free; free(malloc(1)); return puts(getenv(\"A\")); }' "
		"'int main(void) { return own(); }' >program.c");
}

static void test_linkers(void)
{
	static const char *const flags[] = {
		"",
		"-no-pie -fno-pie",
		"-fcf-protection -Wl,-z,ibtplt",
		"-Wl,-z,now",
		"-fuse-ld=gold",
		"-fuse-ld=lld",
		"-fuse-ld=lld -no-pie",
		"-fuse-ld=mold",
		"-fuse-ld=mold -no-pie",
	};

	test__need("ld.gold ld.lld mold objdump");
	write_source();
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		test__run("gcc %s program.c -o program", flags[i]);
		CHECK(check_labels("objdump", "main|own|[a-z]+[@$]plt") >= 5);
	}
}

static void test_other_targets(void)
{
	test__need("clang ld.lld aarch64-linux-gnu-gcc x86_64-linux-gnu-objdump");
	write_source();
	test__run("aarch64-linux-gnu-gcc program.c -o program");
	CHECK(check_labels("aarch64-linux-gnu-objdump", "main|own|[a-z]+@plt") >= 5);
	test__run("echo 'int far(void); int near(void) { return far() + 1; }' >program.c");
	test__run("aarch64-linux-gnu-gcc -mbig-endian -nostdlib -shared program.c -o program");
	CHECK_EQ(check_labels("aarch64-linux-gnu-objdump", "near|far@plt"), 2);
	test__run(
		"clang --target=i386-linux-gnu -fPIC -fuse-ld=lld -nostdlib -shared program.c -o program");
	CHECK_EQ(check_labels("x86_64-linux-gnu-objdump", "near|far@plt"), 2);
}

static void test_aliases(void)
{
	test__run(
		"cat >program.s <<'END'\n"
		".macro fn name, size; .type \\name, %%function; .size \\name, \\size; \\name:; .endm\n"
		".text\n"
		".weak weak_and_long; fn weak_and_long, 8; fn A_local, 8; .skip 8\n"
		"fn local_and_long, 8; .globl A_global; fn A_global, 8; .skip 8\n"
		"fn __underscores, 8; fn A_plain, 8; .skip 8\n"
		"fn brief, 8; fn A_longest, 8; .skip 8\n"
		"fn without_a_size, 0; fn A_sized, 8; .skip 8\n"
		"fn A_typed, 8; .globl module__code_begin; module__code_begin: .skip 8\n"
		"A_label: .skip 5000\n"
		"fn A_outer, 32; .skip 8; fn inner, 4; .skip 16; mark: .skip 8\n"
		"END\n"
		"gcc -shared -nostdlib program.s -o program");
	CHECK_EQ(check_names(dso_elf__new_vmlinux, "program",
			     "nm program | awk '/ A_/ { print $1, $3 }'"),
		 8);
}

static void test_extents(void)
{
	struct locator locator;
	struct symbol symbol;
	struct dso *dso;
	u64 label;

	test_aliases();
	locator__init(&locator, NULL);
	dso = dso_elf__new_vmlinux(&(struct dso_id){ .path = "program" }, &locator);
	CHECK(dso_elf__symbol_address(dso, "A_label", &label));
	CHECK(dso__find_symbol(dso, label + 4999, &symbol));
	CHECK_STR(symbol.name, "A_label");
	CHECK_EQ(symbol.end, label + 5000);
	CHECK(dso__find_symbol(dso, label + 5020, &symbol));
	CHECK_STR(symbol.name, "A_outer");
	CHECK(dso__find_symbol(dso, label + 5031, &symbol));
	CHECK_STR(symbol.name, "mark");
	dso__delete(dso);

	dso = dso_elf__new(&(struct dso_id){ .path = "program" }, &locator);
	CHECK(dso__find_symbol(dso, label + 5031, &symbol));
	CHECK_STR(symbol.name, "A_outer");
	CHECK(!dso__find_symbol(dso, label + 5032, &symbol));
	dso__delete(dso);
	locator__exit(&locator);
}

static void test_modules(void)
{
	static const char *const names[] = { "m.ko", "m.ko.gz", "m.ko.xz", "m.ko.zst" };

	test__need("gzip xz zstd");
	write_source();
	test__run("gcc -c program.c -o m.ko && gzip -k m.ko && xz -k m.ko && zstd -q m.ko");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		CHECK_EQ(check_names(dso_elf__new_module, names[i],
				     "nm m.ko | awk '/ [tT] / { print $1, $3 }'"),
			 2);
}

static void test_mini_debuginfo(void)
{
	test__need("xz objcopy");
	write_source();
	test__run(
		"gcc -rdynamic program.c -o whole && objcopy --only-keep-debug whole mini && "
		"objcopy -S -K own mini && xz mini && objcopy -S --add-section .gnu_debugdata=mini.xz whole program");
	CHECK_EQ(check_names(dso_elf__new_vmlinux, "program",
			     "nm whole | awk '/ (own|main)$/ { print $1, $3 }'"),
		 2);
}

static void test_vdso(void)
{
	struct dso_id id = { .path = VDSO_NAME };
	struct locator locator;
	struct located file;

	if (!vdso__own_image().size)
		test__skip("the kernel has no vdso");
	locator__init(&locator, NULL);
	CHECK_EQ(locator__open_elf(&locator, &id, &file), DSO_OK);
	CHECK_EQ(file__replace("vdso", 0644, file.bytes, NULL), 0);
	located__close(&file);
	CHECK(check_names(dso_elf__new_vmlinux, VDSO_NAME,
			  "nm -D vdso | awk -F '[ @]' '/ T .*clock_gettime/ { print $1, $3 }'"));
	locator.foreign = true;
	CHECK_EQ(locator__open_elf(&locator, &id, &file), DSO_MISSING);
	locator__exit(&locator);
}

static void test_damaged_headers(void)
{
	struct buf program = { 0 };
	struct locator locator;
	size_t named = 0;
	u64 seed = 4;

	write_source();
	test__run("gcc -g " SAME_ANYWHERE " program.c -o program");
	locator__init(&locator, NULL);
	for (int round = 0; round < 400; round++) {
		struct source_line lines[4];
		struct symbol symbol;
		struct dso_cfi cfi;
		struct dso *dso;

		program.len = 0;
		CHECK_EQ(file__read("program", 1 << 24, &program), 0);
		/* Headers and tables are at both ends. */
		for (int i = 0; i < 30; i++) {
			size_t at = test__random(&seed, i % 8 ? 4000 : 1800);

			program.data[i % 8 ? program.len - 1 - at : at] =
				i % 3 ? test__random(&seed, 256) : 0xff;
		}
		program.len -= round % 10 ? 0 : test__random(&seed, program.len);
		CHECK_EQ(file__replace("damaged", 0644, buf__span(&program), NULL), 0);
		dso = dso_elf__new(&(struct dso_id){ .path = "damaged" }, &locator);
		for (u64 offset = 0x1000; offset < 0x1200; offset += 8) {
			named += dso__find_symbol(dso, offset, &symbol) && strlen(symbol.name);
			dso__find_lines(dso, offset, lines, ARRAY_SIZE(lines));
			dso__find_cfi(dso, offset, &cfi);
		}
		dso__delete(dso);
	}
	CHECK(named);
	locator__exit(&locator);
	buf__exit(&program);
}

static void test_demangling(void)
{
	static const char plain[] = "_Zebra", not_java[] = "Lisp;f(Q)V";
	struct arena arena = { 0 };

	CHECK_STR(demangle("_ZNSt6vectorIiSaIiEE9push_backERKi", false, &arena),
		  "std::vector<int, std::allocator<int> >::push_back");
	CHECK_STR(demangle("_ZN1a1fEi", true, &arena), "a::f(int)");
	CHECK_STR(demangle("_Znwm@plt", false, &arena), "operator new@plt");
	CHECK_STR(demangle("_ZN4core3fmt5write17h0123456789abcdefE", false, &arena),
		  "core::fmt::write");
	CHECK_STR(demangle("_RNvNtCs1234_7mycrate3foo3bar", false, &arena), "mycrate::foo::bar");
	CHECK(demangle(plain, false, &arena) == plain);
	CHECK_STR(demangle_java("LHot;inner(I)J", &arena), "Hot.inner(int)");
	CHECK_STR(demangle_java("Ljava/lang/A;f([[BLjava/lang/String;)V", &arena),
		  "java.lang.A.f(byte[][], java.lang.String)");
	CHECK(demangle_java(not_java, &arena) == not_java);
	arena__exit(&arena);
}

DEFINE_SUITE("ELF symbols", { "every linker, with PLT stubs", test_linkers },
	     { "other classes and byte orders", test_other_targets }, { "aliases", test_aliases },
	     { "symbols without a size, and nested ones", test_extents },
	     { "compressed modules", test_modules }, { "MiniDebugInfo", test_mini_debuginfo },
	     { "the vdso", test_vdso }, { "damaged headers", test_damaged_headers },
	     { "demangling", test_demangling });
