// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/v8/isolates.h"

#include "base/clock.h"

/* Past either of these, in bytes, all is forgotten, and read again as it comes up. */
#define MAX_FUNCTIONS_SIZE (16 << 20)
#define MAX_SCRIPTS_SIZE   (256 << 20)
#define MAX_BUILTIN_SITES  (1 << 16)

static struct v8_isolates *to_isolates(struct vm *vm)
{
	return container_of(vm, struct v8_isolates, vm);
}

static int v8_isolates__start(struct vm *vm, struct error *err __maybe_unused)
{
	struct v8_isolates *v8 = to_isolates(vm);
	u8 byte;

	v8->heap.vm = vm;
	memcpy(&v8->heap.layout, vm->image.facts, sizeof(v8->heap.layout));
	v8->codes.ops = &v8_code_ops;
	/* Each object is checked when it is read. This only finds out whether we may. */
	return remote__read(vm->remote, vm->bias + v8->heap.layout.version_address, &byte, 1) ?
		       0 :
		       -EAGAIN;
}

static void v8_isolates__forget(struct v8_isolates *v8)
{
	known_codes__exit(&v8->codes);
	v8_bytecodes__exit(&v8->bytecodes);
	v8_functions__exit(&v8->functions);
	u64map__exit(&v8->builtin_sites);
	u64map__exit(&v8->foreign_areas);
}

static void v8_isolates__begin_look(struct vm *vm)
{
	struct v8_isolates *v8 = to_isolates(vm);

	known_codes__sweep(&v8->codes);
	if (vm->times.look >= v8->foreign_until) {
		u64map__exit(&v8->foreign_areas);
		v8->foreign_until = vm->times.look + NSEC_PER_SEC;
	}
	if (v8->functions.arena.size + v8->bytecodes.weight > MAX_FUNCTIONS_SIZE ||
	    v8->functions.scripts.weight > MAX_SCRIPTS_SIZE ||
	    v8->builtin_sites.nr > MAX_BUILTIN_SITES)
		v8_isolates__forget(v8);
}

static enum step v8_isolates__step(struct vm *vm, struct guided_step *step)
{
	return v8__step(to_isolates(vm), step);
}

static void v8_isolates__exit(struct vm *vm)
{
	v8_isolates__forget(to_isolates(vm));
	v8_heap__exit(&to_isolates(vm)->heap);
}

const struct vm_ops v8_vm = {
	.symbol = "v8dbg_SmiTag",
	.size = sizeof(struct v8_isolates),
	.has_builtins = true,
	.inspect = v8_layout__inspect,
	.start = v8_isolates__start,
	.begin_look = v8_isolates__begin_look,
	.step = v8_isolates__step,
	.exit = v8_isolates__exit,
};
