// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/v8/positions.h"

#include "base/sort.h"

/* From this version on, a step in the code has two flags in its low bits, and not one in its sign.
 */
#define FIRST_WITH_FLAGS 14
/* The first four bytecodes widen the operands of the next: to two bytes, and to four, in turn. */
#define NR_PREFIXES    4
#define LOOP_ALIGNMENT 32
#define MAX_LOOP_HEAD  24

/* Its lowest bit is set for a place in V8's own sources. Both numbers are one too large. */
struct v8_position v8_position__unpack(u64 packed)
{
	return (struct v8_position){ .offset = packed & 1 ? -1 :
							    (s32)(packed >> 1 & (BIT(30) - 1)) - 1,
				     .inlining = (s32)(packed >> 31 & UINT16_MAX) - 1 };
}

static u64 unzigzag(u64 number)
{
	return (number >> 1) ^ -(number & 1);
}

void v8_rows__add(v8_row_vec *rows, u64 start, struct v8_position position)
{
	if (rows->nr && vec__last(rows)->start == start)
		rows->nr--;
	if (!rows->nr || vec__last(rows)->position.offset != position.offset ||
	    vec__last(rows)->position.inlining != position.inlining)
		vec__push(rows, (struct v8_row){ start, position });
}

void v8_rows__decode(v8_row_vec *rows, struct span table, u32 major)
{
	struct cursor cur = cursor__make(table.data, table.size, false);
	u64 packed = 0;

	rows->nr = 0;
	v8_rows__add(rows, 0, V8_NOWHERE);
	/* The function's entry comes before its first instruction. */
	for (s64 start = -1; cursor__left(&cur);) {
		u32 step = cursor__uleb(&cur);

		start += step >> (major >= FIRST_WITH_FLAGS ? 2 : 1);
		packed += unzigzag(cursor__uleb(&cur));
		if (cur.overrun)
			break;
		v8_rows__add(rows, max(start, 0), v8_position__unpack(packed));
	}
}

static bool code__has_padding_before(struct span code, size_t offset)
{
	static const struct span nops[] = {
		{ (const u8 *)"\x66\x90", 2 },
		{ (const u8 *)"\x0f\x1f\x00", 3 },
		{ (const u8 *)"\x0f\x1f\x40\x00", 4 },
		{ (const u8 *)"\x0f\x1f\x44\x00\x00", 5 },
		{ (const u8 *)"\x0f\x1f\x80\x00\x00\x00\x00", 7 },
		{ (const u8 *)"\x0f\x1f\x84\x00\x00\x00\x00\x00", 8 },
		{ (const u8 *)"\x00\x00\x00\x00\x90", 5 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(nops) && offset <= code.size; i++) {
		if (offset >= nops[i].size &&
		    !memcmp(code.data + offset - nops[i].size, nops[i].data, nops[i].size))
			return true;
	}
	return false;
}

void v8_rows__extend_to_loop_heads(v8_row_vec *rows, struct span code)
{
	for (size_t i = 1; i < rows->nr; i++) {
		u64 start = rows->items[i].start, head = start - start % LOOP_ALIGNMENT;

		if (head > rows->items[i - 1].start && start - head <= MAX_LOOP_HEAD &&
		    code__has_padding_before(code, head))
			rows->items[i].start = head;
	}
}

size_t v8_rows__find(const v8_row_vec *rows, u64 offset)
{
	return max(vec__count_at_most(rows, start, offset), 1) - 1;
}

/* Returns 0 if the bytes at @at are no bytecode. */
static size_t bytecode__size(struct span bytecode, size_t at, const struct v8_layout *layout)
{
	bool is_prefix = bytecode.data[at] < NR_PREFIXES;
	size_t scale = is_prefix ? 1 + bytecode.data[at] % 2 : 0;

	at += is_prefix;
	if (at >= bytecode.size || bytecode.data[at] >= layout->nr_bytecodes)
		return 0;
	return is_prefix + layout->bytecode_sizes[scale * layout->nr_bytecodes + bytecode.data[at]];
}

u32 v8_rows__decode_baseline(v8_row_vec *rows, struct span table, const struct v8_layout *layout,
			     struct span bytecode, const v8_row_vec *of_bytecode)
{
	struct cursor cur = cursor__make(table.data, table.size, false);
	u32 prologue = cursor__uleb(&cur);
	size_t at = 0, size = 1;

	rows->nr = 0;
	v8_rows__add(rows, 0, of_bytecode->items->position);
	for (u64 start = prologue; at < bytecode.size && size && cursor__left(&cur); at += size) {
		v8_rows__add(rows, start,
			     of_bytecode->items[v8_rows__find(of_bytecode, at)].position);
		start += (u32)cursor__uleb(&cur);
		size = bytecode__size(bytecode, at, layout);
	}
	/* Unless the two end together, the sizes are not known, and no line can be trusted. */
	if (at != bytecode.size || cursor__left(&cur)) {
		rows->nr = 0;
		v8_rows__add(rows, 0, V8_NOWHERE);
	}
	return prologue;
}
