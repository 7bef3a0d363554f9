// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/unwind.h"

#include <elf.h>
#include <endian.h>
#include <stdio.h>

#include "base/cursor.h"
#include "object/dso/dso-elf.h"
#include "object/locator.h"
#include "tests/programs.h"
#include "unwind/link-register.h"

#define NR_SAMPLED_REGS 33
#define MAX_FRAMES	64
#define RECURSION	9 /* frames of descend() */
/* The share of whole stacks when leaf() has no CFI to say where odd_frame()'s register is. */
#define WITHOUT_ODD_FRAME 50

struct mapping {
	u64 start, size, offset;
	struct dso *dso;
};

/* What workloads/selfsample.c wrote. */
struct capture {
	struct locator locator;
	struct buf bytes;
	VEC(struct mapping) maps;
	VEC(struct unwind_input) samples;
	struct u64map ids;
};

struct stack {
	struct unwind_frame frames[MAX_FRAMES];
	size_t nr;
	enum unwind_end end;
};

static void resolve(void *ctx, u64 addr, bool is_return, struct unwind_place *place)
{
	struct capture *capture = ctx;
	u32 *id = u64map__slot(&capture->ids, addr - is_return);

	if (*id == NO_ID)
		*id = capture->ids.nr;
	*place = (struct unwind_place){ .id = *id };
	addr -= is_return;
	vec__for_each(map, &capture->maps) {
		if (addr - map->start < map->size)
			*place = (struct unwind_place){ map->dso, addr - map->start + map->offset,
							*id };
	}
}

static void capture__load(struct capture *capture, u16 machine)
{
	FILE *maps = fopen("maps", "r");
	struct mapping map;
	struct cursor cur;
	char path[256];

	*capture = (struct capture){ 0 };
	locator__init(&capture->locator, NULL);
	CHECK(maps);
	while (fscanf(maps, "%" SCNx64 "%" SCNx64 "%" SCNx64 "%255s", &map.start, &map.size,
		      &map.offset, path) == 4) {
		map.dso = dso_elf__new(&(struct dso_id){ .path = path }, &capture->locator);
		vec__push(&capture->maps, map);
	}
	fclose(maps);
	CHECK_EQ(file__read("samples", 1 << 28, &capture->bytes), 0);
	cur = cursor__make(capture->bytes.data, capture->bytes.len, false);
	while (cursor__left(&cur)) {
		struct unwind_input *input = vec__add(&capture->samples);

		*input = (struct unwind_input){ .machine = machine,
						.regs_mask = BIT(NR_SAMPLED_REGS) - 1,
						.resolve = resolve,
						.ctx = capture };
		input->regs = cursor__take_array(&cur, NR_SAMPLED_REGS, 8);
		input->stack.size = cursor__u64(&cur);
		input->stack.data = cursor__take(&cur, input->stack.size);
	}
	CHECK(!cur.overrun && capture->samples.nr >= 600);
}

static void capture__native(struct capture *capture, const char *compiler)
{
#ifndef __x86_64__
	test__skip("the host is not x86-64");
#endif
	test__run("%s -O2 \"$WORKLOADS/selfsample.c\" -o program && ./program", compiler);
	capture__load(capture, EM_X86_64);
}

static void capture__aarch64(struct capture *capture, const char *flags)
{
	test__need("aarch64-linux-gnu-gcc qemu-aarch64");
	test__run("aarch64-linux-gnu-gcc -O2 -static %s \"$WORKLOADS/selfsample.c\" -o program && "
		  "qemu-aarch64 -cpu max,pauth-impdef=on,sve=off ./program",
		  flags);
	capture__load(capture, EM_AARCH64);
}

static void capture__exit(struct capture *capture)
{
	vec__for_each(map, &capture->maps)
		dso__delete(map->dso);
	vec__exit(&capture->maps);
	vec__exit(&capture->samples);
	u64map__exit(&capture->ids);
	buf__exit(&capture->bytes);
	locator__exit(&capture->locator);
}

