/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The bounds-checked, endian-aware reader that all input goes through.
 *
 * Reading past the end yields zeros and sets ->overrun for good, so a parser reads a whole
 * structure and checks once. A cursor owns nothing.
 */
#ifndef LIVEPERF_BASE_CURSOR_H
#define LIVEPERF_BASE_CURSOR_H

#include "base/types.h"

struct cursor {
	const u8 *pos, *end;
	bool swap; /* the input has the other byte order */
	bool overrun;
};

#define HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* load_u16(), load_u32() and load_u64() read unaligned bytes whose bounds were checked. */
#define DEFINE_LOAD(bits)                                                     \
	static inline u##bits load_u##bits(const void *data, bool swap)       \
	{                                                                     \
		u##bits value;                                                \
		memcpy(&value, data, sizeof(value));                          \
		return unlikely(swap) ? __builtin_bswap##bits(value) : value; \
	}
DEFINE_LOAD(16)
DEFINE_LOAD(32)
DEFINE_LOAD(64)

static inline struct cursor cursor__make(const void *data, size_t size, bool swap)
{
	const u8 *start = data ?: (const void *)"";

	return (struct cursor){ .pos = start, .end = start + size, .swap = swap };
}

static inline size_t cursor__left(const struct cursor *cur)
{
	return cur->end - cur->pos;
}

/* Steps over @size bytes and returns them, or NULL. */
static inline const u8 *cursor__take(struct cursor *cur, u64 size)
{
	if (unlikely(size > cursor__left(cur))) {
		cur->pos = cur->end;
		cur->overrun = true;
		return NULL;
	}
	cur->pos += size;
	return cur->pos - size;
}

/* Steps over an array as cursor__take() would. @nr may be absurdly large. */
static inline const u8 *cursor__take_array(struct cursor *cur, u64 nr, size_t item_size)
{
	u64 size;

	return cursor__take(cur, __builtin_mul_overflow(nr, item_size, &size) ? UINT64_MAX : size);
}

/* Steps over @size bytes and returns a cursor on them alone. */
static inline struct cursor cursor__sub(struct cursor *cur, u64 size)
{
	const u8 *data = cursor__take(cur, size);
	struct cursor sub = cursor__make(data, data ? size : 0, cur->swap);

	sub.overrun = !data;
	return sub;
}

static inline u8 cursor__u8(struct cursor *cur)
{
	const u8 *data = cursor__take(cur, 1);

	return data ? *data : 0;
}

static inline u16 cursor__u16(struct cursor *cur)
{
	const u8 *data = cursor__take(cur, 2);

	return data ? load_u16(data, cur->swap) : 0;
}

static inline u32 cursor__u32(struct cursor *cur)
{
	const u8 *data = cursor__take(cur, 4);

	return data ? load_u32(data, cur->swap) : 0;
}

static inline u64 cursor__u64(struct cursor *cur)
{
	const u8 *data = cursor__take(cur, 8);

	return data ? load_u64(data, cur->swap) : 0;
}

/* Returns a NUL-terminated string in place. If no NUL is left, it returns "" and overruns. */
const char *cursor__str(struct cursor *cur);
u64 cursor__uleb(struct cursor *cur);
s64 cursor__sleb(struct cursor *cur);

#endif
