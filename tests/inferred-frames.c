// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <stdio.h>

#include "object/dso/dso-elf.h"
#include "object/locator.h"
#include "object/x86/x86-effect.h"
#include "object/x86/x86-sweep.h"
#include "tests/code-dso.h"
#include "tests/programs.h"
#include "unwind/return-address.h"
#include "unwind/x86-infer.h"

#define RBX 3
#define RBP 6
#define RSP 7

#define CALL "\xe8\x01\x01\x01\x01"

struct example {
	const char *code;
	size_t stop, size;
	bool is_return, has_symbol;
};

/* Execution is between @before and @after. */
#define EXAMPLE(before, after, ...)                          \
	((struct example){ .code = before after,             \
			   .stop = sizeof(before) - 1,       \
			   .size = sizeof(before after) - 1, \
			   __VA_ARGS__ })

static struct cfi_row infer(struct example example)
{
	struct span code = { (const u8 *)example.code, example.size };
	const struct x86_stop stop = { .dso = dso__new_code(&code),
				       .offset = example.stop,
				       .is_return = example.is_return,
				       .end = example.has_symbol ? example.size : 0 };
	struct cfi_row row = { 0 };

	row.is_inferred = x86_stop__infer_row(&stop, &row);
	dso__delete(stop.dso);
	return row;
}

static bool rule__is(struct rule rule, enum rule_kind kind, u8 base, s32 offset)
{
	return rule.kind == kind && rule.base == base && rule.offset == offset;
}

static void test_on_to_a_return(void)
{
	/* In a loop of a leaf: dec %rcx; jne back; ret */
	struct cfi_row row = infer(EXAMPLE("\x48\xff\xc9", "\x75\xfb\xc3"));

	CHECK(rule__is(row.cfa, RULE_VALUE, RSP, 8) && row.fp.kind == RULE_SAME);

	/* As OpenBLAS ends: mov %rbx,%rsp; mov (%rsp),%rbx; mov 8(%rsp),%rbp; add $96,%rsp; ret */
	row = infer(EXAMPLE("", "\x48\x89\xdc\x48\x8b\x1c\x24\x48\x8b\x6c\x24\x08"
				"\x48\x83\xc4\x60\xc3"));
	CHECK(rule__is(row.cfa, RULE_VALUE, RBX, 104));
	CHECK(rule__is(row.fp, RULE_MEMORY, BASE_CFA, -96));

	/* As OpenSSL does: mov 40(%rsp),%rsi; mov -16(%rsi),%rbp; lea (%rsi),%rsp; ret */
	row = infer(EXAMPLE("", "\x48\x8b\x74\x24\x28\x48\x8b\x6e\xf0\x48\x8d\x26\xc3"));
	CHECK(rule__is(row.cfa, RULE_MEMORY, RSP, 40) && row.cfa.addend == 8);
	CHECK(rule__is(row.fp, RULE_MEMORY, BASE_CFA, -24));

	/* Before a prologue: push %rbp; mov %rsp,%rbp; and $-64,%rsp; leave; ret */
	row = infer(EXAMPLE("", "\x55\x48\x89\xe5\x48\x83\xe4\xc0\xc9\xc3"));
	CHECK(rule__is(row.cfa, RULE_VALUE, RSP, 8) && row.fp.kind == RULE_SAME);

	/* mov %al,%ah is not about rsp; pop %rbx; and a call in place of a return: jmp *%rax */
	row = infer(EXAMPLE("\x53", "\x88\xc4\x5b\xff\xe0"));
	CHECK(rule__is(row.cfa, RULE_VALUE, RSP, 16));

	/* A switch leads nowhere that is known. */
	CHECK(!infer(EXAMPLE("\x53", "\xff\xe0\x5b\xc3")).is_inferred);
}

static void test_from_the_prologue(void)
{
	/* push %rbp; push %rbx; sub $24,%rsp; a call that never returns; and another function */
#define NO_RETURN "\x55\x53\x48\x83\xec\x18" CALL
	struct cfi_row row = infer(EXAMPLE(NO_RETURN, "", .is_return = true, .has_symbol = true));

	CHECK(rule__is(row.cfa, RULE_VALUE, RSP, 48));
	CHECK(rule__is(row.fp, RULE_MEMORY, BASE_CFA, -16));
	CHECK(!infer(EXAMPLE(NO_RETURN, "\x31\xc0\xc3", .is_return = true)).is_inferred);

	/* A case of a threaded interpreter: push %rbx; jmp *%rax; and then jmp *(%rbx) */
	row = infer(EXAMPLE("\x53\xff\xe0", "\xff\x23", .has_symbol = true));
	CHECK(rule__is(row.cfa, RULE_VALUE, RSP, 16));

	/* A loop without end after: sub $96,%rsp; mov %rsp,%rbx; and $-4096,%rsp */
	row = infer(EXAMPLE("\x48\x83\xec\x60\x48\x89\xe3\x48\x81\xe4\x00\xf0\xff\xff", "\xeb\xfe",
			    .has_symbol = true));
	CHECK(rule__is(row.cfa, RULE_VALUE, RBX, 104));
}

static bool ends_in_call(const char *bytes)
{
	struct span code = { (const u8 *)bytes, strlen(bytes) };
	const struct unwind_place place = { .dso = dso__new_code(&code), .offset = code.size - 1 };
	bool found = unwind_place__may_end_call(&place, unwind_arch__find(EM_X86_64, false));

	dso__delete(place.dso);
	return found;
}

