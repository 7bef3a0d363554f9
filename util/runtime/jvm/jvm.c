// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/jvm/jvm.h"

/* From this version on, no byte of a compressed number is zero. */
#define FIRST_WITHOUT_ZEROS 20

static struct jvm *to_jvm(struct vm *vm)
{
	return container_of(vm, struct jvm, vm);
}

/* Each byte is worth 64 times the one before. One below 192 is the last, and so is the fifth. */
u32 jvm__take_number(const struct jvm *jvm, struct cursor *cur)
{
	u32 excluded = jvm->major >= FIRST_WITHOUT_ZEROS, number = 0;

	for (unsigned int i = 0; i < 5; i++) {
		u32 byte = cursor__u8(cur);

		number += (byte - excluded) << (6 * i);
		if (byte < 192)
			break;
	}
	return number;
}

static void jvm__find_code_heaps(struct jvm *jvm)
{
	const struct jvm_layout *layout = &jvm->layout;
	struct remote *remote = jvm->vm.remote;
	u64 array = remote__u64(remote, layout->statics.code_heaps);
	u64 items = remote__u64(remote, array + layout->array.data);

	jvm->nr_heaps = min(remote__u32(remote, array + layout->array.length), MAX_CODE_HEAPS);
	for (size_t i = 0; i < jvm->nr_heaps; i++) {
		u64 heap = remote__u64(remote, items + i * sizeof(u64));
		u64 memory = heap + layout->code_heap.memory;

		jvm->heaps[i] = (struct jvm_code_heap){
			.start = remote__u64(remote, memory + layout->code_heap.low_boundary),
			.end = remote__u64(remote, memory + layout->code_heap.high_boundary),
			.address = heap,
			.segment_map = remote__u64(remote, heap + layout->code_heap.segment_map +
								   layout->code_heap.low),
			.log2_segment =
				remote__u32(remote, heap + layout->code_heap.log2_segment) % 16,
		};
	}
}

static int jvm__start(struct vm *vm, struct error *err)
{
	struct jvm *jvm = to_jvm(vm);
	const struct jvm_layout *layout = &jvm->layout;
	int ret = jvm->has_layout ? 0 : jvm_layout__read(&jvm->layout, vm, err);

	if (ret)
		return ret;
	jvm->has_layout = true;
	jvm->major = remote__u32(vm->remote, layout->statics.major);
	jvm->call_stub_return = remote__u64(vm->remote, layout->statics.call_stub_return);
	jvm__find_code_heaps(jvm);
	if (!jvm->call_stub_return || !jvm->nr_heaps ||
	    !jvm_interpreter__read(&jvm->interpreter, jvm))
		return -EAGAIN;
	if (jvm->major < FIRST_JDK)
		return error__set(err, -ENOTSUP, "only JDK %d and later are known", FIRST_JDK);
	jvm->has_all_scopes = jvm_layout__flag(layout, vm->remote, "DebugNonSafepoints");
	jvm->blobs.ops = &jvm_blob_ops;
	return 0;
}

static void jvm__count_collections(struct jvm *jvm)
{
	u64 heap = remote__u64(jvm->vm.remote, jvm->layout.statics.heap);
	struct vm_times *times = &jvm->vm.times;
	struct jvm_collections now;

	if (!remote__read(jvm->vm.remote, heap + jvm->layout.heap.collections, &now, sizeof(now)))
		return;
	if (now.full != jvm->collections.full)
		times->collected_fully = times->look;
	times->collected = now.all != jvm->collections.all ? times->look : max(times->collected, 1);
	jvm->collections = now;
}

static void jvm__begin_look(struct vm *vm)
{
	struct jvm *jvm = to_jvm(vm);

	known_codes__sweep(&jvm->blobs);
	jvm_methods__sweep(&jvm->methods);
	jvm__count_collections(jvm);
}

static enum step jvm__step_vm(struct vm *vm, struct guided_step *step)
{
	return jvm__step(to_jvm(vm), step);
}

static void jvm__exit(struct vm *vm)
{
	struct jvm *jvm = to_jvm(vm);

	known_codes__exit(&jvm->blobs);
	jvm_methods__exit(&jvm->methods);
	jvm_interpreter__exit(&jvm->interpreter);
}

const struct vm_ops jvm_vm = {
	.symbol = "gHotSpotVMStructs",
	.size = sizeof(struct jvm),
	.inspect = jvm_structs__inspect,
	.start = jvm__start,
	.begin_look = jvm__begin_look,
	.step = jvm__step_vm,
	.exit = jvm__exit,
};
