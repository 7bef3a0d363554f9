// SPDX-License-Identifier: GPL-2.0-only
/* Passes on, once for each kind, what the guard of record --jit reports from inside the command. */
#include "format/sideband.h"
#include "record/stages/table.h"
#include "runtime/launch.h"

struct jit_guard_stage {
	struct stage stage;
	bool heard[NO_RUNTIME + 1][MAX_GUARD_NOTES];
};

static struct span jit_guard_stage__process(struct stage *stage, struct span records)
{
	struct jit_guard_stage *self = container_of(stage, struct jit_guard_stage, stage);
	struct record record;

	for (struct span rest = records; records__next(&rest, &record);) {
		struct guard_report report;
		struct mmap_record mmap;

		if (record.type != PERF_RECORD_MMAP2 || mmap_record__decode(&record, &mmap) ||
		    !guard_report__decode(mmap.path, &report) ||
		    self->heard[report.runtime][report.note])
			continue;
		self->heard[report.runtime][report.note] = true;
		launch__hear(stage->ctx->options->jit, mmap.pid, report);
	}
	return records;
}

static bool jit_guard_stage__is_wanted(const struct record_options *options)
{
	return options->jit;
}

const struct stage_ops jit_guard_stage = {
	.name = "jit-guard",
	.size = sizeof(struct jit_guard_stage),
	.is_wanted = jit_guard_stage__is_wanted,
	.process = jit_guard_stage__process,
};
