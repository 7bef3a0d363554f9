/* SPDX-License-Identifier: GPL-2.0-only */
/* perf stat's three layouts for counts: text, CSV and JSON. */
#ifndef LIVEPERF_STAT_COUNTS_TEXT_H
#define LIVEPERF_STAT_COUNTS_TEXT_H

#include "base/buf.h"
#include "stat/counting.h"

struct counts_layout {
	const char *separator; /* for CSV */
	bool json, big_numbers;
	double time;	      /* of an interval's end, in seconds; 0 for a summary */
	bool after_intervals; /* a summary in CSV then has a word where they had their time */
};

void counts__format(const struct counts *counts, const struct counts_layout *layout,
		    struct buf *out);
/* The line above intervals in text. */
void counts__add_header(const struct counts *counts, struct buf *out);

#endif
