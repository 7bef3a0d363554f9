/* SPDX-License-Identifier: GPL-2.0-only */
/* Tracepoints in tracefs, and the description of them that a recording carries. */
#ifndef LIVEPERF_EVENT_TRACEPOINT_H
#define LIVEPERF_EVENT_TRACEPOINT_H

#include "base/buf.h"
#include "event/evlist.h"

/* The strings are the host's. */
struct tracepoint {
	const char *system, *name;
	u64 id;
};

typedef VEC(struct tracepoint) tracepoint_vec;

/* Appends those that match "system:event", where both may be globs. None is an error. */
int tracepoints__find(struct host *host, const char *pattern, tracepoint_vec *found,
		      struct error *err);

/* FEATURE_TRACING_DATA for the tracepoints in @list; false if it has none. */
bool tracepoints__encode(const struct evlist *list, struct buf *out);

#endif
