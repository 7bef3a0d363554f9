/* SPDX-License-Identifier: GPL-2.0-only */
/* Every stage of the recorder, and their order. The table is constant. */
#ifndef LIVEPERF_RECORD_STAGES_TABLE_H
#define LIVEPERF_RECORD_STAGES_TABLE_H

#include "record/stage.h"

/* Records pass through the phases in this order. */
enum phase {
	/*
	 * Adds what the kernel does not say. It sees records as soon as they are drained, so it may
	 * look at the processes that they tell of. It holds nothing back.
	 */
	PHASE_SOURCE,
	/* Holds a record back until its place in time is known. */
	PHASE_ORDER,
	/* Changes what samples hold. Only here may a stage declare another attr. */
	PHASE_TRANSFORM,
	/* Decides which records stay, and makes those stand without the ones that are gone. */
	PHASE_RETAIN,
	/* Sees just the records that are written. It may amend one, and adds none of the kernel's.
	 */
	PHASE_OBSERVE,
	/* Puts the records somewhere, and passes them on unchanged. */
	PHASE_SINK,
	NR_PHASES,
};

/* Returns the stages of @phase in their order, followed by NULL. */
const struct stage_ops *const *phase__stages(enum phase phase);

extern const struct stage_ops bpf_event_stage, build_id_stage, census_stage, children_stage,
	cgroups_stage, counter_deltas_stage, counter_sums_stage, file_stage, interpreters_stage,
	jit_attach_stage, jit_excerpts_stage, jit_files_stage, jit_guard_stage, kcore_stage,
	kernel_stage, lang_frames_stage, moved_text_stage, off_cpu_stage, overwrite_stage,
	probes_stage, processes_stage, recipe_stage, stand_ins_stage, unwind_interpreted_stage,
	unwind_leaf_stage, unwind_stage, vms_stage, wall_charges_stage, wall_threads_stage;

#endif
