/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recorder's side of the kernel: the rings, sized for the recording, and a count of what has
 * come through them and what was lost. Whatever is drained goes into the pipeline. One thread at a
 * time may use it.
 */
#ifndef LIVEPERF_RECORD_INTAKE_H
#define LIVEPERF_RECORD_INTAKE_H

#include "record/pipeline.h"
#include "record/ring.h"

/* A zeroed intake has no rings. */
struct intake {
	struct pipeline *pipeline;
	struct rings rings;
	size_t kept_size; /* as in struct stage_context */

	u64 samples, lost, throttles;
	bool overflowed; /* a ring was full; a kernel or a PMU may also drop samples when none is */
	bool triggered;	 /* a sample of --switch-output-event has come; the caller clears it */

	/* The processes that the target has started, if a later slice has to describe them. */
	bool lists_forks;
	u32_vec forked;
};

/* Maps the rings for the events of @pipeline, which are open. */
int intake__init(struct intake *intake, struct pipeline *pipeline, struct error *err);
void intake__exit(struct intake *intake);

void intake__drain(struct intake *intake);
/* Drains only the rings that are over half full, for a caller that is busy with something long. */
void intake__relieve(struct intake *intake);
/* Asks the kernel what each event has lost in all, and puts that into the recording. */
void intake__account_losses(struct intake *intake);

#endif
