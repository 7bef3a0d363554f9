/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Events are opened once, on the CPUs and threads that there are then, and children inherit them.
 * Over weeks, that stops being all that was asked for.
 */
#ifndef LIVEPERF_AGENT_COVERAGE_H
#define LIVEPERF_AGENT_COVERAGE_H

#include "record/recorder.h"

/* Returns a clause, to be freed, on what @rec has come to miss; or NULL if it misses nothing. */
char *recorder__find_gap(const struct recorder *rec);
/* Appends the processes of @rec that have not ended, as -p takes them. */
void recorder__list_survivors(const struct recorder *rec, struct buf *pids);

#endif
