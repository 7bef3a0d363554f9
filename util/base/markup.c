// SPDX-License-Identifier: GPL-2.0-only
#include "base/markup.h"

/* Adds @text made printable, with the characters in @special as @format has them. */
static void add_escaped(struct buf *out, const char *text, size_t len, const char *special,
			const char *format)
{
	struct buf printable = { 0 };

	if (!text_is_printable(text, len)) {
		buf__add_printable(&printable, text, len);
		text = printable.data;
		len = printable.len;
	}
	for (size_t i = 0; i < len; i++) {
		if ((u8)text[i] <= '\\' && strchr(special, text[i]))
			buf__printf(out, format, text[i]);
		else
			buf__putc(out, text[i]);
	}
	buf__exit(&printable);
}

void buf__add_json(struct buf *out, const char *text)
{
	buf__putc(out, '"');
	add_escaped(out, text, strlen(text), "\"\\<", "\\u%04x");
	buf__putc(out, '"');
}

void buf__add_xml(struct buf *out, const char *text, size_t len)
{
	add_escaped(out, text, len, "\"'&<>", "&#%d;");
}

void buf__add_base64(struct buf *out, struct span data)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t i = 0; i < data.size; i += 3) {
		size_t left = data.size - i;
		u32 bits = data.data[i] << 16 | (left > 1 ? data.data[i + 1] << 8 : 0) |
			   (left > 2 ? data.data[i + 2] : 0);

		buf__add(out,
			 (char[]){ digits[bits >> 18], digits[bits >> 12 & 63],
				   left > 1 ? digits[bits >> 6 & 63] : '=',
				   left > 2 ? digits[bits & 63] : '=' },
			 4);
	}
}
