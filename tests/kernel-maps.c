// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "base/file.h"
#include "format/kallsyms.h"
#include "object/running-kernel.h"
#include "profile/session.h"
#include "tests/synth.h"

#define TEXT	   UINT64_C(0xffffffff81000000)
#define SLIDE	   UINT64_C(0x2a00000)
#define MODULES	   UINT64_C(0xffffffffc0000000)
#define TRAMPOLINE UINT64_C(0xfffffe0000006000)
#define NAMES	   "script -G -F sym,dso "

static void write_kallsyms(void)
{
	test__run(
		"printf '%%s\\n' 'ffffffff81000000 T _text' 'ffffffff81000100 T first' 'ffffffff81000200 t second' 'ffffffff81001000 T entry' 'ffffffff81002000 T _etext' "
		"'ffffffffc0000000 t probe\t[my_mod]' >kallsyms");
}

static void map_kernel(struct synth *synth, u64 time, u32 type, u64 start, u64 pgoff,
		       const char *build_id, const char *path)
{
	synth__mmap(synth, -1, time,
		    (struct synth_mapping){ type, PERF_RECORD_MISC_KERNEL, start,
					    path[1] == 'k' ? 0x2000 : 0x1000, pgoff, false,
					    build_id, path });
}

static void test_relocation(void)
{
	struct synth synth;

	write_kallsyms();
	for (int kind = 0; kind < 3; kind++) {
		synth__init(&synth, kind == 1);
		map_kernel(&synth, 0, kind ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP, TEXT + SLIDE,
			   TEXT + SLIDE, kind == 2 ? "a build-id, 20 bytes" : NULL,
			   "[kernel.kallsyms]_text");
		map_kernel(&synth, 0, PERF_RECORD_MMAP, TRAMPOLINE, TEXT + SLIDE + 0x1000, NULL,
			   "__entry_SYSCALL_64_trampoline");
		synth__sample(&synth, 7, 1, TEXT + SLIDE + 0x210);
		synth__sample(&synth, 7, 2, TRAMPOLINE + 8);
		synth__save(&synth, "perf.data");
		CHECK_PERF(NAMES "--kallsyms kallsyms",
			   "second ([kernel.kallsyms]) entry ([kernel.kallsyms])");
	}
	/* A zero was hidden, and is no address to move the symbols to. */
	synth__init(&synth, false);
	synth__mmap(&synth, -1, 0,
		    (struct synth_mapping){ .cpumode = PERF_RECORD_MISC_KERNEL,
					    .path = "[kernel.kallsyms]_text" });
	synth__sample(&synth, 7, 1, TEXT + 0x110);
	synth__save(&synth, "perf.data");
	CHECK_PERF(NAMES "--kallsyms kallsyms", "first ([kernel.kallsyms])");
}

static void test_hidden(void)
{
	struct synth synth;

	synth__init(&synth, false);
	for (int i = 1; i <= 3; i++)
		synth__sample(&synth, 7, i, TEXT + 0x110 * i);
	synth__save(&synth, "perf.data");
	CHECK_PERF("report -q -g none -F sample,sym", "3 [k] [hidden]");
}

static void test_vmlinux(void)
{
	struct synth synth;

	test__need("gcc");
	test__run(
		"echo '.text; .globl _text; _text: .fill 256; hot: .fill 64; .type hot, STT_FUNC; .size hot, 64' | gcc -x assembler - -nostdlib -static -Wl,-Ttext=0xffffffff81000000,-e,_text,--build-id -o vmlinux");
	for (int foreign = 0; foreign < 2; foreign++) {
		synth__init(&synth, false);
		map_kernel(&synth, 0, PERF_RECORD_MMAP2, TEXT + SLIDE, TEXT + SLIDE,
			   foreign ? "a build-id, 20 bytes" : NULL, "[kernel.kallsyms]_text");
		synth__sample(&synth, 7, 1, TEXT + SLIDE + 0x104);
		synth__save(&synth, "perf.data");
		CHECK_PERF("script -G -F sym,symoff -k vmlinux --ignore-vmlinux", "[unknown]");
		CHECK_PERF("script -G -F sym,symoff -k vmlinux", foreign ? "[unknown]" : "hot+0x4");
		CHECK_SAID(foreign, foreign ? "build-id" : "");
	}
}

