/* SPDX-License-Identifier: GPL-2.0-only */
/* Names and paths for a screen that they do not fit on. Texts are printable UTF-8. */
#ifndef LIVEPERF_OUTPUT_SHORTEN_H
#define LIVEPERF_OUTPUT_SHORTEN_H

#include "base/buf.h"

/* However little room is left on a line, a name gets this much. Less would say nothing. */
#define MIN_NAME_COLUMNS 24

/* Returns how many columns of a terminal the first @len bytes of @text take. */
int text__columns(const char *text, size_t len);

/*
 * Shortens what @buf has from @start on, until it takes at most @columns. "..." stands for what
 * is left out. That is first the directories of a path, then the arguments of a template or a
 * method, then namespaces, and only then the middle of the rest. Returns the columns that the text
 * now takes.
 */
int buf__shorten(struct buf *buf, size_t start, int columns);

/*
 * Shortens the name that ends @buf from @start on, so that its line takes at most @columns.
 * With 0 for @columns it stays whole.
 */
void buf__shorten_to_line(struct buf *buf, size_t start, int columns);

#endif
