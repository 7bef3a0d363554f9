/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recorder's side of the kernel: the rings, sized for the recording, and a count of what has
 * come through them and what was lost. Whatever is drained is put in order and goes into the
 * pipeline. One thread at a time may use it, and it must not move.
 */
#ifndef LIVEPERF_RECORD_INTAKE_H
#define LIVEPERF_RECORD_INTAKE_H

#include "record/drainer.h"
#include "record/pipeline.h"

/* A zeroed intake has no rings. */
struct intake {
	struct pipeline *pipeline;
	struct rings rings;
	struct drainer drainer;
	struct rounds rounds;
	size_t kept_size; /* as in struct stage_context */
	bool lends;	  /* stack dumps are unwound where they lie, in the queue or in a ring */

	u64 samples, lost, throttles;
	bool overflowed; /* a ring was full; a kernel or a PMU may also drop samples when none is */
	bool triggered;	 /* a sample of --switch-output-event has come; the caller clears it */
};

/* Maps the rings for the events of @pipeline, which are open, and starts to drain them. */
int intake__init(struct intake *intake, struct pipeline *pipeline, struct error *err);
/* The pipeline has started, and the events are still off. It has to outlast the intake. */
void intake__start(struct intake *intake);
void intake__exit(struct intake *intake);

/* Feeds the pipeline what has arrived. Unless it is @last, the very newest records wait a round. */
void intake__drain(struct intake *intake, bool last);
/* Every stage has ended its round, and so is done with the records that it was lent. */
void intake__end_round(struct intake *intake);
/* Asks the kernel what each event has lost in all, and puts that into the recording. */
void intake__account_losses(struct intake *intake);

#endif
