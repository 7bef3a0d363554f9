/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When each sample was taken, for a view in time order. A span is the stretch of its thread's time
 * that a sample stands for, and takes about eight bytes.
 *
 * A recording with too many samples is thinned. Then one sample in ->stride has a span, which also
 * takes in those of its thread that follow without a gap. What is kept depends only on the file.
 *
 * Each thread that collects samples writes a log of its own, and numbers rows as it likes.
 */
#ifndef LIVEPERF_PROFILE_SPANS_H
#define LIVEPERF_PROFILE_SPANS_H

#include "format/recording.h"

/* How much later than it was due a sample may come. */
#define MOST_JITTER_NS NSEC_PER_MSEC

struct sample_span {
	u64 start, end;
	u32 row;
};

struct span_log {
	u32 stride;
	struct buf packed;
	u64 last_end;
	VEC(struct open_span) open; /* by context */
};

/* How long a sample of @evsel is taken to have lasted. */
u64 evsel__sample_length(const struct evsel *evsel, u64 period);

/* Whether no sample is missing between one that ended at @before and one from @start to @end. */
static inline bool span__follows(u64 before, u64 start, u64 end)
{
	return before <= end &&
	       (start <= before || start - before <= min((end - start) / 2, MOST_JITTER_NS));
}

void span_log__init(struct span_log *log, const struct recording *recording);
void span_log__exit(struct span_log *log);

/* Takes a sample of @context, which is at @position in @chunk. A chunk's samples come in order. */
void span_log__add(struct span_log *log, u32 context, struct sample_span span, u32 chunk,
		   u64 position);
/* Adds a span that thinning must leave as it is. */
void span_log__add_whole(struct span_log *log, struct sample_span span);
/* Comes after the last span, and before reading. */
void span_log__finish(struct span_log *log);

void span_log__read(const struct span_log *log, void (*fn)(void *ctx, struct sample_span span),
		    void *ctx);

#endif
