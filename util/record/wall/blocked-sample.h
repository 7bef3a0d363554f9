/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes of a look the sample that the kernel would have taken of that thread, so that stages which
 * unwind and name stacks need to know nothing of looks. Zero it; it belongs to one thread.
 */
#ifndef LIVEPERF_RECORD_WALL_BLOCKED_SAMPLE_H
#define LIVEPERF_RECORD_WALL_BLOCKED_SAMPLE_H

#include "format/sample.h"
#include "host/look.h"

/* The most that a record has room for, beside all other fields. */
#define MAX_LOOK_SIZE 64512

struct blocked_sample {
	struct sample sample; /* points into the look, and into this */
	u64 registers[64];    /* those of the event's mask, in order */
};

/* Fills in what the look knows. The caller adds who it is of, and when. Its period is 0, which the
 * kernel's never is. */
void blocked_sample__init(struct blocked_sample *blocked, const struct evsel *evsel,
			  const struct look *look);

/* These return the place (record/wall/reasons.h) of a wait, or 0 for a thread of the kernel's. */
u64 look__place(const struct look *look);
u64 sample__place(const struct sample *sample, const struct evsel *evsel);

#endif
