// SPDX-License-Identifier: GPL-2.0-only
/* Tells the user, and the readers of the file, when -p leaves out children that exist already. */
#include "format/bundle.h"
#include "record/slice.h"
#include "record/stages/table.h"

/* Only top records without an output, and its --children is about call graphs. */
static int children_stage__start(struct stage *stage, struct error *err __maybe_unused)
{
	const struct stage_context *ctx = stage->ctx;

	target__note_left_out(ctx->target, ctx->options->output ? "--children" : "--descendants",
			      ctx->diag);
	return 0;
}

/* A reader wants it only to explain why there are no samples. */
static int children_stage__end_slice(struct stage *stage, struct slice *slice,
				     struct error *err __maybe_unused)
{
	if (slice && stage->ctx->target->left_out.nr)
		slice__add_member(slice, CHILDREN_LEFT_OUT_MEMBER, (struct span){ 0 });
	return 0;
}

static bool children_stage__is_wanted(const struct record_options *options)
{
	return options->target.pids && !options->snapshot;
}

const struct stage_ops children_stage = {
	.name = "children",
	.is_wanted = children_stage__is_wanted,
	.start = children_stage__start,
	.end_slice = children_stage__end_slice,
};
