/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When each sample was taken, for a view in time order. A span is the stretch of its thread's time
 * that a sample stands for, and takes about eight bytes.
 *
 * Too many samples are thinned, as if by a clock that is ->stride times slower. A sample is kept if
 * that clock ticks during it, and then stands for the whole tick. So a gap of a tick stays a gap.
 *
 * Each thread that collects samples writes a log of its own, and numbers rows as it likes.
 */
#ifndef LIVEPERF_PROFILE_SPANS_H
#define LIVEPERF_PROFILE_SPANS_H

#include "format/evsel.h"

struct sample_span {
	u64 start, end;
	u32 row;
};

struct span_log {
	u32 stride;
	struct buf packed;
	size_t nr;
	u64 last_end;
};

/* @nr_samples is about how many all logs together will be given. */
void span_log__init(struct span_log *log, u64 nr_samples);
void span_log__exit(struct span_log *log);

/* Takes a sample of @evsel that was taken at @time. */
void span_log__add(struct span_log *log, const struct evsel *evsel, u32 row, u64 time, u64 period);

void span_log__read(const struct span_log *log, void (*fn)(void *ctx, struct sample_span span),
		    void *ctx);

#endif
