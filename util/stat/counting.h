/* SPDX-License-Identifier: GPL-2.0-only */
/* Events that are counted and not sampled. */
#ifndef LIVEPERF_STAT_COUNTING_H
#define LIVEPERF_STAT_COUNTING_H

#include "event/evlist.h"
#include "stat/aggregates.h"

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

/* An event in one aggregate; or the instances of an event on several PMUs, summed. */
struct count {
	struct event *event; /* the first of them */
	const char *name;
	bool merged;
	bool supported;			   /* by any of them */
	const struct aggregate *aggregate; /* NULL if the event does not count there */
	struct reading sum, last; /* since the event was opened: now, and at the last reading */
	struct tally value, enabled, running;
};

/* A zeroed one is empty. */
struct counts {
	struct aggregates aggregates;
	VEC(struct count) rows;		    /* for each event, one in each aggregate */
	struct tally elapsed, user, system; /* in nanoseconds */
	const struct evlist *list;
	struct arena names;
	bool no_scale, split_uncore, merge_cores;
};

/* Sets up the attr for counting. */
void event__configure_counting(struct event *event, bool inherit, bool on_exec);

/* Call it whenever the events have been opened anew, with the aggregates set up. */
void counts__attach(struct counts *counts, const struct evlist *list);
void counts__exit(struct counts *counts);
/* Makes the next reading start from when the events were opened. */
void counts__rewind(struct counts *counts);
/* Adds a run: what was counted since the last call, and the times, by enum tool_event. */
void counts__read(struct counts *counts, const u64 times[3]);
/* Forgets the runs so far. */
void counts__clear(struct counts *counts);

/* What an event would have counted, had it not shared its counter with others. */
double reading__scaled(const struct reading *reading);

#endif
