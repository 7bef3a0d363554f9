// SPDX-License-Identifier: GPL-2.0-only
/* The truth about a stub is the call that leads to it, since objdump misnames some. */
#include <stdio.h>

#include "base/str.h"
#include "object/dso/dso-elf.h"
#include "object/locator.h"
#include "tests/programs.h"

/* "taken" has a slot in the GOT too, and "chosen" is an IFUNC of the file's own. */
static const char source[] =
	"void one(void), two(void), taken(void), chosen(void); void *volatile kept;\n"
	"__asm__(\".text; .globl chosen; .type chosen, %gnu_indirect_function\\n\"\n"
	"	\"chosen: nop; ret; .size chosen, 2\");\n"
	"#define CALL(f) void call_##f(void) { f(); }\n"
	"#ifndef STATIC\n"
	"CALL(one) CALL(two) CALL(taken) void take(void) { kept = taken; }\n"
	"#endif\n"
	"CALL(chosen) int main(void) { }\n";

/* Every stub is at least this long. */
#define STUB_BYTES 6

/* Links with @linker and @flags, and checks the stub that each function calls. */
static void check_link(const char *target, const char *linker, const char *flags, size_t nr_calls,
		       bool without_sections)
{
	__autofree char *calls = NULL;
	struct locator locator;
	struct dso *dso;
	size_t nr = 0;

	printf("%s %s\n", linker, flags);
	test__run("%s %s -o program", linker, flags);
	calls = test__output(
		"%s-linux-gnu-objdump -d --no-show-raw-insn program | awk '/^[0-9a-f]+ </ { f = $2 } "
		"f ~ /^<call_[a-z]+>/ && $2 ~ /^(call|bl)$/ && $4 !~ /pc_thunk|^<call_/ "
		"{ gsub(/<call_|>:/, \"\", f); print $3, f }'",
		target);
	if (without_sections)
		test__run("llvm-objcopy --strip-sections program");
	locator__init(&locator, NULL);
	dso = dso_elf__new_vmlinux(&(struct dso_id){ .path = "program" }, &locator);
	for (char *rest = calls, *line; (line = strsep(&rest, "\n")) && *line; nr++) {
		u64 address = strtoull(line, &line, 16);
		__autofree char *name = xasprintf("%s@plt", line + 1);
		struct symbol symbol, last;

		CHECK(dso__find_symbol(dso, address, &symbol));
		CHECK_STR(symbol.name, name);
		CHECK_EQ(symbol.start, address);
		CHECK(symbol.end >= address + STUB_BYTES);
		CHECK(dso__find_symbol(dso, symbol.end - 1, &last));
		CHECK_EQ(last.start, address);
	}
	CHECK_EQ(nr, nr_calls);
	dso__delete(dso);
	locator__exit(&locator);
}

static void compile(const char *target)
{
	test__need("clang ld.lld mold");
	test__run(
		"cat >program.c <<'END'\n%sEND\n"
		"cc='clang --target=%s-linux-gnu -w -c'\n"
		"$cc -fPIC program.c -o pic.o && $cc -fno-pie program.c -o fixed.o &&"
		"$cc -fno-pie -DSTATIC program.c -o static.o &&"
		"printf '.globl %%s; .type %%s, %%%%function; %%s: ret\\n' one one one two two two "
		"taken taken taken | $cc -x assembler - -o needed.o && ld.lld -shared needed.o -o needed.so",
		source, target);
}

/* Tries each of the @linkers on a library, a program at a fixed address, and a static one. */
static void check_linkers(const char *target, const char *const *linkers)
{
	for (; *linkers; linkers++) {
		check_link(target, *linkers, "-shared pic.o", 4, false);
		check_link(target, *linkers, "-e main fixed.o needed.so", 4, false);
		check_link(target, *linkers, "-e main -static static.o", 1, false);
	}
}

#define X86_LINKERS(m)                                                                 \
	STR_LIST("x86_64-linux-gnu-ld.bfd " m, "x86_64-linux-gnu-ld.bfd -z ibtplt " m, \
		 "x86_64-linux-gnu-ld.gold " m, "mold " m, "mold -z now " m, "ld.lld", \
		 "ld.lld -z force-ibt", "ld.lld -z retpolineplt", "ld.lld -z retpolineplt -z now")

static void test_x86_64(void)
{
	test__need("x86_64-linux-gnu-ld.gold x86_64-linux-gnu-objdump");
	compile("x86_64");
	check_linkers("x86_64", X86_LINKERS("-m elf_x86_64"));
}

static void test_without_sections(void)
{
	const char *const *linker = STR_LIST(
		"x86_64-linux-gnu-ld.bfd", "x86_64-linux-gnu-ld.bfd -z ibtplt",
		"x86_64-linux-gnu-ld.gold", "mold -m elf_x86_64", "ld.lld", "ld.lld -z force-ibt");

	test__need("x86_64-linux-gnu-ld.gold x86_64-linux-gnu-objdump llvm-objcopy");
	compile("x86_64");
	for (; *linker; linker++)
		check_link("x86_64", *linker, "-shared pic.o", 4, true);
}

static void test_i386(void)
{
	test__need("x86_64-linux-gnu-ld.gold x86_64-linux-gnu-objdump");
	compile("i386");
	check_linkers("x86_64", X86_LINKERS("-m elf_i386"));
}

static void test_arm64(void)
{
	test__need("aarch64-linux-gnu-ld aarch64-linux-gnu-objdump");
	compile("aarch64");
	check_linkers("aarch64",
		      STR_LIST("aarch64-linux-gnu-ld", "aarch64-linux-gnu-ld -z force-bti",
			       "aarch64-linux-gnu-ld -z force-bti -z pac-plt", "ld.lld",
			       "ld.lld -z force-bti -z pac-plt", "mold -m aarch64linux"));
}

DEFINE_SUITE("PLT stubs of every linker", { "x86-64", test_x86_64 }, { "i386", test_i386 },
	     { "arm64", test_arm64 }, { "no section headers", test_without_sections });
