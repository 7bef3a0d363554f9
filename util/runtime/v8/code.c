// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/v8/isolates.h"

#include "runtime/v8/v8.h"

#define STREAM_ALIGNMENT 16
#define SCAN_SIZE	 4096
#define MAX_SCANNED	 (1 << 20)
#define KIND_MASK	 15
#define MAX_PROLOGUE	 256
#define BREAKPOINTS	 0xcccccccccccccccc
/* After so many readings that met the collector, code is named by what could be read. */
#define MAX_TRIES 8
/* In words of its table. Only damaged positions come near this. */
#define MAX_TABLE_WORDS (4 << 20)

/* Of each inlined call: its packed position, and its function's index among the literals. */
#define INLINING_SIZE 16

static void v8_code__delete(struct known_code *known)
{
	struct v8_code *code = container_of(known, struct v8_code, known);

	buf__exit(&code->bytes);
	v8_deopts__exit(&code->deopts);
	free(code);
}

static enum v8_code_kind v8_code_kind__of(const struct v8_layout *layout, u32 kind)
{
	if (kind == layout->kind.baseline)
		return CODE_BASELINE;
	if (kind == layout->kind.maglev || kind == layout->kind.turbofan)
		return CODE_OPTIMIZED;
	return kind == layout->kind.regexp ? CODE_REGEXP : CODE_BUILTIN;
}

static u32 v8_code__raw_kind(const struct v8_code *code, struct v8_heap *heap)
{
	return v8_heap__u32(heap, code->object, heap->layout.code.flags) & KIND_MASK;
}

static u64 v8_code__data(const struct v8_code *code, struct v8_heap *heap)
{
	return v8_heap__field(heap, code->object, heap->layout.code.data);
}

/* Instructions are in an InstructionStream, which points to a Code, which points back. */
static bool v8_code__read_header(struct v8_code *code, struct v8_heap *heap, u64 stream, u64 object)
{
	u32 size = v8_heap__u32(heap, object, heap->layout.code.size);

	if (v8_heap__field(heap, object, CODE_STREAM) != stream ||
	    !v8_heap__as(heap, object, heap->layout.type.code))
		return false;
	code->stream = stream;
	code->object = object;
	code->known.start = v8_heap__field(heap, object, CODE_START);
	code->known.end = code->known.start + size;
	code->kind = v8_code_kind__of(&heap->layout, v8_code__raw_kind(code, heap));
	return code->known.start - stream < SCAN_SIZE && size && size <= MAX_VM_CODE_SIZE;
}

/* Fills in the header of the nearest code at or before @address. */
static bool v8_code__find(struct v8_code *code, struct v8_heap *heap, u64 address)
{
	u64 words[SCAN_SIZE / sizeof(u64)];

	for (u64 end = address, start; address - end < MAX_SCANNED; end = start) {
		start = (end - 1) / SCAN_SIZE * SCAN_SIZE;
		if (!remote__read_now(heap->vm->remote, start, words, sizeof(words)))
			return false;
		for (size_t i = (end - start) / STREAM_ALIGNMENT * 2; i;) {
			i -= 2;
			if (value__is_object(words[i]) && value__is_object(words[i + 1]) &&
			    !((words[i] | words[i + 1]) >> 56) &&
			    v8_code__read_header(code, heap, start + i * sizeof(u64) + HEAP_TAG,
						 words[i + 1]))
				return address >= code->known.start && address < code->known.end;
		}
	}
	return false;
}

/* What tells it from other code of its size that has been in its place. It may be read again. */
static void v8_code__identify(struct v8_code *code, struct v8_heap *heap)
{
	u64 data = v8_code__data(code, heap);

	code->identity = id_pair(code->kind, code->known.end - code->known.start);
	if (code->kind == CODE_OPTIMIZED) {
		code->identity = hash_pair(code->identity,
					   v8_heap__element(heap, data, heap->layout.deopt.id));
		code->shared = v8_heap__element(heap, data, heap->layout.deopt.shared);
		if (v8_heap__as(heap, code->shared, heap->layout.type.shared_wrapper))
			code->shared = v8_heap__field(heap, code->shared, WRAPPED);
	} else if (code->kind == CODE_BASELINE) {
		code->bytecode = v8_heap__bytecode_in(heap, data);
		code->identity = hash_pair(code->identity, code->bytecode);
	}
}

