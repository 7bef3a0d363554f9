/* SPDX-License-Identifier: GPL-2.0-only */
/* The terms between an event's slashes: those of every event, and those that its PMU defines. */
#ifndef LIVEPERF_EVENT_EVENT_TERMS_H
#define LIVEPERF_EVENT_EVENT_TERMS_H

#include "event/evlist.h"
#include "event/vendor-events.h"

/* Applies "event=0x3c,inv,period=1000" to @event. A term may be the name of a PMU's event. */
int event__apply_terms(struct event *event, struct evlist *list, const char *terms,
		       struct error *err);

void event__set_encoding(struct event *event, const struct vendor_encoding *encoding);

/* The terms that define the event @name of @pmu, or NULL. */
const char *pmu__find_event(const struct pmu *pmu, struct host *host, const char *name);
/* Whether a file in a PMU's events directory is an event, and not the unit or scale of one. */
bool pmu__is_event_file(const char *name);

/* "any_call,u" as a branch_sample_type. */
int branch_filter__parse(const char *text, u64 *mask, struct error *err);

#endif
