/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One event of a profile in a few figures: where the time went, the hottest functions, and how far
 * to trust them. The profile must outlive it.
 */
#ifndef LIVEPERF_VIEW_SUMMARY_SUMMARY_H
#define LIVEPERF_VIEW_SUMMARY_SUMMARY_H

#include "view/summary/heavy-path.h"
#include "view/summary/hot-functions.h"

struct summary {
	const struct profile *profile;
	const struct view_event *event;
	bool hides_runtime; /* some samples are charged to a frame of a language */
	bool has_stacks, has_states;

	u64 period, count; /* of what the filter passes, which all shares are of */
	u64 unfiltered_period;
	u64 duration; /* from the first sample to the last, within --time; 0 if they have no times
		       */
	u32 nr_processes, nr_threads, nr_idle_threads;
	u64 idle_period;
	struct breakdown languages, states, libraries, commands;
	struct breakdown other_events; /* by their numbers of samples */

	struct hot_function functions[MAX_HOT_FUNCTIONS];
	size_t nr_functions;
	struct heavy_path path;

	u64 unnamed;		       /* the period of samples in code that has no name */
	u64 sampled;		       /* of those that are estimates */
	double squares;		       /* the sum of the squares of their periods */
	u64 stacks_weight, cut_weight; /* of any event; 0 if they do not say how they end */
};

/* Sets what a summary needs of a profile. */
void summary__prepare(struct profile_options *options);
void summary__build(struct summary *summary, const struct profile *profile,
		    const struct summary_options *options);
void summary__exit(struct summary *summary);

/*
 * Returns how many points a function's self share may be off by chance, at 95% confidence. For
 * NULL it returns the most that any share may be.
 */
double summary__error(const struct summary *summary, const struct hot_function *function);

#endif