static void unwind(struct unwinder *unwinder, const struct unwind_input *input, struct stack *stack)
{
	stack->nr = unwinder__unwind(unwinder, input, stack->frames, MAX_FRAMES, &stack->end);
}

static const char *frame_name(struct capture *capture, const struct unwind_frame *frame)
{
	struct unwind_place place;
	struct symbol symbol;

	resolve(capture, frame->addr, frame->is_return, &place);
	return place.dso && dso__find_symbol(place.dso, place.offset, &symbol) ? symbol.name : "?";
}

static size_t count_frames(struct capture *capture, const struct stack *stack, const char *name)
{
	size_t nr = 0;

	for (size_t i = 0; i < stack->nr; i++)
		nr += !strcmp(frame_name(capture, &stack->frames[i]), name);
	return nr;
}

static bool starts_with(const struct stack *stack, const struct stack *start)
{
	for (size_t i = 0; i < start->nr; i++) {
		if (i == stack->nr || stack->frames[i].addr != start->frames[i].addr)
			return false;
	}
	return true;
}

static void print_stack(struct capture *capture, const char *title, const struct stack *stack)
{
	printf("%s (end %d):", title, stack->end);
	for (size_t i = 0; i < stack->nr; i++)
		printf(" %s@%" PRIx64, frame_name(capture, &stack->frames[i]),
		       stack->frames[i].addr);
	putchar('\n');
}

/* All three methods agree on every sample, and at least @percent of the stacks are whole. */
static void check_and_free(struct capture *capture, size_t percent)
{
	struct unwinder *unwinders[] = { unwinder__new(UNWIND_ROWS),
					 unwinder__new(UNWIND_LIBUNWIND),
					 unwinder__new(UNWIND_LIBDW) };
	size_t whole = 0, signalled = 0, odd = 0;
	struct stack ours, theirs;

	vec__for_each(input, &capture->samples) {
		unwind(unwinders[0], input, &ours);
		for (size_t i = 1; i < ARRAY_SIZE(unwinders); i++) {
			unwind(unwinders[i], input, &theirs);
			if (ours.nr == theirs.nr && ours.end == theirs.end &&
			    starts_with(&ours, &theirs))
				continue;
			print_stack(capture, "rows", &ours);
			print_stack(capture, i == 1 ? "libunwind" : "libdw", &theirs);
			CHECK(!"the stacks are equal");
		}
		if (ours.end != UNWIND_COMPLETE || !count_frames(capture, &ours, "main") ||
		    (count_frames(capture, &ours, "leaf") &&
		     count_frames(capture, &ours, "descend") != RECURSION)) {
			print_stack(capture, "not whole", &ours);
			continue;
		}
		whole++;
		signalled += count_frames(capture, &ours, "in_handler");
		odd += count_frames(capture, &ours, "odd_frame");
	}
	CHECK(whole * 100 >= capture->samples.nr * percent);
	CHECK(signalled);
	CHECK(percent == WITHOUT_ODD_FRAME || (odd && unwinder__nr_redone(unwinders[0])));
	CHECK(unwinder__nr_redone(unwinders[0]) < capture->samples.nr / 2);
	for (size_t i = 0; i < ARRAY_SIZE(unwinders); i++)
		unwinder__delete(unwinders[i]);
	capture__exit(capture);
}

static void check_native(const char *compiler, size_t percent)
{
	struct capture capture;

	capture__native(&capture, compiler);
	check_and_free(&capture, percent);
}

static void test_eh_frame(void)
{
	check_native("gcc", 99);
	check_native("gcc -static -Wl,--no-eh-frame-hdr", 97);
}

static void test_other_linkers(void)
{
	test__need("clang ld.lld mold");
	check_native("clang -fuse-ld=lld", 99);
	check_native("gcc -fuse-ld=mold", 99);
}

static void test_debug_frame(void)
{
	check_native("gcc -g -gz -fno-asynchronous-unwind-tables", 99);
}

