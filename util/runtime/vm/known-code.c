// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/vm/known-code.h"

#define MAX_CODES (1 << 15)

static void known_codes__delete_replaced(struct known_codes *codes)
{
	vec__for_each(code, &codes->replaced)
		codes->ops->delete (*code);
	vec__exit(&codes->replaced);
}

void known_codes__exit(struct known_codes *codes)
{
	known_codes__delete_replaced(codes);
	vec__for_each(slot, &codes->slots)
		codes->ops->delete (slot->code);
	vec__exit(&codes->slots);
}

void known_codes__sweep(struct known_codes *codes)
{
	if (codes->slots.nr > MAX_CODES)
		known_codes__exit(codes);
	known_codes__delete_replaced(codes);
}

struct known_code *known_codes__find(const struct known_codes *codes, u64 address)
{
	size_t nr = vec__count_at_most(&codes->slots, start, address);
	struct known_code *code = nr ? codes->slots.items[nr - 1].code : NULL;

	return code && address < code->end ? code : NULL;
}

/* Takes over @code, which has just been read, in the place of all that it overlaps. */
static void known_codes__add(struct known_codes *codes, struct known_code *code, struct vm *vm)
{
	size_t end = vec__count_at_most(&codes->slots, start, code->end - 1), first = end;
	struct known_code_slot *slots;

	vec__reserve(&codes->slots, 1);
	slots = codes->slots.items;
	vm__see(vm, &code->seen);
	for (; first && slots[first - 1].code->end > code->start; first--) {
		struct known_code *old = slots[first - 1].code;

		/* Code is read again when what it points to has moved, and may get its name only
		 * later. */
		if (old->start != code->start || old->end != code->end ||
		    (old->named && code->named && old->named != code->named))
			sighting__note_replaced(&old->seen, &vm->times);
		vec__push(&codes->replaced, old);
	}
	memmove(slots + first + 1, slots + end, (codes->slots.nr - end) * sizeof(*slots));
	codes->slots.nr += 1 - (end - first);
	slots[first] = (struct known_code_slot){ code->start, code };
}

struct known_code *known_codes__get(struct known_codes *codes, struct vm *vm, u64 address)
{
	struct known_code *code = known_codes__find(codes, address), *fresh;

	if (code && sighting__is_current(&code->seen, &vm->times))
		return vm__had(vm, &code->seen) ? code : NULL;
	if (code && codes->ops->is_there(code, vm)) {
		vm__see(vm, &code->seen);
	} else if ((fresh = codes->ops->read(vm, address))) {
		known_codes__add(codes, fresh, vm);
		code = fresh;
	}
	return code && vm__had(vm, &code->seen) ? code : NULL;
}

void known_code__name(struct known_code *code, struct vm *vm, const struct jit_code *description)
{
	code->named = vm->name(vm->namer_ctx, description);
	code->is_whole = code->named;
	if (!code->is_whole)
		code->named = vm__name_mark(vm, description->name);
}
