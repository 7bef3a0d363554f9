/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How long samples may wait to be unwound. Waking up costs more than unwinding a stack does, and
 * most of what names a frame stays in its place for long. So they wait, until that loses names.
 */
#ifndef LIVEPERF_RECORD_VMS_PACE_H
#define LIVEPERF_RECORD_VMS_PACE_H

#include "base/types.h"

/* A zeroed one is as slow as it gets. Times are in nanoseconds. */
struct pace {
	u64 wait; /* beyond the least, at the time ->since */
	u64 since;
};

/* A frame has gone without a name. */
void pace__quicken(struct pace *pace, u64 now);
/* A process is new, or is reusing its memory quickly. */
void pace__hurry(struct pace *pace, u64 now);
int pace__wait_ms(const struct pace *pace, u64 now);

#endif
