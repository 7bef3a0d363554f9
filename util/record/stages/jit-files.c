// SPDX-License-Identifier: GPL-2.0-only
/* The two stages of record/jit-keeper.h. */
#include <limits.h>

#include "base/clock.h"
#include "record/jit-keeper.h"
#include "record/stages/table.h"

/* A container can only be entered while it runs, so rounds come sooner after a program starts. */
#define ALERT_NS      (300 * NSEC_PER_MSEC)
#define ALERT_TICK_MS 5

struct jit_files_stage {
	struct stage stage;
	u64 alert_until;
};

static void jit_files_stage__alert(struct stage *stage)
{
	container_of(stage, struct jit_files_stage, stage)->alert_until =
		clock__now_ns() + ALERT_NS;
}

static int jit_files_stage__start(struct stage *stage, struct error *err __maybe_unused)
{
	jit_keeper__start(stage->ctx->jit, stage->layout);
	jit_files_stage__alert(stage);
	return 0;
}

static struct span jit_files_stage__process(struct stage *stage, struct span records)
{
	struct record record;

	for (struct span rest = records; records__next(&rest, &record);) {
		if (!record__tells_of_task(&record))
			continue;
		jit_keeper__note_task(stage->ctx->jit, &record);
		if (record.type == PERF_RECORD_COMM && record.misc & PERF_RECORD_MISC_COMM_EXEC)
			jit_files_stage__alert(stage);
	}
	return records;
}

static int jit_files_stage__patience(struct stage *stage)
{
	u64 alert_until = container_of(stage, struct jit_files_stage, stage)->alert_until;

	return clock__now_ns() < alert_until ? ALERT_TICK_MS : INT_MAX;
}

const struct stage_ops jit_files_stage = {
	.name = "jit-files",
	.size = sizeof(struct jit_files_stage),
	.is_wanted = record_options__have_output,
	.start = jit_files_stage__start,
	.process = jit_files_stage__process,
	.patience = jit_files_stage__patience,
};

static int jit_excerpts_stage__begin_slice(struct stage *stage, struct slice *slice,
					   struct error *err __maybe_unused)
{
	jit_keeper__begin_slice(stage->ctx->jit, slice);
	return 0;
}

static struct span jit_excerpts_stage__process(struct stage *stage, struct span records)
{
	struct record record;

	for (struct span rest = records; records__next(&rest, &record);)
		jit_keeper__note_sample(stage->ctx->jit, stage->layout, &record);
	return records;
}

static int jit_excerpts_stage__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	stage__emit(stage, jit_keeper__end_round(stage->ctx->jit));
	return 0;
}

static int jit_excerpts_stage__end_slice(struct stage *stage, struct slice *slice,
					 struct error *err __maybe_unused)
{
	stage__emit(stage, jit_keeper__end_slice(stage->ctx->jit, slice));
	return 0;
}

static void jit_excerpts_stage__complete(struct stage *stage)
{
	jit_keeper__complete(stage->ctx->jit);
}

const struct stage_ops jit_excerpts_stage = {
	.name = "jit-excerpts",
	.is_wanted = record_options__have_output,
	.begin_slice = jit_excerpts_stage__begin_slice,
	.process = jit_excerpts_stage__process,
	.end_round = jit_excerpts_stage__end_round,
	.end_slice = jit_excerpts_stage__end_slice,
	.complete = jit_excerpts_stage__complete,
};
