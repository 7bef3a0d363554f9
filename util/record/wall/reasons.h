/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A reason is why a thread is off its CPU: a state, and the marks (format/wall.h) that go on top of
 * its stack. A look shows it. A sample at a switch has only the kernel's call chain, its cause, so
 * the reason for each cause is learned from a look that fell on the same wait.
 *
 * Zero the table. It belongs to one thread.
 */
#ifndef LIVEPERF_RECORD_WALL_REASONS_H
#define LIVEPERF_RECORD_WALL_REASONS_H

#include "base/strpool.h"
#include "format/wall.h"
#include "host/look.h"

struct reasons {
	struct strpool marks;
	size_t nr_announced;
	struct strpool all; /* each is its state and then its marks, as u64s */
	struct u64map by_cause;
	u64_vec scratch;
};

void reasons__exit(struct reasons *reasons);

/* Returns the address that stands for @name. */
u64 reasons__mark(struct reasons *reasons, const char *name);
/* Appends the records that name the marks which are new since the last call; or with @again all. */
void reasons__announce(struct reasons *reasons, const struct evsel *evsel, bool again,
		       struct buf *out);

/* Returns the id of what @look saw, and learns it for @cause unless that is 0. */
u32 reasons__add(struct reasons *reasons, const struct look *look, u64 cause);
/* Returns NO_ID if it has not been learned. */
u32 reasons__find(const struct reasons *reasons, u64 cause);
/* Appends its marks to @chain, innermost first. */
enum thread_state reasons__unfold(const struct reasons *reasons, u32 id, u64_vec *chain);

#endif
