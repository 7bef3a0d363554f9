/* SPDX-License-Identifier: GPL-2.0-only */
/* Two reports side by side, matched by their text, so that pids and addresses play no part. */
#ifndef LIVEPERF_OUTPUT_TEXT_DIFF_H
#define LIVEPERF_OUTPUT_TEXT_DIFF_H

#include "view/hists.h"

enum diff_mode {
	DIFF_DELTA_ABS, /* the change in share, the largest either way first */
	DIFF_DELTA,
	DIFF_RATIO, /* of the periods */
};

struct diff_options {
	enum diff_mode mode;
	const char *separator;
	bool baseline_only, show_periods, quiet, colour;
	double percent_limit;
	int columns; /* of the terminal; with 0, names stay whole */
};

/* The entry whose share grew most beyond sampling noise. */
struct diff_worst {
	double growth; /* in percentage points; 0 if there is none */
	struct buf name;
};

/* Appends the comparison, and updates @worst. Both sides have the same keys and one event. */
void diff__print(const struct hists *before, const struct hists *after,
		 const struct diff_options *options, struct diff_worst *worst, struct buf *out);

#endif
