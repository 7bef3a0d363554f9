// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/python/code.h"

#include "runtime/python/layout.h"

/* The kinds of an entry in the table of 3.11 and later. Those below these keep the line. */
enum location_kind {
	LOCATION_ONE_LINE = 10, /* and the next two: the line grows by 0, 1 or 2 */
	LOCATION_NO_COLUMNS = 13,
	LOCATION_LONG,
	LOCATION_NONE,
};

#define NO_LINE_DELTA (-128)

static void add_utf8(struct buf *text, u32 character)
{
	int extra = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	/* A path's bytes that were no UTF-8 are kept as lone surrogates. */
	if (!extra || (character >= 0xdc80 && character <= 0xdcff)) {
		buf__putc(text, (char)character);
		return;
	}
	buf__putc(text, (char)(0xff80 >> extra | character >> 6 * extra));
	while (extra--)
		buf__putc(text, (char)(0x80 | (character >> 6 * extra & 0x3f)));
}

/* Returns NULL if no string is at @address. One that is too long is cut. */
static const char *python__read_string(const struct python_layout *layout, struct remote *remote,
				       u64 address, struct arena *arena)
{
	u32 state =
		remote__u32(remote, address + layout->string_state) >> layout->string_kind_shift;
	u64 length = remote__u64(remote, address + layout->string_length);
	size_t width = state & STRING_KIND;
	struct buf text = { 0 };
	const char *data;

	if (!(state & STRING_COMPACT) || (width != 1 && width != 2 && width != 4))
		return NULL;
	length = min(length, MAX_NAME_SIZE / width);
	address += state & STRING_ASCII ? layout->string_data : layout->wide_string_data;
	data = remote__copy(remote, address, length * width, arena);
	if (!data || state & STRING_ASCII)
		return data;
	for (size_t i = 0; i < length; i++) {
		u32 character = 0;

		memcpy(&character, data + i * width, width);
		add_utf8(&text, character);
	}
	data = arena__strdup(arena, buf__str(&text));
	buf__exit(&text);
	return data;
}

static void lang_function__add_row(struct lang_function *function, u64 offset, s64 line)
{
	if (line <= 0 || line > INT32_MAX)
		line = 0;
	if (offset > UINT32_MAX ||
	    (function->lines.nr && vec__last(&function->lines)->line == line))
		return;
	vec__push(&function->lines, (struct lang_line){ offset, line });
	function->last_line = max(function->last_line, line);
}

/* Each pair moves on in the code, and then in the source. */
static void decode_lines_39(struct cursor table, struct lang_function *function)
{
	s64 line = function->first_line;
	u64 offset = 0;

	lang_function__add_row(function, offset, line);
	while (cursor__left(&table) >= 2) {
		offset += cursor__u8(&table);
		line += (int8_t)cursor__u8(&table);
		lang_function__add_row(function, offset, line);
	}
}

/* Each pair has the length of a stretch of code, and how far its line is from the last. */
static void decode_lines_310(struct cursor table, struct lang_function *function)
{
	s64 line = function->first_line;

	for (u64 offset = 0; cursor__left(&table) >= 2;) {
		u8 length = cursor__u8(&table);
		int8_t delta = (int8_t)cursor__u8(&table);

		line += delta == NO_LINE_DELTA ? 0 : delta;
		if (length)
			lang_function__add_row(function, offset, delta == NO_LINE_DELTA ? 0 : line);
		offset += length;
	}
}

/* It has six bits in each byte, the lowest first, and its sign in bit 0. */
static s64 take_signed_varint(struct cursor *table)
{
	u64 value = 0;
	u8 byte = 0x40;

	for (int shift = 0; byte & 0x40 && shift < 36; shift += 6) {
		byte = cursor__u8(table);
		value |= (u64)(byte & 0x3f) << shift;
	}
	return value & 1 ? -(s64)(value >> 1) : (s64)(value >> 1);
}

/* Only the first byte of an entry has its top bit set, so the columns need no decoding. */
static void decode_locations(struct cursor table, struct lang_function *function)
{
	s64 line = function->first_line;

	for (u64 offset = 0; cursor__left(&table);) {
		u8 first = cursor__u8(&table), kind = first >> 3 & 15;

		if (!(first & 0x80))
			continue;
		if (kind == LOCATION_NO_COLUMNS || kind == LOCATION_LONG)
			line += take_signed_varint(&table);
		else if (kind >= LOCATION_ONE_LINE && kind != LOCATION_NONE)
			line += kind - LOCATION_ONE_LINE;
		lang_function__add_row(function, offset, kind == LOCATION_NONE ? 0 : line);
		offset += (u64)((first & 7) + 1) * CODE_UNIT;
	}
}

void python__decode_lines(u32 minor, struct span table, struct lang_function *function)
{
	struct cursor entries = cursor__make(table.data, table.size, false);

	function->last_line = function->first_line;
	if (minor == 9)
		decode_lines_39(entries, function);
	else if (minor == 10)
		decode_lines_310(entries, function);
	else
		decode_locations(entries, function);
	if (!function->lines.nr)
		lang_function__add_row(function, 0, 0);
}

bool python__describe(const struct interpreter *interpreter, struct remote *remote,
		      const struct walk_frame *frame, struct arena *arena,
		      struct lang_function *function)
{
	const struct python_layout *layout = (const struct python_layout *)interpreter->layout;
	u64 code = frame->code, lines = remote__u64(remote, code + layout->code_lines);
	const char *name = python__read_string(
		layout, remote, remote__u64(remote, code + layout->code_qualified_name), arena);
	struct span table = { .size = remote__u64(remote, lines + layout->object_size) };

	function->file = python__read_string(layout, remote,
					     remote__u64(remote, code + layout->code_file), arena);
	function->first_line = remote__u32(remote, code + layout->code_first_line);
	if (!name || !function->file)
		return false;
	/* From 3.13 on, a frame that Python never shows cleans up after each __init__(). */
	if (!function->first_line && !strcmp(function->file, "__init__"))
		return true;
	if (table.size <= MAX_LINE_TABLE_SIZE)
		table.data = (const u8 *)remote__copy(remote, lines + layout->bytes_data,
						      table.size, arena);
	python__decode_lines(layout->minor, table.data ? table : (struct span){ 0 }, function);
	function->symbol = arena__printf(arena, "py::%s:%s", name, function->file);
	return true;
}