static void test_frame_pointers(void)
{
	check_native(
		"gcc -fno-asynchronous-unwind-tables -fno-omit-frame-pointer -finstrument-functions",
		WITHOUT_ODD_FRAME);
}

static void test_aarch64(void)
{
	struct capture capture;

	capture__aarch64(&capture, "-fomit-frame-pointer");
	check_and_free(&capture, 99);
	capture__aarch64(&capture, "-mbranch-protection=pac-ret+leaf");
	check_and_free(&capture, 99);
}

/* The return address in the first frame record, less its signature. */
static u64 first_frame_record(const struct unwind_input *input)
{
	u64 sp = load_u64(input->regs + 31 * 8, false), fp = load_u64(input->regs + 29 * 8, false);

	if (fp - sp >= input->stack.size - 16)
		return 0;
	return load_u64(input->stack.data + (fp - sp) + 8, false) % BIT(48);
}

/* No caller is ever wrong, and nearly all of those that the chain skips are found. */
static void check_leaf_callers(struct capture *capture, const u64_vec *callers)
{
	struct unwinder *unwinder = unwinder__new(UNWIND_ROWS);
	size_t skipped = 0, restored = 0;

	for (size_t i = 0; i < callers->nr; i++) {
		const struct unwind_input *input = &capture->samples.items[i];
		u64 caller, pc = load_u64(input->regs + 32 * 8, false);
		bool found = unwinder__find_leaf_caller(unwinder, input, pc, &caller);

		if (!callers->items[i])
			continue;
		if (found)
			CHECK_EQ(caller, callers->items[i]);
		if (first_frame_record(input) != callers->items[i]) {
			skipped++;
			restored += found;
		}
	}
	printf("%zu of %zu skipped callers were restored\n", restored, skipped);
	CHECK(skipped > capture->samples.nr / 10 && restored * 100 >= skipped * 90);
	unwinder__delete(unwinder);
}

static void test_link_register(void)
{
	static const char *const flags[] = { "", "-mbranch-protection=pac-ret+leaf" };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		struct unwinder *unwinder = unwinder__new(UNWIND_ROWS);
		struct capture capture;
		u64_vec callers = { 0 };
		struct stack stack;

		capture__aarch64(&capture, flags[i]);
		vec__for_each(input, &capture.samples) {
			unwind(unwinder, input, &stack);
			vec__push(&callers, stack.end == UNWIND_COMPLETE && stack.nr > 1 ?
						    stack.frames[1].addr :
						    0);
		}
		unwinder__delete(unwinder);
		check_leaf_callers(&capture, &callers);
		capture__exit(&capture);

		/* As JIT code is. */
		test__run("aarch64-linux-gnu-objcopy --rename-section .eh_frame=.hidden program");
		capture__load(&capture, EM_AARCH64);
		check_leaf_callers(&capture, &callers);
		capture__exit(&capture);
		vec__exit(&callers);
	}
}

/* An instruction, and whether the caller is known to be in the link register there. */
struct stop {
	u32 word;
	bool has_caller;
};

/* A stub as V8 makes them. */
static const struct stop slow_path[] = {
	{ 0x370000a0, true },  /* tbnz w0, #0, slow */
	{ 0x34000181, true },  /* cbz w1, zero */
	{ 0x1b017c00, true },  /* mul w0, w0, w1 */
	{ 0x540001a6, true },  /* b.vs overflow */
	{ 0xd65f03c0, true },  /* ret */
	{ 0xa9bf7bfd, true },  /* slow: stp x29, x30, [sp, #-16]! */
	{ 0x910003fd, true },  /* mov x29, sp */
	{ 0x94001000, false }, /* bl elsewhere */
	{ 0x14000002, false }, /* b leave */
	{ 0xd4200000, false }, /* brk, which nothing reaches */
	{ 0xa8c17bfd, false }, /* leave: ldp x29, x30, [sp], #16 */
	{ 0x14000004, true },  /* b done */
	{ 0xd4200000, false }, /* brk */
	{ 0xd2800000, true },  /* zero: mov x0, #0 */
	{ 0xd503201f, true },  /* nop */
	{ 0xd65f03c0, true },  /* done: ret */
	{ 0xaa1e03f3, true },  /* overflow: mov x19, x30 */
	{ 0xb4000042, true },  /* cbz x2, joined */
	{ 0x94001000, true },  /* bl elsewhere */
	{ 0xd61f0260, false }, /* joined: br x19 */
};

