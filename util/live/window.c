// SPDX-License-Identifier: GPL-2.0-only
#include "live/window.h"

#include "base/clock.h"

#define MAX_WINDOW_BYTES (64 << 20)

struct pane {
	u64 closed; /* by the monotonic clock */
	u64 latest; /* the time of the last record by then */
	struct buf records;
};

void window__exit(struct window *window)
{
	vec__for_each(pane, &window->panes)
		buf__exit(&pane->records);
	vec__exit(&window->panes);
	buf__exit(&window->current);
	buf__exit(&window->shown);
}

void window__add(struct window *window, struct span records)
{
	live__note(window->live, records);
	buf__add(&window->current, records.data, records.size);
}

static void window__expire(struct window *window, u64 now)
{
	size_t gone = 0;

	vec__for_each(pane, &window->panes) {
		if (now - pane->closed <= window->length && window->size <= MAX_WINDOW_BYTES)
			break;
		live__retire(window->live, buf__span(&pane->records));
		window->oldest = pane->latest;
		window->size -= pane->records.len;
		buf__exit(&pane->records);
		gone++;
	}
	window->panes.nr -= gone;
	if (gone)
		memmove(window->panes.items, window->panes.items + gone,
			window->panes.nr * sizeof(*window->panes.items));
}

void window__end_round(struct window *window)
{
	struct buf *current = &window->current;
	u64 now = clock__now_ns();

	if (current->len) {
		struct buf copy = { xmemdup(current->data, current->len), current->len,
				    current->len };

		vec__push(&window->panes, (struct pane){ now, window->live->now, copy });
		window->size += current->len;
		current->len = 0;
	}
	window__expire(window, now);
	live__tend(window->live, window->oldest);
}

int window__show(struct window *window, struct error *err)
{
	window->shown.len = 0;
	vec__for_each(pane, &window->panes)
		buf__add(&window->shown, pane->records.data, pane->records.len);
	buf__add(&window->shown, window->current.data, window->current.len);
	return live__look_back(window->live, buf__span(&window->shown), err);
}
