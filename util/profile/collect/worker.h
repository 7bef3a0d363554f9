/* SPDX-License-Identifier: GPL-2.0-only */
/* One thread's part of the pass over the samples. It fills tables of its own, to be merged later.
 */
#ifndef LIVEPERF_PROFILE_COLLECT_WORKER_H
#define LIVEPERF_PROFILE_COLLECT_WORKER_H

#include "profile/admit.h"
#include "profile/collect/known.h"
#include "profile/collect/slicer.h"

/* A frame of the last stack that was walked, and the stack that ends with it. */
struct walked {
	u32 frame, stack;
};

struct worker {
	/* What it yields. The caller takes ->slices over, and says where samples are to be kept. */
	struct profile own;
	struct slice_log slices;
	struct profile_sample *next_sample;

	struct walker walker;
	struct known known;
	struct walked *last_walk; /* outermost first */
	size_t last_depth;
	struct slicer *slicer; /* NULL unless there are slices */
	const struct gate *gate;
	const u16 *parallelism;
	const struct evsel *last_evsel;
	struct sample_offsets offsets; /* of that */
	u64 first_key;		       /* of the chunk in hand */
	struct buf payload;
	u32 cut;	    /* of the sample in hand, as a context has it */
	u32 access;	    /* likewise */
	bool knows_chains;  /* a chain's words settle its stack */
	bool knows_samples; /* and with its thread and event, all that it counts for */
	bool detailed;	    /* some option needs more of a sample than its place and stack */
	bool by_sample;	    /* one thread's samples may each have another context */
};

/* It collects as @profile says, and borrows @gate and @parallelism, which is NULL unless that asks
 * for it. */
struct worker *worker__new(const struct profile *profile, const struct gate *gate,
			   const u16 *parallelism);
/* Returns the least order key of the samples that count, or NO_ORDER_KEY. */
u64 worker__take_chunk(struct worker *worker, const struct chunk *chunk);
/* Completes what it yields, and frees the rest. It comes once, before the worker is deleted. */
void worker__finish(struct worker *worker);
void worker__delete(struct worker *worker);

#endif
