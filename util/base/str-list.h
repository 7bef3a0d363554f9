/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Lists of strings that end with NULL, such as a command line. This needs only the C library, so
 * code that runs inside a recorded program can use it too.
 */
#ifndef LIVEPERF_BASE_STR_LIST_H
#define LIVEPERF_BASE_STR_LIST_H

#include <stdbool.h>
#include <string.h>

#define STR_LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

static inline bool str__is_any(const char *str, const char *const *words)
{
	while (*words && strcmp(str, *words))
		words++;
	return *words;
}

static inline bool str__contains_any(const char *str, const char *const *parts)
{
	while (*parts && !strstr(str, *parts))
		parts++;
	return *parts;
}

/* Returns whether any string of @list contains any of @parts. */
static inline bool str_list__contains_any(const char *const *list, const char *const *parts)
{
	while (*list && !str__contains_any(*list, parts))
		list++;
	return *list;
}

#endif
