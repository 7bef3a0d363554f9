/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recorder's sink for the agent. It gathers the records of a period, which ends when a slice
 * does, and has them named on a thread of its own. A period that is due while the one before is
 * still being named goes on until the next slice ends.
 */
#ifndef LIVEPERF_AGENT_PERIODS_H
#define LIVEPERF_AGENT_PERIODS_H

#include "agent/roster.h"
#include "record/recorder.h"

struct period {
	const struct profile *profile; /* with stacks, lines and inlined functions */
	attendee_vec attendees;
	u64 start, duration; /* in nanoseconds, the first since 1970 */
	u64 lost;	     /* records */
	u64 names_size;	     /* of the frame dumps at its end */
	bool is_last;	     /* of this recording */
};

struct periods_options {
	struct session_options session;
	struct profile_options profile;
	/* Called on the naming thread, for one period at a time. */
	void (*take)(void *ctx, const struct period *period);
	void *ctx;
};

/* @rec is prepared and not started. The last period has been taken when it has finished. */
void recorder__add_periods(struct recorder *rec, const struct periods_options *options);

#endif
