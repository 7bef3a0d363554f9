// SPDX-License-Identifier: GPL-2.0-only
#include "profile/spans.h"

#include "base/cursor.h"
#include "format/wall.h"

/* More samples than the first are thinned to about the second. */
#define MOST_UNTHINNED 1250000
#define THINNED_SPANS  250000

/* Where nothing says how far apart samples should be. */
#define USUAL_INTERVAL_NS NSEC_PER_MSEC

/* The time from one sample of a busy thread to its next. */
static u64 evsel__interval(const struct evsel *evsel)
{
	if (!evsel->attr.sample_period || (!evsel->attr.freq && !evsel__is_clock(evsel)))
		return USUAL_INTERVAL_NS;
	if (evsel->attr.freq)
		return max(NSEC_PER_SEC / evsel->attr.sample_freq, 1);
	return min(evsel->attr.sample_period, UINT32_MAX);
}

void span_log__init(struct span_log *log, u64 nr_samples)
{
	*log = (struct span_log){ .stride = 1 };
	if (nr_samples > MOST_UNTHINNED)
		log->stride += nr_samples / THINNED_SPANS;
}

void span_log__exit(struct span_log *log)
{
	buf__exit(&log->packed);
}

void span_log__add(struct span_log *log, const struct evsel *evsel, u32 row, u64 time, u64 period)
{
	u64 length = evsel__counts_time(evsel) ? period : evsel__interval(evsel);
	u64 start = time - min(length, time), end = time;

	if (log->stride > 1) {
		u64 tick = log->stride * evsel__interval(evsel), past_tick = end % tick;

		if (end - start <= past_tick)
			return;
		start = start - start % tick + tick / 2;
		end = end - past_tick + tick / 2;
	}
	buf__uleb(&log->packed, row);
	buf__sleb(&log->packed, end - log->last_end);
	buf__uleb(&log->packed, end - start);
	log->last_end = end;
	log->nr++;
}

void span_log__read(const struct span_log *log, void (*fn)(void *ctx, struct sample_span span),
		    void *ctx)
{
	struct cursor cur = cursor__make(log->packed.data, log->packed.len, false);
	struct sample_span span = { 0 };

	while (cursor__left(&cur)) {
		span.row = cursor__uleb(&cur);
		span.end += cursor__sleb(&cur);
		span.start = span.end - cursor__uleb(&cur);
		fn(ctx, span);
	}
}
