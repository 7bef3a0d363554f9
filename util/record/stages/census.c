// SPDX-License-Identifier: GPL-2.0-only
/*
 * Begins each slice with the processes as they were when the last one ended. /proc could not say
 * that: by the time that it is read, some have ended or executed another program.
 */
#include "live/census.h"
#include "record/stages/table.h"

/* For this long after its EXIT record, a thread can still be sampled. */
#define DYING_NS	     (100 * NSEC_PER_MSEC)
#define DYING_SYSTEM_WIDE_NS NSEC_PER_SEC

struct census_stage {
	struct stage stage;
	struct census census;
	bool between_slices; /* what arrives is a description, and will be part of this stage's */
	struct buf out;
};

static struct census_stage *to_census_stage(struct stage *stage)
{
	return container_of(stage, struct census_stage, stage);
}

static struct span census_stage__process(struct stage *stage, struct span records)
{
	struct census_stage *self = to_census_stage(stage);
	struct record record;

	self->out.len = 0;
	for (struct span rest = records; records__next(&rest, &record);) {
		if (record__tells_of_task(&record))
			census__note(&self->census, stage->layout, &record);
		else if (self->between_slices)
			buf__add(&self->out, record.data, record.size);
	}
	return self->between_slices ? buf__span(&self->out) : records;
}

static int census_stage__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	const struct stage_context *ctx = stage->ctx;
	u64 dying = ctx->target->system_wide ? DYING_SYSTEM_WIDE_NS : DYING_NS;

	census__forget(&to_census_stage(stage)->census, ctx->now - min(ctx->now, dying));
	return 0;
}

static int census_stage__end_slice(struct stage *stage, struct slice *slice __maybe_unused,
				   struct error *err __maybe_unused)
{
	to_census_stage(stage)->between_slices = !stage->ctx->ending;
	return 0;
}

static void census_stage__describe(struct stage *stage)
{
	struct census_stage *self = to_census_stage(stage);

	if (!self->between_slices)
		return;
	self->between_slices = false;
	self->out.len = 0;
	census__describe(&self->census, stage->layout, &self->out);
	stage__emit(stage, buf__span(&self->out));
	buf__exit(&self->out);
}

static void census_stage__exit(struct stage *stage)
{
	census__exit(&to_census_stage(stage)->census);
	buf__exit(&to_census_stage(stage)->out);
}

/* The overwrite stage has a census of its own. */
static bool census_stage__is_wanted(const struct record_options *options)
{
	return options->output && switch_options__any(&options->switch_output) &&
	       !options->overwrite;
}

const struct stage_ops census_stage = {
	.name = "census",
	.size = sizeof(struct census_stage),
	.is_wanted = census_stage__is_wanted,
	.describe = census_stage__describe,
	.process = census_stage__process,
	.end_round = census_stage__end_round,
	.end_slice = census_stage__end_slice,
	.exit = census_stage__exit,
};
