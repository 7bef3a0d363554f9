/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The weight of one event, summed by whatever a caller makes of the profile's sites: functions,
 * say, or lines. A sample counts once for a key, however often its stack has it.
 *
 * It borrows its profile, which must have rows. Once initialized it is only read.
 */
#ifndef LIVEPERF_VIEW_SITE_SUMS_H
#define LIVEPERF_VIEW_SITE_SUMS_H

#include "profile/filter.h"

/* These are periods. */
struct site_sum {
	u64 self;
	u64 in_language; /* what ->self would be with --lang-only; 0 for a runtime's own code */
	u64 total;
};

struct site_sums {
	const struct profile *profile;
	u64 total;
	/* The stacks that have samples in or beneath them, as a tree. */
	struct weighted_stack *stacks;
	u32 first_root;
	u64 *without_stack; /* by frame */
};

/* Takes the rows of @event that pass @filter, which may be NULL. */
void site_sums__init(struct site_sums *sums, const struct profile *profile,
		     const struct filter *filter, u32 event);
void site_sums__exit(struct site_sums *sums);

/* Returns a sum for each of @nr_keys, to be freed. A site whose key is NO_ID counts for none. */
struct site_sum *site_sums__add_up(const struct site_sums *sums, const u32 *key_by_site,
				   size_t nr_keys);

#endif
