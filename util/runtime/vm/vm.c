// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/vm/vm.h"

#include "base/clock.h"

#define MAX_CALL_SIZE 7

void vm__delete(struct vm *vm)
{
	if (vm)
		vm->ops->exit(vm);
	free(vm);
}

u64 vm__name_mark(struct vm *vm, const char *name)
{
	const struct jit_code code = { .name = name, .size = JIT_PLACE_SIZE };

	return jit_place__address(vm->name(vm->namer_ctx, &code), 0);
}

void vm__show(struct vm *vm, struct guided_step *step, u64 address)
{
	vm->nr_frames++;
	vm->nr_unread += !address;
	guided_step__show(step, address ?: vm->unread);
}

bool vm__is_gone(const struct vm *vm)
{
	return remote__error(vm->remote) == -ESRCH;
}

bool vm__is_prompt(const struct vm *vm)
{
	return clock__now_ns() <= vm->times.sample + NSEC_PER_MSEC;
}

void vm__see(const struct vm *vm, struct sighting *seen)
{
	sighting__note(seen, &vm->times, seen->first ?: clock__now_ns());
}

bool vm__had(const struct vm *vm, const struct sighting *seen)
{
	return sighting__covers_sample(seen, &vm->times, vm__is_gone(vm));
}

#ifdef __aarch64__
bool code__has_call_before(struct span code, size_t offset)
{
	u32 insn = offset >= 4 && offset <= code.size ? load_u32(code.data + offset - 4, false) : 0;

	return (insn & 0xfc000000) == 0x94000000 || (insn & 0xfffffc1f) == 0xd63f0000; /* bl, blr */
}
#else
/* Returns the size of "call r/m" without a prefix, or 0 if @modrm is of another instruction. */
static size_t indirect_call_size(u8 modrm)
{
	static const u8 displacements[] = { 0, 1, 4, 0 };
	u8 mode = modrm >> 6, base = modrm & 7;

	if ((modrm >> 3 & 7) != 2)
		return 0;
	return 2 + (mode != 3 && base == 4) + (!mode && base == 5 ? 4 : displacements[mode]);
}

bool code__has_call_before(struct span code, size_t offset)
{
	if (offset > code.size)
		return false;
	if (offset >= 5 && code.data[offset - 5] == 0xe8)
		return true;
	for (size_t size = 2; size <= min(offset, MAX_CALL_SIZE); size++) {
		const u8 *call = code.data + offset - size;

		if (call[0] == 0xff && indirect_call_size(call[1]) == size)
			return true;
	}
	return false;
}
#endif

bool vm__follows_call(struct vm *vm, u64 address)
{
	u8 code[MAX_CALL_SIZE];

	return remote__read(vm->remote, address - sizeof(code), code, sizeof(code)) &&
	       code__has_call_before((struct span){ code, sizeof(code) }, sizeof(code));
}
