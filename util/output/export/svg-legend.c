// SPDX-License-Identifier: GPL-2.0-only
#include "output/export/svg-legend.h"

#include "base/markup.h"

#define SWATCH_SIZE 12
#define SWATCH_ROOM (SWATCH_SIZE + 5)
#define KEY_SPACING 16
#define BASELINE    10

void svg_legend__end_row(struct svg_legend *legend)
{
	if (legend->used)
		legend->top += SVG_ROW_HEIGHT;
	legend->used = 0;
}

void svg_legend__add(struct svg_legend *legend, const char *fill, const char *label)
{
	double indent = fill ? SWATCH_ROOM : 0, width = indent + strlen(label) * SVG_CHAR_WIDTH, x;

	if (legend->used + width > legend->width - 2 * SVG_MARGIN)
		svg_legend__end_row(legend);
	x = SVG_MARGIN + legend->used;
	if (fill)
		buf__printf(
			&legend->markup,
			"<rect x=\"%.1f\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"2\" fill=\"%s\"/>",
			x, legend->top, SWATCH_SIZE, SWATCH_SIZE, fill);
	buf__printf(&legend->markup, "<text x=\"%.1f\" y=\"%d\">", x + indent,
		    legend->top + BASELINE);
	buf__add_xml(&legend->markup, label, strlen(label));
	buf__puts(&legend->markup, "</text>\n");
	legend->used += width + KEY_SPACING;
}
