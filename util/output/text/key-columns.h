/* SPDX-License-Identifier: GPL-2.0-only */
/* How wide the columns of a table's sort keys are, and how a text goes into one. */
#ifndef LIVEPERF_OUTPUT_TEXT_KEY_COLUMNS_H
#define LIVEPERF_OUTPUT_TEXT_KEY_COLUMNS_H

#include "view/sort-keys.h"

#define COLUMN_GAP 2

/* What becomes of a text that is wider than its column. */
enum overflow {
	OVERFLOW_WHOLE,	  /* it pushes the rest of its line to the right */
	OVERFLOW_CUT,	  /* it loses its end, as in perf */
	OVERFLOW_SHORTEN, /* it loses its middle */
};

struct key_column {
	const struct sort_key *key;
	int width;
	enum overflow overflow;
};

/*
 * Narrows columns that are as wide as their longest text. On a terminal those of names share the
 * @room that the figures and the gaps leave. Elsewhere only their padding is limited. A column of
 * OVERFLOW_CUT keeps its width.
 */
void key_columns__narrow(struct key_column *columns, size_t nr, bool on_terminal, int room);
/* Appends @text without padding, and returns how much of the width it has taken. */
int key_column__add_text(const struct key_column *column, const char *text, struct buf *out);

#endif
