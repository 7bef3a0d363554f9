// SPDX-License-Identifier: GPL-2.0-only
#include "record/stages/table.h"

#define STAGES(...) ((const struct stage_ops *const[]){ __VA_ARGS__, NULL })

/* clang-format off */
static const struct stage_ops *const *const stages[NR_PHASES] = {
	[PHASE_SOURCE] = STAGES(
		&processes_stage,	/* before all that ask the process table */
		&moved_text_stage,	/* before all that look for generated code */
		&wall_threads_stage,	/* before all that look into the process of a sample */
		&stand_ins_stage,	/* before all that look for a jitdump's marker */
		&interpreters_stage,	/* likewise */
		&vms_stage,		/* likewise */
		&jit_files_stage,
		&children_stage,
		&recipe_stage,
		&jit_attach_stage,
		&jit_guard_stage,
		&probes_stage,
		&kernel_stage,
		&cgroups_stage,
		&kcore_stage,
		&bpf_event_stage),
	[PHASE_ORDER] = STAGES(
		&off_cpu_stage),
	[PHASE_TRANSFORM] = STAGES(
		&unwind_stage,
		&unwind_interpreted_stage,
		&unwind_leaf_stage,
		&lang_frames_stage,
		&wall_charges_stage,	/* after all that change a stack */
		&counter_deltas_stage),
	[PHASE_RETAIN] = STAGES(
		&census_stage,
		&overwrite_stage,
		&counter_sums_stage),	/* after all that drop samples */
	[PHASE_OBSERVE] = STAGES(
		&build_id_stage,
		&jit_excerpts_stage),
	[PHASE_SINK] = STAGES(
		&file_stage),
};
/* clang-format on */

const struct stage_ops *const *phase__stages(enum phase phase)
{
	return stages[phase];
}
