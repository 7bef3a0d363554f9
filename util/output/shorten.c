// SPDX-License-Identifier: GPL-2.0-only
#include "output/shorten.h"

#include <ctype.h>
#include <wchar.h>

#include "base/str.h"
#include "base/vec.h"

#define GAP	    "..."
#define GAP_COLUMNS ((int)strlen(GAP))
/* Brackets that are nested deeper than this are the first to go, all at once. */
#define MAX_KEPT_DEPTH 2
#define INLINED	       " (inlined)"
#define INLINED_SHORT  " (inl)"
#define WORD_ENDS      " ,<>()"

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Returns the length of the first character. One that the locale lacks is shown in one column. */
static size_t text__measure_character(const char *text, size_t left, int *columns)
{
	wchar_t wide;
	size_t len = 1;

	while (len < left && continues_character(text[len]))
		len++;
	*columns = 1;
	if (len > 1 && mbrtowc(&wide, text, len, &(mbstate_t){ 0 }) == len)
		*columns = abs(wcwidth(wide));
	return len;
}

int text__columns(const char *text, size_t len)
{
	int total = 0;

	for (size_t at = 0; at < len;) {
		int columns;

		at += text__measure_character(text + at, len - at, &columns);
		total += columns;
	}
	return total;
}

static int buf__columns(const struct buf *text)
{
	return text__columns(text->data, text->len);
}

/* Puts the gap in place of the bytes from @start up to @end, if that makes the text shorter. */
static void buf__leave_out(struct buf *text, size_t start, size_t end)
{
	if (end - start <= strlen(GAP))
		return;
	memcpy(text->data + start, GAP, strlen(GAP));
	memmove(text->data + start + strlen(GAP), text->data + end, text->len - end);
	text->len -= end - start - strlen(GAP);
}

/*
 * Leaves out as few directories as will do from the last path in @text, but not its @nr_kept last
 * ones. What comes before its first slash stays: "node:internal", or what tells two mod.rs apart.
 */
static void buf__drop_directories(struct buf *text, int columns, int nr_kept)
{
	const char *start = buf__str(text), *last = strrchr(start, '/'), *first = last, *cut;
	int excess = buf__columns(text) - columns;

	if (!last || excess <= 0)
		return;
	for (const char *at = last; at > start && !strchr(WORD_ENDS, at[-1]); at--)
		first = at[-1] == '/' ? at - 1 : first;
	for (; nr_kept && last > first; nr_kept--)
		last = memrchr(first, '/', last - first);
	cut = first;
	for (int dropped = 0; cut < last && dropped < excess + 1 + GAP_COLUMNS;) {
		const char *next = strchr(cut + 1, '/');

		dropped += text__columns(cut, next - cut);
		cut = next;
	}
	if (cut > first)
		buf__leave_out(text, first + 1 - start, cut - start);
}

/* Whether the bracket at @at starts arguments: not so "<module>", "operator<" or " (inlined)". */
static bool opens_arguments(const char *text, size_t at)
{
	const size_t len = strlen("operator");

	if (!at || (text[at] != '<' && text[at] != '('))
		return false;
	if (at >= len && !memcmp(text + at - len, "operator", len))
		return false;
	return isalnum((unsigned char)text[at - 1]) || text[at - 1] == '_';
}

/* Returns the index of the bracket that closes the one at @at, or 0. */
static size_t find_closing(const struct buf *text, size_t at)
{
	char opening = text->data[at], closing = opening == '<' ? '>' : ')';

	for (size_t depth = 0; at < text->len; at++) {
		if (text->data[at] == opening)
			depth++;
		else if (text->data[at] == closing && text->data[at - 1] != '-' && !--depth)
			return at;
	}
	return 0;
}

/* Empties the lists of arguments that are inside @kept_depth others. */
static void buf__drop_arguments(struct buf *text, size_t kept_depth)
{
	size_t ends[MAX_KEPT_DEPTH], depth = 0;
	struct buf rest = { 0 };

	for (size_t at = 0; at < text->len; at++) {
		size_t end;

		buf__putc(&rest, text->data[at]);
		while (depth && at >= ends[depth - 1])
			depth--;
		if (!opens_arguments(text->data, at))
			continue;
		end = find_closing(text, at);
		if (!end) {
			buf__add(&rest, text->data + at + 1, text->len - at - 1);
			break;
		}
		if (depth < kept_depth) {
			ends[depth++] = end;
		} else if (end - at - 1 > strlen(GAP)) {
			buf__puts(&rest, GAP);
			at = end - 1;
		}
	}
	buf__exit(text);
	*text = rest;
}

