// SPDX-License-Identifier: GPL-2.0-only
#include "record/stages/window.h"

#include "base/clock.h"
#include "record/recorder-stream.h"

#define MAX_WINDOW_BYTES (64 << 20)
/* By how much the past may outgrow a fresh description of the machine before it is made anew. */
#define PAST_SLACK (4 << 20)

struct pane {
	u64 closed;
	struct buf records;
};

struct window {
	struct record_hook hook;
	u64 length;
	struct buf past; /* side-band records from before the first pane */
	size_t fresh_size;
	bool describing; /* what arrives is a description of the machine, and goes to ->past */
	VEC(struct pane) panes;
	struct buf current, snapshot;
	size_t bytes;
};

static struct window *to_window(struct record_hook *hook)
{
	return container_of(hook, struct window, hook);
}

static void add_sideband(struct buf *out, struct span records, struct buf *samples)
{
	struct perf_event_header header;
	struct span record;

	while (records__next(&records, &header, &record)) {
		if (header.type != PERF_RECORD_SAMPLE && header.type != PERF_RECORD_LOST &&
		    header.type != PERF_RECORD_EXIT && header.type != RECORD_CALLCHAIN_DEFERRED)
			buf__add(out, record.data, record.size);
		else if (samples)
			buf__add(samples, record.data, record.size);
	}
}

static void window__records(struct record_hook *hook, struct recorder *rec __maybe_unused,
			    struct span *records)
{
	struct window *window = to_window(hook);

	if (window->describing)
		add_sideband(&window->past, *records, &window->current);
	else
		buf__add(&window->current, records->data, records->size);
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

static int window__round(struct record_hook *hook, struct recorder *rec __maybe_unused,
			 struct error *err __maybe_unused)
{
	struct window *window = to_window(hook);
	u64 now = clock__now_ns();

	if (window->current.len) {
		vec__push(&window->panes, (struct pane){ now, window->current });
		window->bytes += window->current.len;
		window->current = (struct buf){ 0 };
	}
	window__expire(window, now);
	return 0;
}

static void window__destroy(struct record_hook *hook)
{
	struct window *window = to_window(hook);

	vec__for_each(pane, &window->panes)
		buf__exit(&pane->records);
	vec__exit(&window->panes);
	buf__exit(&window->past);
	buf__exit(&window->current);
	buf__exit(&window->snapshot);
	free(window);
}

struct record_hook *window_hook__new(u64 length_ns)
{
	struct window *window = xcalloc(1, sizeof(*window));

	window->hook = (struct record_hook){ .records = window__records,
					     .round = window__round,
					     .destroy = window__destroy };
	window->length = length_ns;
	return &window->hook;
}

/* Replaces a long history of processes that are gone with what is there now. */
static int window__forget_past(struct window *window, struct recorder *rec, struct error *err)
{
	int ret;

	if (window->past.len <= 2 * window->fresh_size + PAST_SLACK)
		return 0;
	window->past.len = 0;
	window->describing = true;
	ret = recorder__synthesize(rec, err);
	window->describing = false;
	window->fresh_size = window->past.len;
	return ret;
}

static void evsel__name_and_group(struct evsel *evsel, const struct evlist *list,
				  const struct event *event)
{
	evsel->name = event->name;
	evsel->leader = evlist__index(list, event->leader);
	evsel->nr_members = event->nr_members > 1 ? event->nr_members : 0;
	evsel->group_name = event->group_name;
}

int window_hook__open_session(struct record_hook *hook, struct recorder *rec,
			      const struct session_options *options, struct session *session,
			      struct error *err)
{
	struct window *window = to_window(hook);
	struct recording *recording = &session->recording;
	int ret = window__forget_past(window, rec, err);
	u64_vec ids = { 0 };

	session__open_live(session, options);
	evlist__for_each(event, &rec->events) {
		event__list_ids(event, &ids);
		ret = ret   ?:
			      recording__add_event(
				      recording,
				      (struct span){ (const u8 *)&event->attr,
						     sizeof(event->attr) },
				      (struct span){ (const u8 *)ids.items, ids.nr * sizeof(u64) },
				      err);
		if (!ret)
			evsel__name_and_group(vec__last(&recording->evsels), &rec->events, event);
	}
	vec__exit(&ids);
	window->snapshot.len = 0;
	buf__add(&window->snapshot, window->past.data, window->past.len);
	vec__for_each(pane, &window->panes)
		buf__add(&window->snapshot, pane->records.data, pane->records.len);
	return ret ?: session__feed(session, buf__span(&window->snapshot), err);
}
