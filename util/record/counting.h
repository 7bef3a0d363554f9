/* SPDX-License-Identifier: GPL-2.0-only */
/* Events that are counted and not sampled, and perf stat's three layouts for the counts. */
#ifndef LIVEPERF_RECORD_COUNTING_H
#define LIVEPERF_RECORD_COUNTING_H

#include "base/buf.h"
#include "record/evlist.h"

/* The mean and spread of a figure over repeated runs. Zeroed, it has seen none. */
struct tally {
	double runs, mean, squares;
};

void tally__add(struct tally *tally, double value);
/* The standard error of the mean. */
double tally__error(const struct tally *tally);

struct reading {
	u64 value, enabled, running;
};

/* A line of output: an event, on one CPU or (-1) on all. */
struct count {
	struct event *event;
	int cpu;
	struct reading last; /* since the event was opened */
	struct tally value, enabled, running;
};

struct counts {
	VEC(struct count) rows;
	struct tally elapsed, user, system; /* in nanoseconds */
	bool no_scale;
};

/* Sets up the attr for counting. */
void event__configure_counting(struct event *event, bool inherit, bool on_exec);

/* Call it whenever the events have been opened anew. */
void counts__attach(struct counts *counts, const struct evlist *list, const struct target *target,
		    bool per_cpu);
/* Adds a run: what was counted since the last call, and the times, by enum tool_event. */
void counts__read(struct counts *counts, const u64 times[3]);
/* Forgets the runs so far. */
void counts__clear(struct counts *counts);

/* What an event would have counted, had it not shared its counter with others. */
double reading__scaled(const struct reading *reading);

struct counts_layout {
	const char *separator; /* for CSV */
	bool json, big_numbers;
	double time; /* of an interval's end, in seconds; 0 for a summary */
};

void counts__format(const struct counts *counts, const struct counts_layout *layout,
		    struct buf *out);

#endif
