// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/v8/isolates.h"

#include "runtime/v8/v8.h"

void v8_bytecodes__exit(struct v8_bytecodes *bytecodes)
{
	vec__for_each(bytecode, &bytecodes->all) {
		vec__exit(&(*bytecode)->rows);
		free(*bytecode);
	}
	vec__exit(&bytecodes->all);
	u64map__exit(&bytecodes->by_address);
	bytecodes->weight = 0;
}

static u64 frame__slot(const struct unwind_state *frame, s64 slot)
{
	return unwind_state__word(frame, unwind_state__fp(frame), slot);
}

u64 v8__shared_of_frame(struct v8_isolates *v8, const struct unwind_state *frame)
{
	struct v8_heap *heap = &v8->heap;

	return v8_heap__as(heap,
			   v8_heap__field(heap, frame__slot(frame, SLOT_FUNCTION),
					  heap->layout.function_shared),
			   heap->layout.type.shared);
}

static struct v8_bytecode *v8_bytecodes__find(const struct v8_bytecodes *bytecodes, u64 array)
{
	u32 index = u64map__get(&bytecodes->by_address, array);

	return index == NO_ID ? NULL : bytecodes->all.items[index];
}

static void v8_bytecode__read_rows(struct v8_bytecode *bytecode, struct v8_isolates *v8,
				   u64 positions)
{
	struct arena scratch = { 0 };

	v8->bytecodes.weight -= vec__weight(&bytecode->rows);
	v8_rows__decode(&bytecode->rows, v8_heap__bytes(&v8->heap, positions, &scratch),
			v8->heap.layout.major);
	v8->bytecodes.weight += vec__weight(&bytecode->rows);
	bytecode->positions = positions;
	bytecode->interpreted = 0;
	arena__exit(&scratch);
}

/* Returns NULL unless @shared has the bytecode @array now. */
static struct v8_bytecode *v8__bytecode_of_shared(struct v8_isolates *v8, u64 array, u64 shared)
{
	struct v8_bytecode *bytecode = v8_bytecodes__find(&v8->bytecodes, array);
	struct v8_heap *heap = &v8->heap;
	const struct v8_function *function;
	u64 positions;

	if (!array ||
	    v8_heap__bytecode_in(heap, v8_heap__field(heap, shared, SHARED_DATA)) != array)
		return NULL;
	function = v8_functions__get(&v8->functions, heap, shared);
	if (!function)
		return NULL;
	if (!bytecode || bytecode->function != function) {
		if (bytecode && strcmp(bytecode->function->symbols[VIEW_GENERATED],
				       function->symbols[VIEW_GENERATED]))
			sighting__note_replaced(&bytecode->seen, &v8->vm.times);
		bytecode = xmemdup(&(struct v8_bytecode){ .function = function,
							  .array = array,
							  .shared = shared,
							  .size = v8_heap__length(heap, array) },
				   sizeof(*bytecode));
		*u64map__slot(&v8->bytecodes.by_address, array) = v8->bytecodes.all.nr;
		vec__push(&v8->bytecodes.all, bytecode);
		v8->bytecodes.weight += sizeof(*bytecode);
	}
	positions = v8_heap__field(heap, array, heap->layout.bytecode.positions);
	if (!bytecode->rows.nr || positions != bytecode->positions)
		v8_bytecode__read_rows(bytecode, v8, positions);
	vm__see(&v8->vm, &bytecode->seen);
	return bytecode;
}

static struct v8_bytecode *v8__bytecode_of_closure(struct v8_isolates *v8, u64 array, u64 closure)
{
	return v8__bytecode_of_shared(
		v8, array, v8_heap__field(&v8->heap, closure, v8->heap.layout.function_shared));
}

struct v8_bytecode *v8__proven_bytecode(struct v8_isolates *v8, const struct unwind_state *frame)
{
	return v8__bytecode_of_closure(v8, frame__slot(frame, SLOT_BYTECODE),
				       frame__slot(frame, SLOT_FUNCTION));
}

