// SPDX-License-Identifier: GPL-2.0-only
#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"

#define MAX_DIGITS 24

void buf__exit(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}

void buf__grow(struct buf *buf, size_t extra)
{
	if (extra > SIZE_MAX / 4)
		out_of_memory();
	buf->cap = max(buf->len + extra + 64, buf->cap * 2);
	buf->data = xreallocarray(buf->data, buf->cap, 1);
}

void buf__printf(struct buf *buf, const char *format, ...)
{
	size_t room = 128;

	for (;;) {
		va_list args;
		int len;

		va_start(args, format);
		len = vsnprintf(buf__reserve(buf, room), room, format, args);
		va_end(args);
		if (len < 0)
			return;
		if ((size_t)len < room) {
			buf->len += len;
			return;
		}
		room = (size_t)len + 1;
	}
}

static inline void buf__padded(struct buf *buf, const char *str, ssize_t len, int width, char pad)
{
	buf__fill(buf, pad, width - len);
	buf__add(buf, str, len);
	buf__fill(buf, ' ', -width - len);
}

void buf__field(struct buf *buf, const char *str, int width)
{
	buf__padded(buf, str, strlen(str), width, ' ');
}

static inline int count_digits(u64 value)
{
	int digits = 1;

	for (; value >= 10000; value /= 10000)
		digits += 4;
	return digits + (value >= 10) + (value >= 100) + (value >= 1000);
}

/* Writes in place: for a field this short, a call to memcpy() costs more than the digits. */
static inline void buf__number(struct buf *buf, u64 value, bool negative, int width, char pad)
{
	int len = count_digits(value) + negative;
	char *at;

	if (unlikely(width > MAX_DIGITS)) {
		buf__fill(buf, pad, width - MAX_DIGITS);
		width = MAX_DIGITS;
	}
	at = memset(buf__reserve(buf, MAX_DIGITS), pad, MAX_DIGITS);
	at += max(len, width);
	buf->len = at - buf->data;
	for (; value >= 100; value /= 100) {
		unsigned int pair = value % 100;

		*--at = '0' + pair % 10;
		*--at = '0' + pair / 10;
	}
	*--at = '0' + (unsigned int)value % 10;
	if (value >= 10)
		*--at = '0' + (unsigned int)value / 10;
	if (negative)
		*--at = '-';
	buf__fill(buf, ' ', -width - len);
}

void buf__dec(struct buf *buf, s64 value, int width)
{
	buf__number(buf, value < 0 ? -(u64)value : (u64)value, value < 0, width, ' ');
}

void buf__udec(struct buf *buf, u64 value, int width)
{
	buf__number(buf, value, false, width, ' ');
}

void buf__dec0(struct buf *buf, u64 value, int width)
{
	buf__number(buf, value, false, width, '0');
}

void buf__hex(struct buf *buf, u64 value, int width)
{
	char digits[MAX_DIGITS], *end = digits + MAX_DIGITS, *first = end;

	do {
		*--first = "0123456789abcdef"[value & 15];
		value >>= 4;
	} while (value);
	buf__padded(buf, first, end - first, width, ' ');
}

/* The length of the printable character at @str, or 0 if there is none. */
static size_t printable_char(const u8 *str, size_t left)
{
	static const u32 least[] = { 0, 0, 0xa0, 0x800, 0x10000 }; /* 0xa0 rules out C1 controls */
	size_t len = str[0] >= 0xf0 ? 4 : str[0] >= 0xe0 ? 3 : 2;
	u32 code = str[0] & (0x7f >> len);

	if (str[0] < 0x80)
		return str[0] >= ' ' && str[0] != 0x7f;
	if (str[0] < 0xc0 || str[0] > 0xf4 || len > left)
		return 0;
	for (size_t i = 1; i < len; i++) {
		if ((str[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (str[i] & 0x3f);
	}
	if (code < least[len] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	return len;
}

/* Whether all eight bytes are from ' ' to '~'. */
static bool is_plain_word(const char *str)
{
	const u64 ones = UINT64_C(0x0101010101010101);
	u64 word;

	memcpy(&word, str, sizeof(word));
	return !((word | (word + ones) | (word - ones * ' ')) & ones * 0x80);
}

static size_t printable_prefix(const char *str, size_t len)
{
	size_t done = 0, step;

	while (len - done >= sizeof(u64) && is_plain_word(str + done))
		done += sizeof(u64);
	while (done < len && (step = printable_char((const u8 *)str + done, len - done)))
		done += step;
	return done;
}

bool text_is_printable(const char *str, size_t len)
{
	return printable_prefix(str, len) == len;
}

void buf__add_printable(struct buf *buf, const char *str, size_t len)
{
	for (;;) {
		size_t good = printable_prefix(str, len);

		buf__add(buf, str, good);
		if (good == len)
			return;
		if (str[good] == '\n')
			buf__puts(buf, "\\n");
		else if (str[good] == '\t')
			buf__puts(buf, "\\t");
		else
			buf__printf(buf, "\\x%02x", (u8)str[good]);
		str += good + 1;
		len -= good + 1;
	}
}

void buf__uleb(struct buf *buf, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		buf__putc(buf, (char)(value | 0x80));
	buf__putc(buf, (char)value);
}

void buf__sleb(struct buf *buf, s64 value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		buf__putc(buf, (char)(value | 0x80));
	buf__putc(buf, (char)(value & 0x7f));
}

void buf__align(struct buf *buf, size_t alignment)
{
	buf__fill(buf, 0, round_up(buf->len, alignment) - buf->len);
}

int buf__flush(struct buf *buf, int fd)
{
	int ret = file__write_all(fd, buf->data, buf->len);

	buf->len = 0;
	return ret;
}