/* A later function's baseline code can have the same size, and its bytecode the same address. */
static bool v8_code__has_function(const struct v8_code *code, struct v8_isolates *v8)
{
	const struct v8_bytecode *bytecode = v8__known_bytecode(v8, code->bytecode);

	return bytecode && bytecode->function == code->function;
}

static bool v8_code__is_there(struct known_code *known, struct vm *vm)
{
	struct v8_code *code = container_of(known, struct v8_code, known);
	struct v8_isolates *v8 = container_of(vm, struct v8_isolates, vm);
	struct v8_heap *heap = &v8->heap;
	u64 object = v8_heap__field(heap, code->stream, STREAM_CODE);
	struct v8_code now = { 0 };

	if (!v8_code__read_header(&now, heap, code->stream, object))
		return false;
	v8_code__identify(&now, heap);
	if (now.identity != code->identity || (code->function && !v8_code__has_function(code, v8)))
		return false;
	code->object = object;
	code->data = v8_code__data(code, heap);
	code->shared = now.shared;
	return true;
}

/* What is inlined into one piece of optimized code. */
struct inlinings {
	struct v8_isolates *v8;
	const struct v8_function *outer;
	struct span table;
	u64 literals;
	u64 nr_torn; /* of the heap, before any of this was read */
};

/* Returns how many @sites there are at @position, or 0 if the table makes no sense. */
static size_t inlinings__resolve(const struct inlinings *self, struct v8_position position,
				 struct v8_site *sites)
{
	struct v8_heap *heap = &self->v8->heap;

	for (size_t depth = 0; depth < MAX_INLINE_DEPTH; depth++) {
		const u8 *entry;
		s32 literal;

		sites[depth] = (struct v8_site){ self->outer, position.offset };
		if (position.inlining < 0)
			return depth + 1;
		if ((size_t)position.inlining >= self->table.size / INLINING_SIZE)
			break;
		entry = self->table.data + (size_t)position.inlining * INLINING_SIZE;
		literal = (s32)load_u32(entry + sizeof(u64), false);
		if (literal >= 0)
			sites[depth].function =
				v8_functions__get(&self->v8->functions, heap,
						  v8_heap__element(heap, self->literals, literal));
		position = v8_position__unpack(load_u64(entry, false));
	}
	return 0;
}

static void v8_code__name(struct v8_code *code, const struct inlinings *inlinings,
			  const v8_row_vec *rows, char mark)
{
	const struct v8_site itself = { inlinings->outer, -1 };
	struct v8_site sites[MAX_INLINE_DEPTH];
	struct v8_description description;
	size_t size = code->bytes.len;

	v8_description__init(&description, inlinings->outer, mark);
	for (size_t i = 0; i < rows->nr && description.code.generated.ranges.nr < MAX_TABLE_WORDS;
	     i++) {
		size_t depth = inlinings__resolve(inlinings, rows->items[i].position, sites);

		v8_description__add(&description,
				    i + 1 < rows->nr ? min(rows->items[i + 1].start, size) : size,
				    depth ? sites : &itself, depth ?: 1);
	}
	v8_description__add(&description, size, &itself, 1);
	if (!code->is_erased)
		description.code.bytes = buf__span(&code->bytes);
	if (inlinings->v8->heap.nr_torn == inlinings->nr_torn || ++code->nr_tries == MAX_TRIES)
		known_code__name(&code->known, &inlinings->v8->vm,
				 v8_description__finish(&description));
	v8_description__exit(&description);
}

static struct span v8_code__table(const struct v8_code *code, struct v8_heap *heap,
				  struct arena *arena)
{
	return v8_heap__bytes(heap, v8_heap__field(heap, code->object, heap->layout.code.positions),
			      arena);
}

static void v8_code__name_optimized(struct v8_code *code, struct v8_isolates *v8)
{
	struct v8_heap *heap = &v8->heap;
	const struct v8_layout *layout = &heap->layout;
	struct inlinings inlinings = {
		.v8 = v8,
		.nr_torn = heap->nr_torn,
		.outer = v8_functions__get(&v8->functions, heap, code->shared),
		.literals = v8_heap__element(heap, code->data, layout->deopt.literals)
	};
	struct arena scratch = { 0 };
	v8_row_vec rows = { 0 };

	if (!inlinings.outer)
		return;
	inlinings.table = v8_heap__bytes(
		heap, v8_heap__element(heap, code->data, layout->deopt.inlining), &scratch);
	v8_rows__decode(&rows, v8_code__table(code, heap, &scratch), layout->major);
	v8_rows__extend_to_loop_heads(&rows, buf__span(&code->bytes));
	v8_deopts__read(&code->deopts, heap, code->data, code->known.end);
	if (rows.nr == 1 && rows.items->position.offset < 0)
		v8_deopts__list_calls(
			&code->deopts,
			v8_heap__bytes(heap, v8_heap__field(heap, code->stream, STREAM_RELOCATIONS),
				       &scratch),
			&rows);
	v8_code__name(code, &inlinings, &rows,
		      v8_code__raw_kind(code, heap) == layout->kind.maglev ? MARK_MAGLEV :
									     MARK_TURBOFAN);
	vec__exit(&rows);
	arena__exit(&scratch);
}

