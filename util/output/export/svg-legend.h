/* SPDX-License-Identifier: GPL-2.0-only */
/* The legend of a still picture: colours with their meanings, and words, in as many rows as it
 * takes. */
#ifndef LIVEPERF_OUTPUT_EXPORT_SVG_LEGEND_H
#define LIVEPERF_OUTPUT_EXPORT_SVG_LEGEND_H

#include "base/buf.h"

/* These are in pixels, and are the frames' too. */
#define SVG_MARGIN     10
#define SVG_ROW_HEIGHT 17
#define SVG_CHAR_WIDTH 6.7

/* Start with the picture's ->width and the first row's ->top. The caller frees ->markup. */
struct svg_legend {
	int width, top;
	double used; /* of the row in hand */
	struct buf markup;
};

/* @fill is a value of that attribute, or NULL for words alone. @label is untrusted. */
void svg_legend__add(struct svg_legend *legend, const char *fill, const char *label);
/* Afterwards ->top is below all that has been added. */
void svg_legend__end_row(struct svg_legend *legend);

#endif
