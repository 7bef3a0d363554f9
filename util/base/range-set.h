/* SPDX-License-Identifier: GPL-2.0-only */
/* A set of addresses. A zeroed one is empty. Readers may share one; a writer needs it alone. */
#ifndef LIVEPERF_BASE_RANGE_SET_H
#define LIVEPERF_BASE_RANGE_SET_H

#include "base/timeline.h"

/* Ascending, and apart from each other. */
typedef VEC(struct range) range_set;

bool range_set__has(const range_set *set, u64 address);
bool range_set__overlaps(const range_set *set, struct range range);
void range_set__add(range_set *set, struct range range);
/* Fills @set, which is empty. */
void range_set__copy(range_set *set, const range_set *from);

#endif
