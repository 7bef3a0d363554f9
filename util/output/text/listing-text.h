/* SPDX-License-Identifier: GPL-2.0-only */
/* One line of a listing as the browser and the flame graph's page show it. */
#ifndef LIVEPERF_OUTPUT_TEXT_LISTING_TEXT_H
#define LIVEPERF_OUTPUT_TEXT_LISTING_TEXT_H

#include "view/annotation.h"

void listing_line__add_text(const struct listing_line *line, struct buf *out);

#endif
