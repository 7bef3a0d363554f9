/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stages that one recording uses, linked in their order. Each function below runs the operation
 * of its name (record/stage.h) for all of them. The pipeline owns its stages, and must not move.
 * One thread at a time may use it.
 */
#ifndef LIVEPERF_RECORD_PIPELINE_H
#define LIVEPERF_RECORD_PIPELINE_H

#include "record/stage.h"

/* Zero it, and fill in ->ctx. */
struct pipeline {
	struct stage_context ctx;
	struct stage *first, *last;
	/* The events as the kernel has them, then as each stage that declares attrs leaves them. */
	VEC(struct recording *) layouts;
};

/* Adds the stages of the table that the options call for, and initializes them. */
int pipeline__init(struct pipeline *pipeline, struct evlist *events, struct error *err);
void pipeline__exit(struct pipeline *pipeline);
/* Adds a stage after all others, and returns it. Its init operation does not run. */
struct stage *pipeline__append(struct pipeline *pipeline, const struct stage_ops *ops);

/* Lets the stages add events, and then configure them. */
int pipeline__configure(struct pipeline *pipeline, struct evlist *events, struct error *err);
/* Works out each stage's layout from the events, which are open by now, and starts the stages. */
int pipeline__start(struct pipeline *pipeline, struct error *err);
int pipeline__begin_slice(struct pipeline *pipeline, struct slice *slice, struct error *err);
void pipeline__describe(struct pipeline *pipeline);
int pipeline__end_round(struct pipeline *pipeline, struct error *err);
/* Returns the least patience of any stage. */
int pipeline__patience(const struct pipeline *pipeline);
/* Returns whether any stage does. */
bool pipeline__needs_dumps(const struct pipeline *pipeline);
/* Runs every stage even if one fails, so that what the others hold is not lost. */
int pipeline__end_slice(struct pipeline *pipeline, struct slice *slice, struct error *err);
void pipeline__complete(struct pipeline *pipeline);

static inline void pipeline__feed(struct pipeline *pipeline, struct span records)
{
	stage__feed(pipeline->first, records);
}

/* The events as they lay out the records that go in. Valid once the pipeline has started. */
static inline const struct recording *pipeline__input_layout(const struct pipeline *pipeline)
{
	return pipeline->layouts.items[0];
}

/* The same for the records that come out, which is what a file has to declare. */
static inline const struct recording *pipeline__output_layout(const struct pipeline *pipeline)
{
	return *vec__last(&pipeline->layouts);
}

#endif
