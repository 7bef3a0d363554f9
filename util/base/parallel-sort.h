/* SPDX-License-Identifier: GPL-2.0-only */
/* Sorting by comparison on several cores. */
#ifndef LIVEPERF_BASE_PARALLEL_SORT_H
#define LIVEPERF_BASE_PARALLEL_SORT_H

#include "base/types.h"

/* As qsort_r() does with an array of pointers. @order must be safe across threads. */
void parallel__sort(void **items, size_t nr, int (*order)(const void *, const void *, void *),
		    void *ctx);

#endif
