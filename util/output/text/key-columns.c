// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/key-columns.h"

#include "output/shorten.h"

#define MAX_PADDED_WIDTH 80

static bool key_column__can_shrink(const struct key_column *column)
{
	int least = column->key->room == ROOM_LARGE ? MIN_NAME_COLUMNS : 0;

	return column->overflow == OVERFLOW_SHORTEN &&
	       column->width > max(least, (int)strlen(column->key->header));
}

/* Returns the column that is the widest for its claim to room and can give some up, or NULL. */
static struct key_column *key_columns__find_widest(struct key_column *columns, size_t nr)
{
	struct key_column *widest = NULL;

	for (struct key_column *column = columns; column < columns + nr; column++) {
		if (key_column__can_shrink(column) &&
		    (!widest ||
		     column->width * widest->key->room > widest->width * column->key->room))
			widest = column;
	}
	return widest;
}

void key_columns__narrow(struct key_column *columns, size_t nr, bool on_terminal, int room)
{
	int most = on_terminal ? max(room, MIN_NAME_COLUMNS) : MAX_PADDED_WIDTH;

	for (struct key_column *column = columns; column < columns + nr; column++) {
		if (column->overflow != OVERFLOW_CUT && column->key->room) {
			column->width = min(column->width, most);
			column->overflow = on_terminal ? OVERFLOW_SHORTEN : OVERFLOW_WHOLE;
		}
		room -= column->width;
	}
	for (; room < 0; room++) {
		struct key_column *widest = key_columns__find_widest(columns, nr);

		if (!widest)
			break;
		widest->width--;
	}
}

int key_column__add_text(const struct key_column *column, const char *text, struct buf *out)
{
	size_t start = out->len;

	buf__add(out, text,
		 column->overflow == OVERFLOW_CUT ? strnlen(text, column->width) : strlen(text));
	if (column->overflow == OVERFLOW_SHORTEN)
		return buf__shorten(out, start, column->width);
	return (int)(out->len - start);
}