static void v8_code__name_baseline(struct v8_code *code, struct v8_isolates *v8,
				   const struct v8_bytecode *bytecode)
{
	const struct v8_layout *layout = &v8->heap.layout;
	struct arena scratch = { 0 };
	const char *copy = bytecode->size > MAX_VM_TABLE_SIZE ?
				   NULL :
				   remote__copy(v8->vm.remote,
						bytecode->array - HEAP_TAG + layout->bytecode.data,
						bytecode->size, &scratch);
	const struct inlinings inlinings = { .v8 = v8,
					     .outer = bytecode->function,
					     .nr_torn = v8->heap.nr_torn };
	v8_row_vec rows = { 0 };

	code->function = bytecode->function;
	v8_rows__decode_baseline(&rows, v8_code__table(code, &v8->heap, &scratch), layout,
				 (struct span){ (const u8 *)copy, copy ? bytecode->size : 0 },
				 &bytecode->rows);
	v8_code__name(code, &inlinings, &rows, MARK_BASELINE);
	vec__exit(&rows);
	arena__exit(&scratch);
}

void v8_code__find_name(struct v8_code *code, struct v8_isolates *v8,
			const struct unwind_state *frame)
{
	const struct v8_bytecode *bytecode;

	if (code->known.named)
		return;
	if (code->kind == CODE_OPTIMIZED && code->known.seen.last == v8->vm.times.look)
		v8_code__name_optimized(code, v8);
	if (code->kind != CODE_BASELINE)
		return;
	bytecode = v8__known_bytecode(v8, code->bytecode) ?:
			   v8__bytecode_near(v8, code->bytecode, frame);
	if (bytecode)
		v8_code__name_baseline(code, v8, bytecode);
}

/* Optimized code starts with push rbp; mov rbp, rsp. Baseline code calls a builtin for that. */
static u32 v8_code__find_prologue(const struct v8_code *code)
{
	struct span start = { (const u8 *)code->bytes.data, min(code->bytes.len, MAX_PROLOGUE) };
	const u8 *push = memmem(start.data, start.size, "\x55\x48\x89\xe5", 4);

	if (code->kind == CODE_OPTIMIZED)
		return push ? push - start.data : 0;
	for (size_t end = 1; code->kind == CODE_BASELINE && end < start.size; end++) {
		if (code__has_call_before(start, end))
			return end;
	}
	return 0;
}

static struct known_code *v8__read_code(struct vm *vm, u64 address)
{
	struct v8_isolates *v8 = container_of(vm, struct v8_isolates, vm);
	struct v8_code *code = xcalloc(1, sizeof(*code));
	size_t size =
		v8_code__find(code, &v8->heap, address) ? code->known.end - code->known.start : 0;

	if (!size || !remote__read(v8->vm.remote, code->known.start,
				   buf__reserve(&code->bytes, size), size)) {
		v8_code__delete(&code->known);
		return NULL;
	}
	code->bytes.len = size;
	code->is_erased = size >= sizeof(u64) && load_u64(code->bytes.data, false) == BREAKPOINTS;
	code->data = v8_code__data(code, &v8->heap);
	code->prologue = v8_code__find_prologue(code);
	v8_code__identify(code, &v8->heap);
	if (code->kind == CODE_OPTIMIZED)
		v8_code__name_optimized(code, v8);
	else if (code->kind == CODE_REGEXP)
		code->known.named = vm__name_mark(&v8->vm, "RegExp");
	return &code->known;
}

const struct known_code_ops v8_code_ops = {
	.read = v8__read_code,
	.is_there = v8_code__is_there,
	.delete = v8_code__delete,
};

struct v8_code *v8__code(struct v8_isolates *v8, u64 address)
{
	struct known_code *known = known_codes__get(&v8->codes, &v8->vm, address);

	return known ? container_of(known, struct v8_code, known) : NULL;
}