static void add_sized_ksymbol(struct synth *synth, u64 time, u64 addr, u32 size, u16 flags,
			      const char name[16])
{
	synth__begin(synth, PERF_RECORD_KSYMBOL, 0);
	synth__u64(synth, addr);
	synth__u32(synth, size);
	synth__u16(synth, PERF_RECORD_KSYMBOL_TYPE_BPF);
	synth__u16(synth, flags);
	buf__add(&synth->data, name, 16);
	synth__end(synth, 7, time);
}

static void add_ksymbol(struct synth *synth, u64 time, u16 flags, const char name[16])
{
	add_sized_ksymbol(synth, time, MODULES + 0x8000, 64, flags, name);
}

/* What annotate takes for the length of the code that was at @addr at time 10. */
static u64 symbol_size_at(u64 addr)
{
	struct session session;
	struct symbol symbol;
	struct place place;
	struct error err;

	CHECK(!session__open(&session, "perf.data", &(struct session_options){ 0 }, &err));
	machine__locate(&session.machine, HOST_KERNEL_SPACE, addr,
			session__when(&session, 10, 0, 0), &place);
	CHECK(place.dso != NO_ID);
	CHECK(dso__find_symbol(session.machine.dsos.items[place.dso], place.offset, &symbol));
	session__close(&session);
	return symbol.end - symbol.start;
}

static void test_trampoline_among_programs(void)
{
	struct synth synth;

	synth__init(&synth, false);
	add_ksymbol(&synth, 1, 0, "bpf_prog_01_old");
	add_sized_ksymbol(&synth, 5, MODULES + 0x7f00, 4096, 0, "bpf_trampoline1");
	add_sized_ksymbol(&synth, 6, MODULES + 0x8100, 4096, 0, "bpf_trampoline2");
	add_sized_ksymbol(&synth, 15, MODULES + 0x7f00, 4096, PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER,
			  "bpf_trampoline1");
	for (u64 time = 10; time <= 20; time += 10) {
		for (u64 offset = 0x7f04; offset <= 0x8104; offset += 0x100)
			synth__sample(&synth, 7, time, MODULES + offset);
	}
	synth__save(&synth, "perf.data");
	CHECK_PERF(
		"script -G -F sym",
		"bpf_trampoline1 bpf_prog_01_old bpf_trampoline2 [unknown] bpf_prog_01_old bpf_trampoline2");
	CHECK_EQ(symbol_size_at(MODULES + 0x7f00), 0x100);
	CHECK_EQ(symbol_size_at(MODULES + 0x8100), 4096);
}

static void test_code_that_comes_and_goes(void)
{
	struct synth synth;

	write_kallsyms();
	synth__init(&synth, false);
	map_kernel(&synth, 0, PERF_RECORD_MMAP, TEXT, TEXT, NULL, "[kernel.kallsyms]_text");
	map_kernel(&synth, 0, PERF_RECORD_MMAP, MODULES, 0, NULL, "[gone]");
	map_kernel(&synth, 15, PERF_RECORD_MMAP2, MODULES, 0, NULL, "/lib/modules/1/my-mod.ko.zst");
	add_ksymbol(&synth, 5, 0, "bpf_prog_01_old");
	add_ksymbol(&synth, 15, PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER, "bpf_prog_01_old");
	add_ksymbol(&synth, 25, 0, "bpf_prog_02_new");
	for (u64 time = 10; time <= 30; time += 10) {
		synth__sample(&synth, 7, time, MODULES + 4);
		synth__sample(&synth, 7, time, MODULES + 0x8004);
	}
	synth__save(&synth, "perf.data");
	CHECK_PERF("script -G -F sym --kallsyms kallsyms",
		   "[unknown] bpf_prog_01_old probe [unknown] probe bpf_prog_02_new");
	CHECK_PERF("report -q --no-children -g none -F sample,dso -d '[gone],[my_mod]'",
		   "2 [my_mod] 1 [gone]");
}

