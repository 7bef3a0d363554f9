/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile's samples in the order of time, a window of some thousands at a time.
 *
 *	sample_iter__init(&iter, profile, filter, NULL);
 *	while (sample_iter__next(&iter))
 *		vec__for_each(item, &iter.window) ...
 *	sample_iter__exit(&iter);
 *
 * The profile must have been built with ->iterated. Unless it kept its samples, each window is
 * decoded from the recording again, on every core. An iterator borrows all that it is given, and
 * must not be moved. Threads may share a window, which is valid until the next.
 */
#ifndef LIVEPERF_PROFILE_SAMPLE_ITER_H
#define LIVEPERF_PROFILE_SAMPLE_ITER_H

#include "profile/replay.h"
#include "profile/time-merge.h"

struct window_item {
	const struct profile_sample *sample;
	const struct stack *stacks; /* what the sample's ->stack is an index in */
};

struct sample_iter {
	VEC(struct window_item) window; /* never empty */
	u64 nr_before;			/* how many samples the earlier windows had */
	struct profile_sample previous; /* the last of those; its ->stack means nothing */

	const struct profile *profile;
	const struct filter *filter; /* NULL if it hides nothing */
	struct event_switch *event_switch;
	struct u64map passes; /* the filter's answer, by context and frame */
	size_t window_size;

	/* If the profile kept its samples: their indexes by time. */
	struct keyed *order;
	size_t next;

	/* Otherwise the merge runs one window ahead of the decoding. */
	struct time_merge merge;
	struct merge_window current, ahead;
	struct replay replay;
	VEC(struct sample_block) blocks;
};

/* It gives the samples that @filter and then @event_switch pass. It steps the switch, if any. */
void sample_iter__init(struct sample_iter *iter, const struct profile *profile,
		       const struct filter *filter, struct event_switch *event_switch);
void sample_iter__exit(struct sample_iter *iter);

/* Moves on to the next window. Returns false after the last. */
bool sample_iter__next(struct sample_iter *iter);

/* The sample before the one at @index in the window, or NULL if that is the first of all. */
static inline const struct profile_sample *sample_iter__before(const struct sample_iter *iter,
							       size_t index)
{
	if (index)
		return iter->window.items[index - 1].sample;
	return iter->nr_before ? &iter->previous : NULL;
}

#endif