static const struct stop nested_records[] = {
	{ 0xa9bf7bfd, true },  /* stp x29, x30, [sp, #-16]! */
	{ 0x910003fd, true },  /* mov x29, sp */
	{ 0x94001000, false }, /* bl elsewhere */
	{ 0xa9bf7bfd, false }, /* stp x29, x30, [sp, #-16]! */
	{ 0x94001000, false }, /* bl elsewhere */
	{ 0xa8c17bfd, false }, /* ldp x29, x30, [sp], #16 */
	{ 0x14000002, false }, /* b loop */
	{ 0xd4200000, false }, /* brk */
	{ 0xd1000400, false }, /* loop: sub x0, x0, #1 */
	{ 0xb5ffffe0, false }, /* cbnz x0, loop */
	{ 0xa8c17bfd, false }, /* ldp x29, x30, [sp], #16 */
	{ 0xd65f03c0, false }, /* ret */
};

/* It runs in the frame of what jumps to it. Its first instructions look like any function's. */
static const struct stop fragment[] = {
	{ 0x14000002, true },  /* b loop */
	{ 0xd4200000, false }, /* brk */
	{ 0xd1000400, false }, /* loop: sub x0, x0, #1 */
	{ 0xb5ffffe0, false }, /* cbnz x0, loop */
	{ 0x94001000, false }, /* bl elsewhere */
	{ 0x17fff000, false }, /* b elsewhere */
};

static struct buf stub;

static bool stub__find_symbol(struct dso *dso __maybe_unused, u64 offset, struct symbol *symbol)
{
	*symbol = (struct symbol){ .end = stub.len, .name = "stub" };
	return offset < symbol->end;
}

static ssize_t stub__read(struct dso *dso __maybe_unused, u64 offset, void *data, size_t size)
{
	if (offset >= stub.len)
		return 0;
	size = min(size, stub.len - offset);
	memcpy(data, stub.data + offset, size);
	return size;
}

static void check_stub(const struct stop *stops, size_t nr)
{
	static const struct dso_ops ops = { .find_symbol = stub__find_symbol, .read = stub__read };
	struct dso *dso = dso__new(&(struct dso_id){ .path = "stub" }, &ops, NULL);
	const struct cfi_row row = { .kind = ROW_NO_CFI };

	for (size_t i = 0; i < nr; i++)
		buf__add(&stub, &(u32){ htole32(stops[i].word) }, sizeof(u32));
	for (size_t i = 0; i < nr; i++) {
		const struct unwind_place place = { .dso = dso, .offset = i * sizeof(u32) };

		printf("instruction %zu of %zu\n", i, nr);
		CHECK_EQ(link_register__has_caller(&row, &place), stops[i].has_caller);
	}
	buf__exit(&stub);
	dso__delete(dso);
}

static void test_paths_through_a_stub(void)
{
	check_stub(slow_path, ARRAY_SIZE(slow_path));
	check_stub(nested_records, ARRAY_SIZE(nested_records));
	check_stub(fragment, ARRAY_SIZE(fragment));
}

/* What the kernel would make of the whole stack. */
static size_t walk_frame_pointers(const struct unwind_input *input, u64 chain[MAX_FRAMES])
{
	u64 sp = load_u64(input->regs + 7 * 8, false), fp = load_u64(input->regs + 6 * 8, false);
	size_t nr = 0;

	chain[nr++] = load_u64(input->regs + 8 * 8, false);
	for (; nr < MAX_FRAMES && fp - sp < input->stack.size - 16;
	     fp = load_u64(input->stack.data + (fp - sp), false))
		chain[nr++] = load_u64(input->stack.data + (fp - sp) + 8, false);
	return nr;
}

