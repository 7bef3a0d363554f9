// SPDX-License-Identifier: GPL-2.0-only
#include "record/pipeline.h"

#include <limits.h>

#include "record/stages/table.h"

#define pipeline__for_each(each, pipeline) \
	for (struct stage *each = (pipeline)->first; each; each = each->next)

struct stage *pipeline__append(struct pipeline *pipeline, const struct stage_ops *ops)
{
	struct stage *stage = xcalloc(1, max(ops->size, sizeof(*stage)));

	*stage = (struct stage){ .ops = ops, .ctx = &pipeline->ctx };
	if (pipeline->last)
		pipeline->last->next = stage;
	else
		pipeline->first = stage;
	pipeline->last = stage;
	return stage;
}

int pipeline__init(struct pipeline *pipeline, struct evlist *events, struct error *err)
{
	for (enum phase phase = 0; phase < NR_PHASES; phase++) {
		for (const struct stage_ops *const *ops = phase__stages(phase); *ops; ops++) {
			if (!(*ops)->is_wanted || (*ops)->is_wanted(pipeline->ctx.options))
				pipeline__append(pipeline, *ops);
		}
	}
	pipeline__for_each(stage, pipeline) {
		int ret = stage->ops->init ? stage->ops->init(stage, events, err) : 0;

		if (ret)
			return ret;
	}
	return 0;
}

void pipeline__exit(struct pipeline *pipeline)
{
	for (struct stage *stage = pipeline->first, *next; stage; stage = next) {
		next = stage->next;
		if (stage->ops->exit)
			stage->ops->exit(stage);
		free(stage);
	}
	vec__for_each(layout, &pipeline->layouts) {
		recording__close(*layout);
		free(*layout);
	}
	vec__exit(&pipeline->layouts);
	pipeline->first = pipeline->last = NULL;
}

int pipeline__configure(struct pipeline *pipeline, struct evlist *events, struct error *err)
{
	pipeline__for_each(stage, pipeline) {
		int ret = stage->ops->add_events ? stage->ops->add_events(stage, events, err) : 0;

		if (ret)
			return ret;
	}
	pipeline__for_each(stage, pipeline) {
		int ret = stage->ops->configure ? stage->ops->configure(stage, events, err) : 0;

		if (ret)
			return ret;
	}
	return 0;
}

/* Adds the layout of the records that reach @reader, or of the output if that is NULL. */
static int pipeline__add_layout(struct pipeline *pipeline, const struct stage *reader,
				struct error *err)
{
	struct recording *layout = xmalloc(sizeof(*layout));

	recording__init(layout, "the recording", &(struct recording_options){ 0 });
	vec__push(&pipeline->layouts, layout);
	evlist__for_each(event, pipeline->ctx.events) {
		struct evsel evsel = event->evsel;
		int ret;

		for (const struct stage *stage = pipeline->first; stage != reader;
		     stage = stage->next) {
			if (stage->ops->declare)
				stage->ops->declare(&evsel);
		}
		ret = recording__add_evsel(layout, &evsel, err);
		if (ret)
			return ret;
	}
	return 0;
}

static int pipeline__lay_out(struct pipeline *pipeline, struct error *err)
{
	int ret = pipeline__add_layout(pipeline, pipeline->first, err);

	for (struct stage *stage = pipeline->first; stage && !ret; stage = stage->next) {
		stage->layout = *vec__last(&pipeline->layouts);
		if (stage->ops->declare)
			ret = pipeline__add_layout(pipeline, stage->next, err);
	}
	return ret;
}

int pipeline__start(struct pipeline *pipeline, struct error *err)
{
	int ret = pipeline__lay_out(pipeline, err);

	if (ret)
		return ret;
	pipeline__for_each(stage, pipeline) {
		ret = stage->ops->start ? stage->ops->start(stage, err) : 0;
		if (ret)
			return ret;
	}
	return 0;
}

int pipeline__begin_slice(struct pipeline *pipeline, struct slice *slice, struct error *err)
{
	pipeline__for_each(stage, pipeline) {
		int ret = stage->ops->begin_slice ? stage->ops->begin_slice(stage, slice, err) : 0;

		if (ret)
			return ret;
	}
	return 0;
}

void pipeline__describe(struct pipeline *pipeline)
{
	pipeline__for_each(stage, pipeline) {
		if (stage->ops->describe)
			stage->ops->describe(stage);
	}
}

int pipeline__end_round(struct pipeline *pipeline, struct error *err)
{
	u64 oldest = pipeline->ctx.now;

	pipeline__for_each(stage, pipeline) {
		if (stage->ops->oldest)
			oldest = min(oldest, stage->ops->oldest(stage));
	}
	pipeline->ctx.horizon = oldest - min(oldest, STRAGGLER_NS);
	pipeline__for_each(stage, pipeline) {
		int ret = stage->ops->end_round ? stage->ops->end_round(stage, err) : 0;

		if (ret)
			return ret;
	}
	return 0;
}

int pipeline__patience(const struct pipeline *pipeline)
{
	int least = INT_MAX;

	pipeline__for_each(stage, pipeline) {
		if (stage->ops->patience)
			least = min(least, stage->ops->patience(stage));
	}
	return least;
}

bool pipeline__needs_dumps(const struct pipeline *pipeline)
{
	pipeline__for_each(stage, pipeline) {
		if (stage->ops->needs_dumps)
			return true;
	}
	return false;
}

int pipeline__end_slice(struct pipeline *pipeline, struct slice *slice, struct error *err)
{
	int first_failure = 0;

	pipeline__for_each(stage, pipeline) {
		int ret;

		if (!stage->ops->end_slice)
			continue;
		ret = stage->ops->end_slice(stage, slice, first_failure ? NULL : err);
		if (!first_failure)
			first_failure = ret;
	}
	return first_failure;
}

void pipeline__complete(struct pipeline *pipeline)
{
	pipeline__for_each(stage, pipeline) {
		if (stage->ops->complete)
			stage->ops->complete(stage);
	}
}
