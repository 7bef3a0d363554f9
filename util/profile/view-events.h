/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording's events as views show them. Evsels that differ only in their core PMU, such as
 * cpu_core/cycles/ and cpu_atom/cycles/, are the parts of one event; any other evsel is an event by
 * itself. The table points into its recording. Once it is filled, threads may share it.
 */
#ifndef LIVEPERF_PROFILE_VIEW_EVENTS_H
#define LIVEPERF_PROFILE_VIEW_EVENTS_H

#include "format/core-pmu.h"
#include "format/recording.h"

struct view_event {
	const char *name;	   /* its evsel's, or what its parts' names have in common */
	const struct evsel *evsel; /* its first part */
	u32 index;
	u32 nr_parts;
	/* Of the group that it leads, itself included; 0 for no group. The others follow it. */
	u32 nr_members;
	const char *group_name;
};

/* One evsel, as a part of its event. */
struct view_part {
	struct event_parts name;
	u32 event;
	u32 next;   /* the event's next evsel, or NO_ID */
	u64 period; /* of all its samples; summed only where some event has several parts */
};

struct view_events {
	VEC(struct view_event) list;
	struct view_part *parts; /* by evsel */
	const struct recording *recording;
	struct core_pmus pmus;
	bool split;
	struct u64map first_by_name; /* an index in the list, by the hash of a name */
	struct arena arena;
};

/* With @split, each evsel is an event. A zeroed table may be given to view_events__exit(). */
void view_events__init(struct view_events *events, const struct recording *recording, bool split);
void view_events__exit(struct view_events *events);

static inline const struct view_event *view_events__of(const struct view_events *events, u32 evsel)
{
	return &events->list.items[events->parts[evsel].event];
}

static inline bool view_events__merge_any(const struct view_events *events)
{
	return events->list.nr < events->recording->evsels.nr;
}

/*
 * Appends to @evsels those that the user means by @name: all the parts of an event, or with a PMU
 * in @name only that part. Where no name matches exactly, modifiers may be left out. Returns the
 * event, or NULL if there is none.
 */
const struct view_event *view_events__find(const struct view_events *events, const char *name,
					   u32_vec *evsels);
/* The event here that counts what @wanted of the table @others does, or NULL. */
const struct view_event *view_events__find_alike(const struct view_events *events,
						 const struct view_events *others,
						 const struct view_event *wanted);

/* Adds "cpu_atom 3.20%, cpu_core 96.80%", by period. */
void view_events__add_shares(const struct view_events *events, const struct view_event *event,
			     struct buf *out);

#endif
