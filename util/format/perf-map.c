// SPDX-License-Identifier: GPL-2.0-only
#include "format/perf-map.h"

#include "base/str.h"

#define MAX_NAME_LEN (1 << 20)

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static const char *skip_blanks(const char *pos, const char *end)
{
	while (pos < end && is_blank(*pos))
		pos++;
	return pos;
}

/* Takes a number and the blanks after it, of which there must be some. */
static bool take_hex(const char **pos, const char *end, u64 *value)
{
	const char *at = *pos, *digits;

	if (end - at > 2 && at[0] == '0' && (at[1] | 0x20) == 'x')
		at += 2;
	for (*value = 0, digits = at; at < end && hex_digit(*at) >= 0 && !(*value >> 60); at++)
		*value = *value << 4 | hex_digit(*at);
	*pos = skip_blanks(at, end);
	return at > digits && *pos > at;
}

static struct span skip_byte_order_mark(struct span text)
{
	if (text.size >= 3 && !memcmp(text.data, "\xef\xbb\xbf", 3))
		return (struct span){ text.data + 3, text.size - 3 };
	return text;
}

/* A name that holds a newline goes on in a line of its own, right after its start. */
static bool perf_map__continue_name(struct perf_map *map, const char *line, const char *end)
{
	struct perf_map_entry *last = map->entries.nr ? vec__last(&map->entries) : NULL;

	if (!last || last->name + last->name_len + 1 != line || end - last->name > MAX_NAME_LEN ||
	    last->name_len < 6 || memcmp(last->name, "RegExp", 6))
		return false;
	last->name_len = end - last->name;
	return true;
}

void perf_map__parse(struct perf_map *map, struct span text)
{
	const char *next, *text_end;
	size_t number = 0;
	char separator;

	if (!text.size)
		return;
	text = skip_byte_order_mark(text);
	next = (const char *)text.data;
	text_end = next + text.size;
	separator = memchr(next, '\n', text.size) ? '\n' : '\r';
	while (next < text_end) {
		const char *line = next, *newline = memchr(line, separator, text_end - line);
		const char *end = newline ?: text_end, *pos = skip_blanks(line, end);
		u64 start, size;

		next = newline ? newline + 1 : text_end;
		number++;
		while (end > pos && is_blank(end[-1]))
			end--;
		if (pos == end || *pos == '#')
			continue;
		if (take_hex(&pos, end, &start) && take_hex(&pos, end, &size) &&
		    start + size >= start) {
			if (size)
				vec__push(&map->entries,
					  (struct perf_map_entry){
						  .start = start,
						  .end = start + size,
						  .line = line,
						  .name = pos,
						  .name_len = min(end - pos, MAX_NAME_LEN) });
		} else if (newline && !perf_map__continue_name(map, line, end) &&
			   !map->nr_bad_lines++) {
			map->first_bad_line = number;
		}
	}
}

void perf_map__exit(struct perf_map *map)
{
	vec__exit(&map->entries);
}
