/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The events that a processor's maker names, such as inst_retired.any_p, from libpfm4. The library
 * is loaded on first use; without it there are none. One thread at a time may call these.
 */
#ifndef LIVEPERF_EVENT_VENDOR_EVENTS_H
#define LIVEPERF_EVENT_VENDOR_EVENTS_H

#include "base/vec.h"

/* An event on the PMU of that type. */
struct vendor_encoding {
	u32 type;
	u64 config, config1, config2;
	bool only_user, only_kernel;
};

typedef VEC(struct vendor_encoding) vendor_encodings;

/* NULL if vendors' names can be used; otherwise what to do about it. */
const char *vendor_events__missing(void);

/*
 * Appends an encoding for each PMU here that has @name: "event", "event.mask", or in libpfm4's own
 * syntax "model::event:mask:c=1".
 */
void vendor_events__find(const char *name, vendor_encodings *found);

/* Calls @visit once for each name that vendor_events__find() takes, in lower case. */
void vendor_events__list(void (*visit)(void *ctx, const char *name, const char *description),
			 void *ctx);

#endif