/* A frame has its feedback in one of two slots, and that is old enough to stay where it is. */
static struct v8_bytecode *v8__bytecode_by_feedback(struct v8_isolates *v8,
						    const struct unwind_state *frame)
{
	struct v8_heap *heap = &v8->heap;
	struct v8_bytecode *bytecode = NULL;

	for (s64 slot = SLOT_OFFSET; slot >= SLOT_FEEDBACK && !bytecode; slot--) {
		u64 feedback =
			v8_heap__as(heap, frame__slot(frame, slot), heap->layout.type.feedback);

		bytecode = v8__bytecode_of_shared(v8, frame__slot(frame, SLOT_BYTECODE),
						  v8_heap__field(heap, feedback, FEEDBACK_SHARED));
	}
	return bytecode;
}

/* If the call has not returned yet, the collector has kept the closure in its frame up to date. */
static struct v8_bytecode *v8__bytecode_by_live_frame(struct v8_isolates *v8,
						      const struct unwind_state *frame)
{
	u64 closure =
		remote__u64(v8->vm.remote, unwind_state__fp(frame) + SLOT_FUNCTION * sizeof(u64));

	return v8__bytecode_of_closure(v8, frame__slot(frame, SLOT_BYTECODE), closure);
}

struct v8_bytecode *v8__known_bytecode(struct v8_isolates *v8, u64 array)
{
	struct v8_bytecode *known = v8_bytecodes__find(&v8->bytecodes, array);

	if (!known || sighting__is_current(&known->seen, &v8->vm.times))
		return known;
	return v8__bytecode_of_shared(v8, array, known->shared);
}

struct v8_bytecode *v8__bytecode_of_frame(struct v8_isolates *v8, const struct unwind_state *frame)
{
	u64 array = frame__slot(frame, SLOT_BYTECODE);
	struct v8_bytecode *bytecode;

	if (!value__is_object(array))
		return NULL;
	bytecode = v8__known_bytecode(v8, array);
	bytecode = bytecode ?: v8__proven_bytecode(v8, frame);
	bytecode = bytecode ?: v8__bytecode_by_feedback(v8, frame);
	bytecode = bytecode ?: v8__bytecode_by_live_frame(v8, frame);
	bytecode = bytecode ?: v8_bytecodes__find(&v8->bytecodes, array);
	return bytecode && vm__had(&v8->vm, &bytecode->seen) ? bytecode : NULL;
}

struct v8_bytecode *v8__bytecode_near(struct v8_isolates *v8, u64 array,
				      const struct unwind_state *frame)
{
	if (frame__slot(frame, SLOT_BYTECODE) == array)
		return v8__bytecode_of_frame(v8, frame);
	return v8__bytecode_of_closure(v8, array, unwind_state__reg(frame, REG_CLOSURE)) ?:
		       v8__bytecode_of_closure(v8, array, frame__slot(frame, SLOT_FUNCTION));
}

static u64 v8_bytecode__name(const struct v8_bytecode *bytecode, struct vm *vm)
{
	struct v8_description description;
	u64 address;

	v8_description__init(&description, bytecode->function, MARK_INTERPRETED);
	for (size_t i = 0; i < bytecode->rows.nr; i++)
		v8_description__add(&description, (i + 1) * JIT_PLACE_SIZE,
				    &(struct v8_site){ bytecode->function,
						       bytecode->rows.items[i].position.offset },
				    1);
	address = vm->name(vm->namer_ctx, v8_description__finish(&description));
	v8_description__exit(&description);
	return address;
}

u64 v8_bytecode__interpreted(struct v8_bytecode *bytecode, struct vm *vm, u64 offset)
{
	if (!bytecode->interpreted)
		bytecode->interpreted = v8_bytecode__name(bytecode, vm);
	return jit_place__address(bytecode->interpreted, v8_rows__find(&bytecode->rows, offset));
}
