// SPDX-License-Identifier: GPL-2.0-only
/* Reads made-up memory as that of a JVM or of V8, and unwinds a stack that is in it too. */
#include <elf.h>

#include "base/clock.h"
#include "runtime/jvm/jvm.h"
#include "runtime/v8/isolates.h"
#include "tests/fuzz/memory.h"
#include "tests/fuzz/targets.h"

#define MAX_STEPS 16
#define NR_LOOKS  2

/* The memory starts with these words. What a JVM exports follows them. */
enum {
	WORD_PC,
	WORD_SP,
	WORD_FP,
	WORD_OTHER_REGISTERS,
	WORD_FIRST_GENERATED, /* a lower address is in a file */
	NR_WORDS
};

struct made_up_process {
	struct vm *vm;
	struct span memory;
	u64 words[NR_WORDS];
	range_set generated;
	bool has_named_line;
};

static u64 made_up_process__name(void *ctx, const struct jit_code *code)
{
	struct made_up_process *process = ctx;
	struct jit_load load = { .time = 1, .addr = BIT(56), .size = code->size };
	struct buf records = { 0 };

	jit_code__encode(code, &load, jit_code__hash(code), &records);
	process->has_named_line |= code->table.ranges.nr;
	buf__exit(&records);
	return load.addr;
}

static void resolve_nowhere(void *ctx __maybe_unused, u64 address __maybe_unused,
			    bool is_return __maybe_unused, struct unwind_place *place)
{
	*place = (struct unwind_place){ 0 };
}

static void made_up_process__unwind(struct made_up_process *process, u16 machine)
{
	const struct unwind_input input = { .machine = machine, .resolve = resolve_nowhere };
	struct unwind_state frame = { .arch = unwind_arch__find(machine, false),
				      .stack = process->memory,
				      .stack_start = MEMORY_BASE,
				      .pc = process->words[WORD_PC] };
	struct vm *vm = process->vm;

	for (unsigned int reg = 0; reg < frame.arch->nr_regs; reg++)
		unwind_state__set(&frame, reg, process->words[WORD_OTHER_REGISTERS]);
	unwind_state__set(&frame, frame.arch->sp, process->words[WORD_SP]);
	unwind_state__set(&frame, frame.arch->fp, process->words[WORD_FP]);
	vm->times.sample = vm->times.look = clock__now_ns();
	vm->ops->begin_look(vm);
	for (int depth = 0; depth < MAX_STEPS; depth++) {
		struct guided_step step = { .input = &input,
					    .frame = &frame,
					    .is_return = depth,
					    .is_generated = vm__has_generated(vm, frame.pc) };

		if (vm->ops->step(vm, &step) != STEP_DONE)
			break;
	}
}

/* Returns whether a frame got a name, with lines. */
static bool vm__read_made_up(const struct vm_ops *ops, const struct vm_image *image, u16 machine,
			     struct span memory)
{
	struct made_up_process process = { .vm = xcalloc(1, ops->size), .memory = memory };
	struct remote *remote = remote__new();
	struct diag diag = { .verbose = -1 };

	remote__look_at_bytes(remote, MEMORY_BASE, memory);
	remote__read(remote, MEMORY_BASE, process.words, sizeof(process.words));
	range_set__add(&process.generated,
		       (struct range){ process.words[WORD_FIRST_GENERATED] % BIT(32), BIT(32) });
	*process.vm = (struct vm){ .ops = ops,
				   .image = *image,
				   .bias = MEMORY_BASE,
				   .remote = remote,
				   .generated = &process.generated,
				   .diag = &diag,
				   .name = made_up_process__name,
				   .namer_ctx = &process };
	for (int look = ops->start(process.vm, NULL) ? NR_LOOKS : 0; look < NR_LOOKS; look++)
		made_up_process__unwind(&process, machine);
	vm__delete(process.vm);
	remote__delete(remote);
	vec__exit(&process.generated);
	return process.has_named_line;
}

bool fuzz_jvm_memory(struct span input)
{
	struct vm_image image = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(image.facts); i++)
		image.facts[i] = (NR_WORDS + i) * sizeof(u64);
#ifdef __aarch64__
	return vm__read_made_up(&jvm_vm, &image, EM_AARCH64, input);
#else
	return vm__read_made_up(&jvm_vm, &image, EM_X86_64, input);
#endif
}

bool fuzz_v8_memory(struct span input)
{
	struct v8_layout layout = {
		.type = { 130, 131, 132, 133, 134, 135, 136, 137, 138, 139 },
		.kind = { .regexp = 3,
			  .interpreted = 9,
			  .baseline = 10,
			  .maglev = 11,
			  .turbofan = 12 },
		.code = { .data = 8, .positions = 16, .flags = 48, .size = 52 },
		.deopt = { .literals = 0, .id = 1, .shared = 2, .inlining = 3 },
		.scope_info = { .nr_locals = 2, .first_variable = 5 },
		.shared = { .name = 16, .script = 24 },
		.bytecode = { .positions = 24, .data = 32 },
		.function_shared = 8,
		.nr_bytecodes = MAX_BYTECODES / 2,
	};
	struct vm_image image = { 0 };
	bool named = false;

	memset(layout.bytecode_sizes, 2, sizeof(layout.bytecode_sizes));
	for (layout.major = 13; layout.major <= 14; layout.major++) {
		memcpy(image.facts, &layout, sizeof(layout));
		named |= vm__read_made_up(&v8_vm, &image, EM_X86_64, input);
	}
	return named;
}
