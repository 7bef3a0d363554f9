/* SPDX-License-Identifier: GPL-2.0-only */
/* How the agent is doing, as a line for its log and as a text file for Prometheus. */
#ifndef LIVEPERF_AGENT_HEALTH_H
#define LIVEPERF_AGENT_HEALTH_H

#include "agent/sender.h"
#include "profile/profile.h"

/* Totals since the agent started. */
struct health {
	u64 periods, samples, lost, unnamed;
	u64 restarts;	/* of the recording */
	u64 names_size; /* which is memory too, though it is not mapped */
	struct spool_totals spool;
	struct sender_totals sender;
	u64 time;		 /* by the monotonic clock */
	u64 cpu_ns, memory_size; /* of this process */
};

/* Adds a period's samples. */
void health__count(struct health *health, const struct profile *profile);
/* Sets the last three members. */
void health__measure(struct health *health);

/* Both append to @out. The line is about what has happened since @before. */
void health__add_line(const struct health *health, const struct health *before, struct buf *out);
void health__add_metrics(const struct health *health, struct buf *out);

#endif
