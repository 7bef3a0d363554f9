/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hybrid CPU has a PMU for each kind of core, and a recording made there has each hardware
 * event once for each of them. This tells which of those PMUs an event is on, and what the event
 * is called without it. It keeps no state.
 */
#ifndef LIVEPERF_FORMAT_CORE_PMU_H
#define LIVEPERF_FORMAT_CORE_PMU_H

#include "base/strpool.h"
#include "format/env.h"
#include "format/evsel.h"

/* What a recording's header says of its PMUs. */
struct core_pmus {
	struct strpool listed; /* the names in its hybrid topology */
	struct strpool names;  /* of all its PMUs, printable */
	struct u64map name_by_type;
};

void core_pmus__init(struct core_pmus *pmus, const struct env *env);
void core_pmus__exit(struct core_pmus *pmus);

/* An event's name taken apart. "cpu_core/cycles,period=9/u" gives the values shown. */
struct event_parts {
	const char *pmu;       /* "cpu_core"; NULL unless it is one kind of core's */
	const char *stem;      /* "cycles/period=9/" */
	const char *modifiers; /* "u" */
};

/* Takes an event's name apart. The resulting strings are in @arena, or are parts of @name. */
struct event_parts core_pmus__split_name(const struct core_pmus *pmus, const char *name,
					 struct arena *arena);
/* Takes a recorded event's name apart. Its attributes may give the PMU if the name does not. */
struct event_parts core_pmus__split_event(const struct core_pmus *pmus, const struct evsel *evsel,
					  struct arena *arena);
/* Returns the name that the event has on a CPU with one kind of core, such as "cycles:u". */
const char *event_parts__plain_name(const struct event_parts *parts, struct arena *arena);

#endif
