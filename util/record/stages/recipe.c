// SPDX-License-Identifier: GPL-2.0-only
/* Tells the readers of the file how it was made, where its attrs do not. */
#include "record/slice.h"
#include "record/stages/table.h"

static int recipe_stage__end_slice(struct stage *stage, struct slice *slice,
				   struct error *err __maybe_unused)
{
	const struct recipe recipe =
		record_options__recipe(stage->ctx->options, stage->ctx->target);
	struct buf text = { 0 };

	if (!slice)
		return 0;
	recipe__encode(&recipe, &text);
	slice__add_member(slice, RECIPE_MEMBER, buf__span(&text));
	buf__exit(&text);
	return 0;
}

static bool recipe_stage__is_wanted(const struct record_options *options)
{
	return options->jit || options->unwind_now || options->delay_ms;
}

const struct stage_ops recipe_stage = {
	.name = "recipe",
	.is_wanted = recipe_stage__is_wanted,
	.end_slice = recipe_stage__end_slice,
};
