/* SPDX-License-Identifier: GPL-2.0-only */
/* The caller that matters: whoever called memcpy() wants to see their own code, not libc's. */
#ifndef LIVEPERF_VIEW_SUMMARY_CALLERS_H
#define LIVEPERF_VIEW_SUMMARY_CALLERS_H

#include "view/summary/attribution.h"

struct caller {
	struct spot spot; /* its site is NULL if the stack has no caller */
	bool is_direct;	  /* no other function was left out between the two */
};

/*
 * Returns the nearest caller that is another function, and is not in the kernel, the C or C++
 * library or a system header. If all of them are, it returns the nearest.
 */
struct caller attribution__find_caller(const struct attribution *attribution,
				       const struct charge *charge);

#endif
