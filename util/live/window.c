// SPDX-License-Identifier: GPL-2.0-only
#include "live/window.h"

#include "base/clock.h"

#define MAX_WINDOW_BYTES (64 << 20)
/* By how much the past may outgrow a fresh description of the machine before it is made anew. */
#define PAST_SLACK (4 << 20)

struct pane {
	u64 closed;
	struct buf records;
};

struct window {
	struct stage stage;
	struct recorder *rec;
	u64 length;
	struct buf past; /* side-band records from before the first pane */
	size_t fresh_size;
	bool describing; /* what arrives is a description of the machine, and goes to ->past */
	VEC(struct pane) panes;
	struct buf current, snapshot;
	size_t bytes;
};

static struct window *to_window(struct stage *stage)
{
	return container_of(stage, struct window, stage);
}

static void add_sideband(struct buf *out, struct span records, struct buf *samples)
{
	struct record record;

	while (records__next(&records, &record)) {
		if (record.type != PERF_RECORD_SAMPLE && record.type != PERF_RECORD_LOST &&
		    record.type != PERF_RECORD_EXIT && record.type != RECORD_CALLCHAIN_DEFERRED)
			buf__add(out, record.data, record.size);
		else if (samples)
			buf__add(samples, record.data, record.size);
	}
}

static struct span window__process(struct stage *stage, struct span records)
{
	struct window *window = to_window(stage);

	if (window->describing)
		add_sideband(&window->past, records, &window->current);
	else
		buf__add(&window->current, records.data, records.size);
	return records;
}

static void window__expire(struct window *window, u64 now)
{
	size_t gone = 0;

	for (;
	     gone < window->panes.nr && (now - window->panes.items[gone].closed > window->length ||
					 window->bytes > MAX_WINDOW_BYTES);
	     gone++) {
		struct buf *records = &window->panes.items[gone].records;

		add_sideband(&window->past, buf__span(records), NULL);
		window->bytes -= records->len;
		buf__exit(records);
	}
	window->panes.nr -= gone;
	if (gone)
		memmove(window->panes.items, window->panes.items + gone,
			window->panes.nr * sizeof(*window->panes.items));
}

static int window__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	struct window *window = to_window(stage);
	u64 now = clock__now_ns();

	if (window->current.len) {
		vec__push(&window->panes, (struct pane){ now, window->current });
		window->bytes += window->current.len;
		window->current = (struct buf){ 0 };
	}
	window__expire(window, now);
	return 0;
}

static void window__exit(struct stage *stage)
{
	struct window *window = to_window(stage);

	vec__for_each(pane, &window->panes)
		buf__exit(&pane->records);
	vec__exit(&window->panes);
	buf__exit(&window->past);
	buf__exit(&window->current);
	buf__exit(&window->snapshot);
}

static const struct stage_ops window_stage = {
	.name = "window",
	.size = sizeof(struct window),
	.process = window__process,
	.end_round = window__end_round,
	.exit = window__exit,
};

struct window *window__new(struct recorder *rec, u64 length_ns)
{
	struct window *window = to_window(recorder__add_sink(rec, &window_stage));

	window->rec = rec;
	window->length = length_ns;
	return window;
}

/* Replaces a long history of processes that are gone with what is there now. */
static void window__forget_past(struct window *window)
{
	if (window->past.len <= 2 * window->fresh_size + PAST_SLACK)
		return;
	window->past.len = 0;
	window->describing = true;
	recorder__describe(window->rec);
	window->describing = false;
	window->fresh_size = window->past.len;
}

int window__open_session(struct window *window, const struct session_options *options,
			 struct session *session, struct error *err)
{
	window__forget_past(window);
	session__open_live(session, options);
	vec__for_each(evsel, &window->stage.layout->evsels) {
		int ret = recording__add_evsel(&session->recording, evsel, err);

		if (ret)
			return ret;
	}
	window->snapshot.len = 0;
	buf__add(&window->snapshot, window->past.data, window->past.len);
	vec__for_each(pane, &window->panes)
		buf__add(&window->snapshot, pane->records.data, pane->records.len);
	return session__feed(session, buf__span(&window->snapshot), err);
}
