/* SPDX-License-Identifier: GPL-2.0-only */
/* What counters are summed by: all in one, or each CPU, thread, core, die, socket or node. */
#ifndef LIVEPERF_STAT_AGGREGATES_H
#define LIVEPERF_STAT_AGGREGATES_H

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

struct aggregate {
	const char *name; /* "S0-D0-C3", a CPU's number, or a thread's printable name */
	u32 id;		  /* of the thread */
	u32 nr_cpus;
};

/* A zeroed one is empty. The host must outlive it. */
struct aggregates {
	enum aggregation aggregation;
	VEC(struct aggregate) aggregates; /* at least one, in the order in which they are shown */
	struct u64map by_id;		  /* of a CPU or a thread */
};

/* By CPUs, @target is system-wide; by thread, it is attached. */
void aggregates__init(struct aggregates *aggregates, enum aggregation aggregation,
		      struct host *host, const struct target *target);
void aggregates__exit(struct aggregates *aggregates);

/* An index in ->aggregates. */
u32 aggregates__find(const struct aggregates *aggregates, const struct counter *counter);

#endif
