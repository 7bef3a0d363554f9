/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions with the most self time, and how that divides among their lines and callers. */
#ifndef LIVEPERF_VIEW_SUMMARY_HOT_FUNCTIONS_H
#define LIVEPERF_VIEW_SUMMARY_HOT_FUNCTIONS_H

#include "view/summary/attribution.h"
#include "view/summary/breakdown.h"

#define MAX_HOT_FUNCTIONS 12

/* Each breakdown is of its self time. */
struct hot_function {
	const char *name, *dso, *language;
	bool of_language;
	u64 self, total, count;
	u64 inlined; /* the part of ->self that is in inlined copies */
	u64 sampled; /* and the part that is estimated from samples, as a wait is not */
	struct breakdown lines;
	struct breakdown callers; /* by the line of the call */
	struct breakdown hidden; /* the runtime's functions that the samples were really taken in */
	struct breakdown states;
};

/* Returns how many there are, the hottest first. The attribution must be finished. */
size_t hot_functions__find(struct hot_function functions[MAX_HOT_FUNCTIONS],
			   struct attribution *attribution);
void hot_function__exit(struct hot_function *function);

#endif