static void test_return_addresses(void)
{
#define NOPS "\x90\x90\x90\x90\x90\x90\x90"
	CHECK(ends_in_call(NOPS CALL));
	CHECK(ends_in_call(NOPS "\x41\xff\xd4"));		  /* call *%r12 */
	CHECK(ends_in_call(NOPS "\xff\x94\xc3\x01\x01\x01\x01")); /* call *disp(%rbx,%rax,8) */
	CHECK(!ends_in_call(NOPS CALL "\x90"));
	CHECK(!ends_in_call(NOPS "\xff\xe0\xc3"));
}

struct score {
	size_t asked, right, wrong;
};

static void score__add(struct score *score, const struct x86_stop *stop,
		       const struct cfi_row *truth)
{
	struct cfi_row row = { 0 };
	bool found = x86_stop__infer_row(stop, &row);

	/* Rules that start from different registers cannot be compared without running the code. */
	if (found && (row.cfa.base != truth->cfa.base || row.cfa.kind != truth->cfa.kind))
		return;
	score->asked++;
	score->right += found && row.cfa.offset == truth->cfa.offset;
	score->wrong += found && row.cfa.offset != truth->cfa.offset;
}

static void score__check(const struct score *score, const char *title)
{
	printf("%s: of %zu places, %.2f%% right and %.2f%% wrong\n", title, score->asked,
	       100.0 * (double)score->right / (double)score->asked,
	       100.0 * (double)score->wrong / (double)score->asked);
	CHECK(score->asked > 1000);
	CHECK(score->right * 100 >= score->asked * 95 && score->wrong * 100 <= score->asked);
}

/* Scores some of the places in a function: [0] without knowing its bounds, and [1] with. */
static void score_function(struct dso *dso, u64 start, const struct fde *fde, u64 *seed,
			   struct score scores[2])
{
	const struct unwind_arch *arch = unwind_arch__find(EM_X86_64, false);
	struct x86_effect effect = { .action = X86_NOTHING };
	bool is_reached = true;

	for (u64 offset = start; offset < start + fde->size; offset += effect.length) {
		struct x86_stop stop = { dso, offset, .is_return = effect.action == X86_CALL };
		u8 code[X86_MAX_LENGTH];
		struct cfi_row truth;
		struct dso_cfi cfi;

		is_reached = effect.action <= X86_BRANCH && (is_reached || effect.action);
		if (dso__read(dso, offset, code, sizeof(code)) != sizeof(code) ||
		    !x86_effect__read(&effect, (struct span){ code, sizeof(code) }))
			return;
		if (!is_reached || test__random(seed, 32))
			continue;
		CHECK(dso__find_cfi(dso, offset - stop.is_return, &cfi));
		cfi_row__from_fde(&truth, arch, &cfi, fde);
		if (truth.kind != ROW_RULES || truth.ra.kind != RULE_MEMORY || truth.is_signal)
			continue;
		score__add(&scores[0], &stop, &truth);
		stop.start = start;
		stop.end = start + fde->size;
		score__add(&scores[1], &stop, &truth);
	}
}

static char *find_libc(void)
{
	return test__output("echo -n $(readlink -f $(gcc -print-file-name=libc.so.6))");
}

static void test_beside_the_cfi_of_libc(void)
{
	__autofree char *path = find_libc();
	struct fde_finder finder = { 0 };
	struct score scores[2] = { 0 };
	struct locator locator;
	struct dso_cfi cfi;
	struct dso *dso;
	struct fde fde;
	u64 seed = 3;

	locator__init(&locator, NULL);
	dso = dso_elf__new(&(struct dso_id){ .path = path, .named_by_user = true }, &locator);
	if (dso__machine(dso) != EM_X86_64)
		test__skip("the host is not x86-64");
	for (u64 offset = 0; offset < 4 << 20; offset++) {
		if (!dso__find_cfi(dso, offset, &cfi) || !fde_finder__find(&finder, &cfi, &fde) ||
		    fde.start != cfi.pc)
			continue;
		score_function(dso, offset, &fde, &seed, scores);
		offset += fde.size - 1;
	}
	score__check(&scores[0], "without symbols");
	score__check(&scores[1], "with symbols");
	fde_finder__exit(&finder);
	dso__delete(dso);
	locator__exit(&locator);
}

/* The share of the bytes of libc's functions that the sweep puts in a function of the same start.
 */
static void test_bounds_beside_those_of_libc(void)
{
	__autofree char *path = find_libc();
	__autofree char *list = test__output(
		"readelf -wf %s | sed -n 's/.* FDE .* pc=\\(.*\\)[.][.]/\\1 /p'", path);
	struct x86_sweep sweep = { 0 };
	struct buf bytes = { 0 };
	size_t all = 0, right = 0;
	struct elf_file elf;

	CHECK_EQ(file__read(path, 1 << 26, &bytes), 0);
	CHECK_EQ(elf_file__init(&elf, buf__span(&bytes)), 0);
	if (elf.machine != EM_X86_64)
		test__skip("the host is not x86-64");
	elf_file__section(&elf, ".eh_frame")->name = ".hidden";
	for (char *next = list; next[0] && next[1];) {
		u64 start = strtoull(next, &next, 16), end = strtoull(next, &next, 16);
		struct range found;

		for (u64 addr = start; addr < end; addr += 16, all++)
			right +=
				x86_sweep__find(&sweep, &elf, addr, &found) && found.start == start;
	}
	printf("%zu of %zu\n", right, all);
	CHECK(all > 10000 && right * 100 >= all * 90);
	x86_sweep__exit(&sweep);
	elf_file__exit(&elf);
	buf__exit(&bytes);
}

DEFINE_SUITE("Frames that are worked out from code", { "on to a return", test_on_to_a_return },
	     { "from the prologue", test_from_the_prologue },
	     { "return addresses", test_return_addresses },
	     { "beside the CFI of libc", test_beside_the_cfi_of_libc },
	     { "bounds beside those of libc", test_bounds_beside_those_of_libc });