static void test_guest(void)
{
	struct synth synth;

	write_kallsyms();
	test__run(
		"sed s/first/guest_first/ kallsyms >guest; echo 'my_mod 4096 0 - Live 0xffffffffc0000000' >modules");
	synth__init(&synth, false);
	map_kernel(&synth, 0, PERF_RECORD_MMAP, TEXT, TEXT, NULL, "[kernel.kallsyms]_text");
	synth__sample(&synth, 7, 1, TEXT + 0x100);
	synth__chain(&synth, 7, 2, PERF_RECORD_MISC_GUEST_KERNEL,
		     (u64[]){ PERF_CONTEXT_GUEST_KERNEL, TEXT + 0x100 }, 2);
	synth__chain(&synth, 7, 3, PERF_RECORD_MISC_GUEST_KERNEL,
		     (u64[]){ PERF_CONTEXT_GUEST_KERNEL, MODULES }, 2);
	synth__save(&synth, "perf.data");
	CHECK_PERF(
		NAMES "--kallsyms kallsyms --guestkallsyms guest --guestmodules modules",
		"first ([kernel.kallsyms]) guest_first ([guest.kernel.kallsyms]) probe ([my_mod])");
	CHECK_PERF("script -G -F sym --kallsyms kallsyms", "first [unknown] [unknown]");
}

/* Addresses that are right for the running kernel, in recordings that cannot show that they are. */
static void test_no_borrowed_names(void)
{
	struct kallsyms kallsyms = { 0 };
	struct kallsyms_symbol symbol;
	struct buf text = { 0 };
	struct build_id id;
	u64 start, addr;

	if (!running_kernel__kallsyms(&text))
		kallsyms__parse(&kallsyms, buf__span(&text));
	start = kallsyms__address(&kallsyms, "_text");
	addr = kallsyms__address(&kallsyms, "schedule");
	if (!start || !running_kernel__build_id(NULL, &id) ||
	    !kallsyms__find(&kallsyms, addr, &symbol))
		test__skip("the kernel hides its symbols or has no build-id");
	for (int kind = 0; kind < 4; kind++) {
		const char *ids[] = { (const char *)id.data, (const char *)id.data,
				      "a build-id, 20 bytes", NULL };
		u64 slide = kind ? 0 : SLIDE;
		struct synth synth;

		synth__init(&synth, false);
		synth__mmap(&synth, -1, 0,
			    (struct synth_mapping){ 0, PERF_RECORD_MISC_KERNEL, start + slide,
						    1 << 28, kind == 1 ? 0 : start + slide, false,
						    ids[kind], "[kernel.kallsyms]_text" });
		synth__sample(&synth, 7, 1, addr + slide);
		synth__feature(&synth, FEATURE_BOOT_ID, "\10\0\0\0another", 12);
		synth__save(&synth, "perf.data");
		/* Only the same build, at a known place, may have them. */
		CHECK_PERF("script -G -F sym", kind ? "[unknown]" : "schedule");
	}
	kallsyms__exit(&kallsyms);
	buf__exit(&text);
}

/* An interrupt leaves the address of the next instruction in the chain, and that may be the first.
 */
static void test_interrupted_at_entry(void)
{
	const u64 chain[] = { PERF_CONTEXT_KERNEL, TEXT + 8, TEXT + 0x110, TEXT + 0x200 };
	struct synth synth;

	test__run(
		"printf '%%s\\n' 'ffffffff81000000 T _text' 'ffffffff81000100 T __pfx_first' 'ffffffff81000110 T first' "
		"'ffffffff81000200 t __pfx_second' 'ffffffff81000210 t second' >kallsyms");
	synth__init(&synth, false);
	map_kernel(&synth, 0, PERF_RECORD_MMAP, TEXT, TEXT, NULL, "[kernel.kallsyms]_text");
	synth__chain(&synth, 7, 1, PERF_RECORD_MISC_KERNEL, chain, ARRAY_SIZE(chain));
	synth__save(&synth, "perf.data");
	CHECK_PERF("script -F ip,sym --kallsyms kallsyms",
		   "ffffffff81000008 _text ffffffff81000110 first ffffffff81000200 first");
}

DEFINE_SUITE("Kernel maps", { "relocation, from each kind of record", test_relocation },
	     { "a function interrupted at its entry", test_interrupted_at_entry },
	     { "vmlinux", test_vmlinux },
	     { "modules and BPF programs come and go", test_code_that_comes_and_goes },
	     { "a trampoline among programs", test_trampoline_among_programs },
	     { "a guest beside the host", test_guest },
	     { "no names from another kernel or boot", test_no_borrowed_names },
	     { "hidden addresses are one row", test_hidden });
