// SPDX-License-Identifier: GPL-2.0-only
#include "base/cursor.h"

const char *cursor__str(struct cursor *cur)
{
	size_t len = strnlen((const char *)cur->pos, cursor__left(cur));

	return (const char *)cursor__take(cur, (u64)len + 1) ?: "";
}

static u64 cursor__leb(struct cursor *cur, bool is_signed)
{
	u64 value = 0, shift = 0;
	u8 byte;

	do {
		byte = cursor__u8(cur);
		if (shift < 64)
			value |= (u64)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	if (is_signed && shift < 64 && (byte & 0x40))
		value |= UINT64_MAX << shift;
	return value;
}

u64 cursor__uleb(struct cursor *cur)
{
	return cursor__leb(cur, false);
}

s64 cursor__sleb(struct cursor *cur)
{
	return (s64)cursor__leb(cur, true);
}
