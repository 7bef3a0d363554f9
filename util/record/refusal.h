/* SPDX-License-Identifier: GPL-2.0-only */
/* Why the kernel would not open an event, in words that name the obstacle and what lifts it. */
#ifndef LIVEPERF_RECORD_REFUSAL_H
#define LIVEPERF_RECORD_REFUSAL_H

#include "record/evlist.h"

/* Fills @err for the errno @code that @event got on @counter, and returns @code. */
int event__explain_refusal(const struct event *event, struct host *host,
			   const struct counter *counter, int code, struct error *err);

#endif
