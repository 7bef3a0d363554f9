/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of the events that the kernel defines for every machine. */
#ifndef LIVEPERF_EVENT_EVENT_NAMES_H
#define LIVEPERF_EVENT_EVENT_NAMES_H

#include "base/buf.h"
#include "format/perf-data.h"

/* Not the kernel's: figures that perf stat measures by itself. */
#define EVENT_TYPE_TOOL UINT32_MAX

enum tool_event {
	TOOL_DURATION_TIME,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
};

struct event_name {
	const char *name, *alias;
	u32 type;
	u64 config;
};

/* Ends with a NULL name. */
extern const struct event_name event_names[];

/* Looks among event_names and the cache events, such as L1-dcache-load-misses. */
bool event_name__parse(const char *name, u32 *type, u64 *config);

/* Appends the name of a cache event; false if there is no such combination. */
bool event_name__format_cache(unsigned int cache, unsigned int op, unsigned int result,
			      struct buf *out);

#endif
