/* SPDX-License-Identifier: GPL-2.0-only */
/* The list of events that a recording opens: the user's, the default one, and those of its own. */
#ifndef LIVEPERF_RECORD_RECORD_EVENTS_H
#define LIVEPERF_RECORD_RECORD_EVENTS_H

#include "record/record-options.h"

/* As evlist__parse(), but the names that end in .c or .o go to @probes. The list owns them. */
int evlist__parse_with_probes(struct evlist *list, const char *text, str_vec *probes,
			      struct error *err);

/*
 * Adds the default event if @list is empty, and those of --switch-output-event. Then configures
 * them all, and makes one the tracking event, which reports tasks and mappings.
 */
int evlist__prepare_recording(struct evlist *list, const struct record_options *options,
			      const struct target *target, struct error *err);
/* Appends the events in @text, configured as the others are. */
int evlist__add_recorded(struct evlist *list, const char *text,
			 const struct record_options *options, const struct target *target,
			 struct error *err);
/* Lets readers tell the events apart. It comes after the last event has been added. */
void evlist__unify_formats(struct evlist *list);

#endif
