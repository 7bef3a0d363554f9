/* SPDX-License-Identifier: GPL-2.0-only */
/* What counters are summed by: all in one, or each CPU, thread, core, die, socket or node. */
#ifndef LIVEPERF_STAT_COUNT_PLACES_H
#define LIVEPERF_STAT_COUNT_PLACES_H

#include "event/evlist.h"

enum aggregation {
	AGGREGATE_ALL,
	AGGREGATE_CPU,
	AGGREGATE_THREAD,
	/* These join CPUs. */
	AGGREGATE_CORE,
	AGGREGATE_DIE,
	AGGREGATE_SOCKET,
	AGGREGATE_NODE,
};

struct count_place {
	const char *name; /* "S0-D0-C3", a CPU's number, or a thread's printable name */
	u32 id;		  /* of the thread */
	u32 nr_cpus;
};

/* A zeroed one is empty. The host must outlive it. */
struct count_places {
	enum aggregation aggregation;
	VEC(struct count_place) places; /* at least one, in the order in which they are shown */
	struct u64map by_id;		/* of a CPU or a thread */
};

/* By CPUs, @target is system-wide; by thread, it is attached. */
void count_places__init(struct count_places *places, enum aggregation aggregation,
			struct host *host, const struct target *target);
void count_places__exit(struct count_places *places);

/* An index in ->places. */
u32 count_places__find(const struct count_places *places, const struct counter *counter);

#endif
