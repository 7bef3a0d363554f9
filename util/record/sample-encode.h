/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes the samples that the recorder makes itself. It keeps no state. */
#ifndef LIVEPERF_RECORD_SAMPLE_ENCODE_H
#define LIVEPERF_RECORD_SAMPLE_ENCODE_H

#include "format/sample.h"

#define ENCODED_SAMPLE_FIELDS                                                             \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |   \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | \
	 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/*
 * Appends a record in our byte order. @evsel may have no other fields than those above, and the
 * caller sees to it that they fit into a record. A stack dump takes only the room that it fills.
 */
void sample__encode(const struct evsel *evsel, const struct sample *sample, u16 misc,
		    struct buf *out);

#endif
