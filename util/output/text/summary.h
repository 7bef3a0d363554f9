/* SPDX-License-Identifier: GPL-2.0-only */
/* A summary as one screen of text. */
#ifndef LIVEPERF_OUTPUT_TEXT_SUMMARY_H
#define LIVEPERF_OUTPUT_TEXT_SUMMARY_H

#include "view/summary/summary.h"

#define MAX_SUMMARY_LINES 60

/* @columns is the width of the terminal, or 0 if the text goes elsewhere. */
void summary__print(const struct summary *summary, int columns, struct buf *out);

#endif
