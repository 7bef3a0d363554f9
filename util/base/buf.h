/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A growable byte buffer, for text and for binary output, with number formatting that is quick
 * enough to use once per sample. A zeroed buffer is empty.
 */
#ifndef LIVEPERF_BASE_BUF_H
#define LIVEPERF_BASE_BUF_H

#include "base/alloc.h"

struct buf {
	char *data;
	size_t len, cap;
};

void buf__exit(struct buf *buf);
void buf__grow(struct buf *buf, size_t extra);

/* Returns room for @extra bytes at the end. The caller adds what it used to ->len. */
static inline char *buf__reserve(struct buf *buf, size_t extra)
{
	if (unlikely(buf->cap - buf->len <= extra))
		buf__grow(buf, extra);
	return buf->data + buf->len;
}

static inline void buf__add(struct buf *buf, const void *data, size_t size)
{
	if (size)
		memcpy(buf__reserve(buf, size), data, size);
	buf->len += size;
}

static inline void buf__putc(struct buf *buf, char c)
{
	*buf__reserve(buf, 1) = c;
	buf->len++;
}

static inline void buf__puts(struct buf *buf, const char *str)
{
	buf__add(buf, str, strlen(str));
}

/* Appends @count copies of @c, or nothing if @count is negative. */
static inline void buf__fill(struct buf *buf, char c, ssize_t count)
{
	if (count > 0) {
		memset(buf__reserve(buf, count), c, count);
		buf->len += count;
	}
}

/* Returns the contents as a string, which is valid until the next change. */
static inline char *buf__str(struct buf *buf)
{
	*buf__reserve(buf, 1) = '\0';
	return buf->data;
}

static inline struct span buf__span(const struct buf *buf)
{
	return (struct span){ (const u8 *)buf->data, buf->len };
}

__printf(2, 3) void buf__printf(struct buf *buf, const char *format, ...);

/* These append as "%*s", "%*d" and "%*x" would. A negative @width pads on the right. */
void buf__field(struct buf *buf, const char *str, int width);
void buf__dec(struct buf *buf, s64 value, int width);
void buf__udec(struct buf *buf, u64 value, int width);
void buf__hex(struct buf *buf, u64 value, int width);
/* Appends a number as "%0*u" would. */
void buf__dec0(struct buf *buf, u64 value, int width);

/* Appends untrusted text, with control codes and broken UTF-8 spelled out as \n or \x1b. */
void buf__add_printable(struct buf *buf, const char *str, size_t len);
/* Returns whether buf__add_printable() would leave the text as it is. */
bool text_is_printable(const char *str, size_t len);

/* These append binary numbers in the host's byte order. */
static inline void buf__u16(struct buf *buf, u16 value)
{
	buf__add(buf, &value, sizeof(value));
}

static inline void buf__u32(struct buf *buf, u32 value)
{
	buf__add(buf, &value, sizeof(value));
}

static inline void buf__u64(struct buf *buf, u64 value)
{
	buf__add(buf, &value, sizeof(value));
}

void buf__uleb(struct buf *buf, u64 value);
void buf__sleb(struct buf *buf, s64 value);
/* Adds zeros up to a multiple of @alignment. */
void buf__align(struct buf *buf, size_t alignment);

/* Writes the contents to @fd and empties the buffer. */
int buf__flush(struct buf *buf, int fd);

#endif