/* Returns the length of a "::" or "." that joins two names at @at, or 0. */
static size_t separator_length(const char *at)
{
	if (at[0] == ':' && at[1] == ':')
		return 2;
	return at[0] == '.' && (isalpha((unsigned char)at[1]) || at[1] == '_' || at[1] == '<');
}

/* Lists where the separators are in the first word of @text that has any outside of brackets. */
static void find_separators(const char *text, u32_vec *separators)
{
	int depth = 0;

	for (const char *at = text; *at && *at != '/'; at++) {
		if (*at == ' ' && !depth && separators->nr)
			break;
		if (*at == '<' || *at == '(')
			depth++;
		else if (depth && (*at == '>' || *at == ')'))
			depth--;
		else if (!depth && at > text && at[-1] != '.' && separator_length(at))
			vec__push(separators, at - text);
	}
}

/* Leaves out as few namespaces as will do, but not the first. */
static void buf__drop_scopes(struct buf *text, int columns)
{
	int excess = buf__columns(text) - columns;
	u32_vec separators = { 0 };
	size_t end = 0;

	if (excess <= 0)
		return;
	find_separators(buf__str(text), &separators);
	for (size_t i = 1; i < separators.nr; i++) {
		size_t start = separators.items[0];

		end = separators.items[i] + separator_length(text->data + separators.items[i]);
		if (end - start >= (size_t)excess + GAP_COLUMNS)
			break;
	}
	if (end)
		buf__leave_out(text, separators.items[0], end);
	vec__exit(&separators);
}

/* The mark of an inlined function gives way before the function's own name does. */
static void buf__shorten_mark(struct buf *text, int columns)
{
	if (buf__columns(text) <= columns || !str__ends(buf__str(text), INLINED))
		return;
	text->len -= strlen(INLINED);
	buf__puts(text, INLINED_SHORT);
}

/* Returns the length of the longest start of @text that takes at most @columns. */
static size_t buf__fitting_length(const struct buf *text, int columns)
{
	size_t at = 0;

	while (at < text->len) {
		int taken;
		size_t len = text__measure_character(text->data + at, text->len - at, &taken);

		columns -= taken;
		if (columns < 0)
			break;
		at += len;
	}
	return at;
}

static void buf__drop_middle(struct buf *text, int columns)
{
	int room = columns - GAP_COLUMNS, tail_columns;
	size_t head, tail;

	if (room <= 0) {
		text->len = buf__fitting_length(text, columns);
		return;
	}
	head = buf__fitting_length(text, room / 2);
	tail_columns = room - text__columns(text->data, head);
	tail = buf__fitting_length(text, buf__columns(text) - tail_columns);
	/* A wide character may lie across the cut. */
	if (text__columns(text->data + tail, text->len - tail) > tail_columns)
		tail += text__measure_character(text->data + tail, text->len - tail, &(int){ 0 });
	buf__leave_out(text, head, tail);
}

int buf__shorten(struct buf *buf, size_t start, int columns)
{
	int taken = text__columns(buf__str(buf) + start, buf->len - start);
	struct buf text = { 0 };

	if (taken <= columns)
		return taken;
	buf__add(&text, buf->data + start, buf->len - start);
	buf__drop_directories(&text, columns, 1);
	for (int depth = MAX_KEPT_DEPTH; depth >= 0 && buf__columns(&text) > columns; depth--)
		buf__drop_arguments(&text, depth);
	buf__drop_directories(&text, columns, 0);
	buf__drop_scopes(&text, columns);
	buf__shorten_mark(&text, columns);
	if (buf__columns(&text) > columns)
		buf__drop_middle(&text, columns);
	buf->len = start;
	buf__add(buf, text.data, text.len);
	taken = buf__columns(&text);
	buf__exit(&text);
	return taken;
}

/* Returns the columns that the last line of @buf takes up to @end. A colour takes none. */
static int buf__line_columns(const struct buf *buf, size_t end)
{
	const char *stop = buf->data + end, *line = end ? memrchr(buf->data, '\n', end) : NULL;
	int columns = 0;

	for (line = line ? line + 1 : buf->data; line < stop;) {
		const char *colour = memchr(line, '\033', stop - line) ?: stop;
		const char *last = memchr(colour, 'm', stop - colour);

		columns += text__columns(line, colour - line);
		line = last ? last + 1 : stop;
	}
	return columns;
}

void buf__shorten_to_line(struct buf *buf, size_t start, int columns)
{
	if (columns && buf->len > start)
		buf__shorten(buf, start,
			     max(columns - buf__line_columns(buf, start), MIN_NAME_COLUMNS));
}
