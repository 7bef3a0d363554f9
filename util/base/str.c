// SPDX-License-Identifier: GPL-2.0-only
#include "base/str.h"

#include <ctype.h>

bool str__ends(const char *str, const char *suffix)
{
	size_t len = strlen(str), suffix_len = strlen(suffix);

	return len >= suffix_len && !strcmp(str + len - suffix_len, suffix);
}

size_t str__undeleted_length(const char *path)
{
	static const char mark[] = " (deleted)";

	return strlen(path) - (str__ends(path, mark) ? strlen(mark) : 0);
}

const char *str__basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static bool take_number(const char **str, u64 *value)
{
	char *end;

	if (!isdigit((u8) * *str))
		return false;
	errno = 0;
	*value = strtoull(*str, &end, strncasecmp(*str, "0x", 2) ? 10 : 16);
	*str = end;
	return !errno;
}

int str__to_u64(const char *str, u64 *value)
{
	return take_number(&str, value) && !*str ? 0 : -EINVAL;
}

int str__to_size(const char *str, u64 *value)
{
	static const char units[] = "BKMG";
	const char *unit;

	if (!take_number(&str, value))
		return -EINVAL;
	if (!*str)
		return 0;
	unit = strchr(units, toupper((u8)*str));
	if (!unit || str[1] || __builtin_mul_overflow(*value, BIT(10 * (unit - units)), value))
		return -EINVAL;
	return 0;
}

int str__to_duration(const char *str, u64 *ns)
{
	static const struct {
		const char *name;
		u64 ms;
	} units[] = {
		{ "ms", 1 }, { "s", 1000 }, { "m", 60000 }, { "h", 3600000 }, { "d", 86400000 }
	};
	u64 count = strtoull(str, NULL, 10);

	for (size_t i = 0; count && count < 100000 && i < ARRAY_SIZE(units); i++) {
		if (!strcmp(str + strspn(str, DIGITS), units[i].name)) {
			*ns = count * units[i].ms * NSEC_PER_MSEC;
			return 0;
		}
	}
	return -EINVAL;
}

int str__to_list(const char *str, u32 limit, u32_vec *list)
{
	for (;; str++) {
		u64 first, last;

		if (!take_number(&str, &first))
			return -EINVAL;
		last = first;
		if (*str == '-' && (str++, !take_number(&str, &last)))
			return -EINVAL;
		if (last < first || last > limit)
			return -EINVAL;
		for (; first <= last; first++)
			vec__push(list, (u32)first);
		if (*str != ',')
			return *str ? -EINVAL : 0;
	}
}

void str__split(const char *str, const char *separators, struct arena *arena, str_vec *pieces)
{
	while (*str) {
		const char *next = str + strcspn(str, separators), *end = next;

		while (str < end && isspace((u8)*str))
			str++;
		while (str < end && isspace((u8)end[-1]))
			end--;
		if (str < end)
			vec__push(pieces, arena__strndup(arena, str, end - str));
		str = *next ? next + 1 : next;
	}
}

void str__unescape(const char *str, struct buf *text)
{
	while (*str) {
		int high = *str == '%' ? hex_digit(str[1]) : -1;
		int low = high >= 0 ? hex_digit(str[2]) : -1;

		if (low >= 0 && (high || low)) {
			buf__putc(text, high << 4 | low);
			str += 3;
		} else {
			buf__putc(text, *str++);
		}
	}
}
