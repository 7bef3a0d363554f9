/* SPDX-License-Identifier: GPL-2.0-only */
/* Why the kernel would not open an event, in words that name the obstacle and what lifts it. */
#ifndef LIVEPERF_EVENT_REFUSAL_H
#define LIVEPERF_EVENT_REFUSAL_H

#include "event/evlist.h"

#define NO_EVENTS_ADVICE                                                                    \
	"this kernel has no perf events at all, as in a sandbox such as gVisor or without " \
	"CONFIG_PERF_EVENTS; profile under an ordinary kernel, as with docker run --runtime=runc"

struct refusal {
	int code; /* a negative errno */
	struct counter counter;
	bool of_clock;	    /* it takes the event with another clock */
	bool of_all_events; /* it takes none */
};

/* Writes one line with the cause and the way out, and returns the code. */
int event__explain_refusal(const struct event *event, struct host *host,
			   const struct refusal *refusal, struct error *err);

#endif
