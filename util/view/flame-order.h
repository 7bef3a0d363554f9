/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A finished flame's samples in the order of time: for each thread and event, a track of runs that
 * do not overlap. Time in which a thread has no samples is in no run.
 */
#ifndef LIVEPERF_VIEW_FLAME_ORDER_H
#define LIVEPERF_VIEW_FLAME_ORDER_H

#include "view/flame.h"

/* Samples in a row that have the same stack. Its times count from the flame's start. */
struct flame_run {
	u64 start, end;
	u32 node, series;
	u32 count;
};

/* Gives @fn each run, a track at a time. @track is the first series of the thread and event. */
void flame__for_each_run(const struct flame *flame,
			 void (*fn)(void *ctx, u32 track, const struct flame_run *run), void *ctx);

#endif
