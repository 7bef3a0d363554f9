/* SPDX-License-Identifier: GPL-2.0-only */
/* Small string helpers. Parsers return 0 or -EINVAL, and want the whole text. */
#ifndef LIVEPERF_BASE_STR_H
#define LIVEPERF_BASE_STR_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/str-list.h"
#include "base/vec.h"

#define DIGITS	"0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static inline bool str__starts(const char *str, const char *prefix)
{
	return !strncmp(str, prefix, strlen(prefix));
}

/* Returns what follows in @str after one of the NULL-terminated @prefixes, or NULL. */
static inline const char *str__after_any(const char *str, const char *const *prefixes)
{
	for (; *prefixes; prefixes++) {
		if (**prefixes == *str && str__starts(str, *prefixes))
			return str + strlen(*prefixes);
	}
	return NULL;
}

#define str__after(str, ...) str__after_any(str, STR_LIST(__VA_ARGS__))

/* Returns whether @str consists of one or more decimal digits. */
static inline bool str__is_digits(const char *str)
{
	return *str && !str[strspn(str, DIGITS)];
}

bool str__ends(const char *str, const char *suffix);
/* Returns the length of a mapped file's path without any " (deleted)" from the kernel. */
size_t str__undeleted_length(const char *path);
/* Returns what follows the last slash. */
const char *str__basename(const char *path);

/* Parses a decimal number, or a hexadecimal one after 0x. */
int str__to_u64(const char *str, u64 *value);
/* Parses a number of bytes, with an optional B, K, M or G. */
int str__to_size(const char *str, u64 *value);
/* Parses a whole number of ms, s, m, h or d, from 1 to 99999, into nanoseconds. */
int str__to_duration(const char *str, u64 *ns);
/* Parses a list such as "0,2-3" and appends it to @list. No number may exceed @limit. */
int str__to_list(const char *str, u32 limit, u32_vec *list);

/* Appends the non-empty pieces of @str between any of @separators, without outer blanks. */
void str__split(const char *str, const char *separators, struct arena *arena, str_vec *pieces);

/* Appends @str with the %XX of a URL decoded. A broken escape, and %00, stay as they are. */
void str__unescape(const char *str, struct buf *text);

/* Returns the value of a hexadecimal digit, or -1. */
static inline int hex_digit(int c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static inline struct span str__span(const char *text)
{
	return (struct span){ (const u8 *)text, strlen(text) };
}

#endif
