// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/v8/deopts.h"

#include "base/sort.h"

#define EXIT_SIZE 4
#define MAX_EXITS (1 << 16)

/* The elements that follow the table of inlined calls. */
enum {
	DEOPT_FIRST_EXIT = 1,
	DEOPT_NR_CHECKS,
	DEOPT_NR_CALLS,
	DEOPT_ENTRIES
};

/* The elements of the entry for one exit. */
enum {
	ENTRY_RETURN = 2,
	ENTRY_SIZE
};

/* Offsets in Maglev's table of safepoints. */
enum {
	SAFEPOINTS_LENGTH = 0,
	SAFEPOINTS_SIZES = 4,
	SAFEPOINTS_DATA = 12
};

/*
 * Relocations are written from the end backwards. Each of an exit's four starts with its kind and a
 * step in the code, and their kinds follow each other. These are their places, counted back.
 */
enum {
	RELOCATION_OFFSET = 0,
	RELOCATION_INLINING = 6,
	RELOCATION_REASON = 12,
	RELOCATION_EXIT = 15,
	RELOCATIONS_SIZE = 21
};

#define KIND_TAG  3
#define KIND_STEP 4

static u32 v8_heap__deopt_number(struct v8_heap *heap, u64 data, u32 index)
{
	return value__integer(v8_heap__element(heap, data, heap->layout.deopt.inlining + index));
}

/* Takes a number of @size bytes, which may be none. */
static u32 cursor__sized(struct cursor *cur, size_t size)
{
	u32 number = 0;

	for (size_t i = 0; i < size; i++)
		number |= (u32)cursor__u8(cur) << 8 * (i % sizeof(number));
	return number;
}

/* A safepoint has where its call returns to, the number of its exit, and where that is. */
static void v8_deopts__read_safepoints(struct v8_deopts *deopts, struct remote *remote, u64 table)
{
	u64 nr = remote__u32(remote, table + SAFEPOINTS_LENGTH);
	u32 sizes = remote__u32(remote, table + SAFEPOINTS_SIZES);
	size_t rest = 1 + (sizes >> 1 & 7), pc_size = sizes >> 4 & 7, index_size = sizes >> 7 & 7;
	size_t size = nr * (2 * pc_size + index_size + rest);
	struct arena scratch = { 0 };
	const char *copy = nr <= MAX_EXITS ?
				   remote__copy(remote, table + SAFEPOINTS_DATA, size, &scratch) :
				   NULL;

	for (struct cursor cur = cursor__make(copy, copy ? size : 0, false); cursor__left(&cur);
	     cursor__take(&cur, rest)) {
		u32 pc = cursor__sized(&cur, pc_size);
		u32 call = cursor__sized(&cur, index_size) - 1 - deopts->nr_checks;
		u32 exit = cursor__sized(&cur, pc_size) - 1;

		if (call < deopts->calls.nr && deopts->calls.items[call] == exit)
			deopts->calls.items[call] = pc;
	}
	arena__exit(&scratch);
}

static bool v8_deopts__lack_calls(const struct v8_deopts *deopts)
{
	return deopts->calls.nr && deopts->calls.items[0] >= deopts->first_exit;
}

void v8_deopts__read(struct v8_deopts *deopts, struct v8_heap *heap, u64 data, u64 end)
{
	u64 nr_checks = v8_heap__deopt_number(heap, data, DEOPT_NR_CHECKS);
	u64 nr_exits = nr_checks + v8_heap__deopt_number(heap, data, DEOPT_NR_CALLS);

	deopts->calls.nr = 0;
	if (nr_exits > MAX_EXITS || v8_heap__length(heap, data) != heap->layout.deopt.inlining +
									   DEOPT_ENTRIES +
									   nr_exits * ENTRY_SIZE)
		return;
	deopts->first_exit = v8_heap__deopt_number(heap, data, DEOPT_FIRST_EXIT);
	deopts->nr_checks = nr_checks;
	for (u32 i = nr_checks; i < nr_exits; i++)
		vec__push(&deopts->calls,
			  v8_heap__deopt_number(heap, data,
						DEOPT_ENTRIES + i * ENTRY_SIZE + ENTRY_RETURN));
	/* Maglev has the exits there instead. Its safepoints follow the code, in newer versions
	 * after a number. */
	for (size_t skip = 0; skip <= sizeof(u32) && v8_deopts__lack_calls(deopts);
	     skip += sizeof(u32))
		v8_deopts__read_safepoints(deopts, heap->vm->remote, end + skip);
}

void v8_deopts__exit(struct v8_deopts *deopts)
{
	vec__exit(&deopts->calls);
}

u64 v8_deopts__real_return(const struct v8_deopts *deopts, u64 offset)
{
	u64 distance = offset - deopts->first_exit, call = distance / EXIT_SIZE - deopts->nr_checks;

	if (distance % EXIT_SIZE || call >= deopts->calls.nr ||
	    deopts->calls.items[call] > deopts->first_exit)
		return offset;
	return deopts->calls.items[call];
}

static bool relocations__are_of_exit(const u8 *last)
{
	static const u8 places[] = { RELOCATION_INLINING, RELOCATION_REASON, RELOCATION_EXIT };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (*(last - places[i]) != *last + (i + 1) * KIND_STEP || *(last - places[i] - 1))
			return false;
	}
	return *last % KIND_STEP == KIND_TAG;
}

/* Read forwards, its number has the highest byte first. */
static s32 relocations__number(const u8 *last, size_t place)
{
	return (s32)load_u32(last - place - 1 - sizeof(u32), true);
}

void v8_deopts__list_calls(const struct v8_deopts *deopts, struct span relocations,
			   v8_row_vec *rows)
{
	VEC(struct keyed) calls = { 0 }; /* where each returns to, and where its relocations end */

	for (size_t end = relocations.size; end >= RELOCATIONS_SIZE; end--) {
		const u8 *last = relocations.data + end - 1;
		u32 call = (u32)relocations__number(last, RELOCATION_EXIT) - deopts->nr_checks;

		if (relocations__are_of_exit(last) && call < deopts->calls.nr &&
		    deopts->calls.items[call])
			vec__push(&calls, (struct keyed){ deopts->calls.items[call], end });
	}
	keyed__sort(calls.items, calls.nr);
	rows->nr = 0;
	v8_rows__add(rows, 0, V8_NOWHERE);
	vec__for_each(call, &calls) {
		const u8 *last = relocations.data + call->value - 1;

		if (call->key <= vec__last(rows)->start)
			continue;
		v8_rows__add(rows, call->key - 1,
			     (struct v8_position){
				     .offset = relocations__number(last, RELOCATION_OFFSET),
				     .inlining = relocations__number(last, RELOCATION_INLINING) });
		v8_rows__add(rows, call->key, V8_NOWHERE);
	}
	vec__exit(&calls);
}
