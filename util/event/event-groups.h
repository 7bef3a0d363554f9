/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Groups that the user did not spell out. The members of a group always follow their leader in the
 * list, so these functions move events. Call them before the events are configured.
 */
#ifndef LIVEPERF_EVENT_EVENT_GROUPS_H
#define LIVEPERF_EVENT_EVENT_GROUPS_H

#include "event/evlist.h"

/*
 * Makes one group of the events from @first on. The kernel lets no group span hardware PMUs, so
 * there is one for each of those. A software event counts only while its group does, so each kind
 * of core gets a copy of it. It joins an uncore PMU's group where no event is a core's.
 */
void evlist__group_from(struct evlist *list, size_t first);

/* Intel's topdown-* events are shares of the slots event, which has to lead their group. */
void evlist__lead_topdown(struct evlist *list);

#endif
