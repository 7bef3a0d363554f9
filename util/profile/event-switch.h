/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * --switch-on and --switch-off: samples of one event start the part of a recording that counts, and
 * samples of another end it. A zeroed switch is unused.
 *
 * A reader that meets the samples in order calls event_switch__step() for each. Any other first
 * gives it the switching samples and settles it; threads may then share it.
 */
#ifndef LIVEPERF_PROFILE_EVENT_SWITCH_H
#define LIVEPERF_PROFILE_EVENT_SWITCH_H

#include "profile/filter.h"

struct session;

struct event_switch_options {
	const char *on, *off; /* names of events, or NULL */
	bool show;	      /* the samples that switch count too */
};

/* A sample of one of the two events. */
struct switch_mark {
	u64 order; /* its time; its position in a recording without times */
	u32 evsel;
	bool passes, on_afterwards;
};

struct event_switch {
	struct u64map roles; /* by evsel: whether it switches on, off or both */
	bool show, by_time;
	bool on; /* before the first mark, or the next step */
	VEC(struct switch_mark) marks;
};

/* Whatever it returns, call event_switch__exit(). */
int event_switch__init(struct event_switch *sw, const struct event_switch_options *options,
		       const struct recording *recording, struct error *err);
void event_switch__exit(struct event_switch *sw);

static inline bool event_switch__is_used(const struct event_switch *sw)
{
	return sw->roles.nr;
}

/* Moves past a sample of @evsel, and returns whether that sample counts. */
bool event_switch__step(struct event_switch *sw, u32 evsel);

/* Makes a mark of @record if it is a switching sample within the filter's times. */
void event_switch__note(struct event_switch *sw, const struct session *session,
			const struct filter *filter, const struct record *record, u64 position);
/* Notes all the samples of a recording, and settles the switch. */
void event_switch__scan(struct event_switch *sw, const struct session *session,
			const struct filter *filter);
/* Works out what each mark does, and forgets those before @oldest, which no sample will be. */
void event_switch__settle(struct event_switch *sw, u64 oldest);
/* Whether a sample counts, by a switch that is settled. */
bool event_switch__passes(const struct event_switch *sw, u32 evsel, u64 time, u64 position);

#endif
