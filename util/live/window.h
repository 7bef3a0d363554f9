/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The last few seconds of a recording, which a live session can be shown at any time. Its size is
 * bounded however long the recording runs. One thread at a time may use it.
 */
#ifndef LIVEPERF_LIVE_WINDOW_H
#define LIVEPERF_LIVE_WINDOW_H

#include "live/live.h"

/* Zero it, and fill in the first two. */
struct window {
	struct live *live;
	u64 length; /* in nanoseconds */

	struct buf current;
	VEC(struct pane) panes; /* one for each round, the oldest first */
	size_t size;		/* of their records */
	u64 oldest;		/* no record in the window is older */
	struct buf shown;
};

void window__exit(struct window *window);
/* Records have to come in the order of format/rounds.h. */
void window__add(struct window *window, struct span records);
void window__end_round(struct window *window);
/* Shows the session what the window holds now. Nothing changes for it until the next call. */
int window__show(struct window *window, struct error *err);

#endif
