/* SPDX-License-Identifier: GPL-2.0-only */
/* The clocks that an event can take its times from, by name. Safe across threads. */
#ifndef LIVEPERF_EVENT_CLOCKID_H
#define LIVEPERF_EVENT_CLOCKID_H

#include "base/error.h"

/* Parses "mono", "CLOCK_BOOTTIME" or a number. "perf", the kernel's own clock, gives -1. */
int clockid__parse(const char *name, int *clockid, struct error *err);
const char *clockid__name(int clockid);

#endif