static void test_short_dumps(void)
{
	struct unwinder *unwinder = unwinder__new(UNWIND_ROWS);
	size_t continued = 0, tried = 0;
	struct stack whole, part;
	struct capture capture;
	u64 chain[MAX_FRAMES], seed = 1;

	capture__native(&capture, "gcc -fno-omit-frame-pointer");
	vec__for_each(input, &capture.samples) {
		unwind(unwinder, input, &whole);
		if (whole.end != UNWIND_COMPLETE ||
		    count_frames(&capture, &whole, "descend") != RECURSION)
			continue;
		CHECK_EQ(unwinder__unwind(unwinder, input, part.frames, 3, &part.end), 3);
		CHECK_EQ(part.end, UNWIND_TOO_DEEP);

		input->fp_chain_nr = walk_frame_pointers(input, chain);
		input->stack.size = test__random(&seed, 1000);
		unwind(unwinder, input, &part);
		CHECK_EQ(part.end, UNWIND_DUMP_TOO_SMALL);
		CHECK(part.nr && starts_with(&whole, &part));

		if (!count_frames(&capture, &whole, "realigned") ||
		    !count_frames(&capture, &part, "descend"))
			continue;
		input->fp_chain = (const u8 *)chain;
		unwind(unwinder, input, &part);
		CHECK(starts_with(&whole, &part));
		tried++;
		continued += part.end == UNWIND_COMPLETE && count_frames(&capture, &part, "main");
	}
	CHECK(tried);
	CHECK_EQ(continued, tried);
	unwinder__delete(unwinder);
	capture__exit(&capture);
}

static void test_missing_file(void)
{
	struct unwinder *unwinder = unwinder__new(UNWIND_ROWS);
	struct capture capture;
	struct stack stack;

	capture__native(&capture, "gcc");
	CHECK_EQ(remove("program"), 0);
	vec__for_each(input, &capture.samples) {
		unwind(unwinder, input, &stack);
		CHECK_EQ(stack.end, UNWIND_FILE_MISSING);
	}
	unwinder__delete(unwinder);
	capture__exit(&capture);
}

static void test_damage(void)
{
	struct capture capture;
	struct buf program = { 0 };
	struct stack stack;
	u64 seed = 2;

	capture__native(&capture, "gcc");
	capture__exit(&capture);
	CHECK_EQ(file__read("program", 1 << 24, &program), 0);
	for (int round = 0; round < 24; round++) {
		struct unwinder *unwinder = unwinder__new(round % 3);

		/* The tables are in the third page. */
		for (int i = 0; i < 12; i++)
			program.data[0x2000 + test__random(&seed, 1024)] = test__random(&seed, 256);
		CHECK_EQ(file__replace("program", 0644, buf__span(&program), NULL), 0);
		capture__load(&capture, EM_X86_64);
		for (size_t i = 0; i < 100; i++) {
			const struct unwind_input *input = &capture.samples.items[i];

			((u8 *)input->stack.data)[test__random(&seed, input->stack.size)] ^= 0x10;
			unwind(unwinder, input, &stack);
			CHECK_EQ(stack.frames[0].addr, load_u64(input->regs + 8 * 8, false));
		}
		unwinder__delete(unwinder);
		capture__exit(&capture);
	}
	buf__exit(&program);
}

DEFINE_SUITE("Unwinding", { ".eh_frame, with and without its header", test_eh_frame },
	     { "lld and mold", test_other_linkers }, { ".debug_frame", test_debug_frame },
	     { "frame pointers where there is no CFI", test_frame_pointers },
	     { "AArch64, with and without signed returns", test_aarch64 },
	     { "AArch64's link register beside frame pointers", test_link_register },
	     { "the paths through a stub that has no CFI", test_paths_through_a_stub },
	     { "short dumps, and the kernel's chain past them", test_short_dumps },
	     { "a missing file", test_missing_file }, { "damaged tables and stacks", test_damage });
