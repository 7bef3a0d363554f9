/* SPDX-License-Identifier: GPL-2.0-only */
/* A sum of periods, in the unit of its event. */
#ifndef LIVEPERF_OUTPUT_AMOUNT_H
#define LIVEPERF_OUTPUT_AMOUNT_H

#include "format/wall.h"
#include "profile/view-events.h"

/* Appends "1.250 s", or "4096 events". */
static inline void evsel__add_amount(const struct evsel *evsel, u64 period, struct buf *out)
{
	if (evsel__counts_time(evsel))
		buf__printf(out, "%.3f s", (double)period / NSEC_PER_SEC);
	else
		buf__printf(out, "%" PRIu64 " event%s", period, period == 1 ? "" : "s");
}

#endif
