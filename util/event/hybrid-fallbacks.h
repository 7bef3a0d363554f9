/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a machine with several kinds of core has to settle for. Each function changes the whole
 * list, so the opening of its events has to start over.
 */
#ifndef LIVEPERF_EVENT_HYBRID_FALLBACKS_H
#define LIVEPERF_EVENT_HYBRID_FALLBACKS_H

#include "event/evlist.h"

/*
 * Arm's drivers before Linux 6.6 refuse a generic event whose config names their PMU. If that is
 * why
 * @event was refused, every such event is left to choose its PMU by its CPUs instead.
 */
bool evlist__drop_extended_types(struct evlist *list, const struct event *event);

/* Leaves one cycles event, on no PMU, in place of @event and its like on the other cores' PMUs. */
void evlist__unite_cycles(struct evlist *list, struct event *event);

#endif
