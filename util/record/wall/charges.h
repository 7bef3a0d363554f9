/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns what ledgers charge into the samples of format/wall.h. The caller sets the first two
 * members and zeroes the rest. It belongs to the recorder's thread.
 */
#ifndef LIVEPERF_RECORD_WALL_CHARGES_H
#define LIVEPERF_RECORD_WALL_CHARGES_H

#include "record/wall/reasons.h"
#include "record/wall/threads.h"

struct charges {
	const struct evsel *evsel; /* as the output has it */
	struct reasons *reasons;

	const struct wall_thread *thread; /* the caller sets it to the one being settled */
	struct buf samples;
	u64 total, in_kernel, without_stack; /* nanoseconds so far */
	u64_vec chain;
};

void charges__exit(struct charges *charges);

/* For a settlement: appends a sample to ->samples. */
void charges__add(void *charges, const struct glimpse *glimpse, enum activity activity, u64 time,
		  u64 length);

#endif
