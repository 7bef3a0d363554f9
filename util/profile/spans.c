// SPDX-License-Identifier: GPL-2.0-only
#include "profile/spans.h"

#include "base/cursor.h"
#include "base/hash.h"
#include "format/wall.h"

/* A recording with more samples than the first is thinned to about the second. */
#define MOST_UNTHINNED 1250000
#define THINNED_SPANS  250000

/* Where nothing says how far apart samples should be. */
#define USUAL_LENGTH_NS NSEC_PER_MSEC

/* The last span that one context kept. */
struct open_span {
	struct sample_span span;
	u32 chunk; /* plus one */
	u32 nr_to_drop;
	bool can_grow;
};

u64 evsel__sample_length(const struct evsel *evsel, u64 period)
{
	if (evsel__counts_time(evsel))
		return period;
	if (evsel->attr.freq && evsel->attr.sample_freq)
		return NSEC_PER_SEC / evsel->attr.sample_freq;
	return USUAL_LENGTH_NS;
}

void span_log__init(struct span_log *log, const struct recording *recording)
{
	u64 nr = 0;

	vec__for_each(chunk, &recording->chunks)
		nr += chunk->nr_samples;
	*log = (struct span_log){ .stride = nr > MOST_UNTHINNED ? nr / THINNED_SPANS + 1 : 1 };
}

void span_log__exit(struct span_log *log)
{
	buf__exit(&log->packed);
	vec__exit(&log->open);
}

void span_log__add_whole(struct span_log *log, struct sample_span span)
{
	buf__uleb(&log->packed, span.row);
	buf__sleb(&log->packed, span.end - log->last_end);
	buf__uleb(&log->packed, span.end - span.start);
	log->last_end = span.end;
}

static void span_log__close(struct span_log *log, struct open_span *open)
{
	if (open->can_grow)
		span_log__add_whole(log, open->span);
	open->can_grow = false;
}

void span_log__add(struct span_log *log, u32 context, struct sample_span span, u32 chunk,
		   u64 position)
{
	struct open_span *open;

	if (log->stride == 1) {
		span_log__add_whole(log, span);
		return;
	}
	while (log->open.nr <= context)
		vec__push(&log->open, (struct open_span){ 0 });
	open = &log->open.items[context];
	/* Chunks fall to any thread, so each starts afresh, and with no favour for its first. */
	if (open->chunk != chunk + 1) {
		span_log__close(log, open);
		open->chunk = chunk + 1;
		open->nr_to_drop = hash_pair(position, 0) % log->stride;
	}
	if (!open->nr_to_drop) {
		span_log__close(log, open);
		*open = (struct open_span){ span, chunk + 1, log->stride - 1, true };
		return;
	}
	open->nr_to_drop--;
	if (open->can_grow && span__follows(open->span.end, span.start, span.end))
		open->span.end = span.end;
	else
		span_log__close(log, open);
}

void span_log__finish(struct span_log *log)
{
	vec__for_each(open, &log->open)
		span_log__close(log, open);
	vec__exit(&log->open);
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
