// SPDX-License-Identifier: GPL-2.0-only
/* record --unwind-now: stacks are unwound as they arrive, and only call chains go on. */
#include "record/stages/table.h"
#include "rewrite/convert-chain.h"

struct unwind_stage {
	struct stage stage;
	struct chain_converter *converter;
	struct buf out;
};

static struct unwind_stage *to_unwind_stage(struct stage *stage)
{
	return container_of(stage, struct unwind_stage, stage);
}

/* The kernel's frame-pointer chain goes on where a stack outruns its dump. */
static int unwind_stage__configure(struct stage *stage __maybe_unused, struct evlist *events,
				   struct error *err)
{
	if (!evlist__samples(events, PERF_SAMPLE_STACK_USER))
		return error__set(err, -EINVAL,
				  "--unwind-now needs stack dumps; add --call-graph dwarf");
	evlist__for_each(event, events) {
		if (evsel__has(&event->evsel, PERF_SAMPLE_STACK_USER))
			event->evsel.attr.exclude_callchain_user = 0;
	}
	return 0;
}

static void unwind_stage__declare(struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		attr__drop_user_stack(attr);
}

static int unwind_stage__start(struct stage *stage, struct error *err)
{
	struct unwind_stage *self = to_unwind_stage(stage);

	self->converter = chain_converter__new_live(stage->ctx->diag);
	vec__for_each(evsel, &stage->layout->evsels) {
		int ret = chain_converter__add_event(self->converter, evsel, err);

		if (ret)
			return ret;
	}
	return 0;
}

static struct span unwind_stage__process(struct stage *stage, struct span records)
{
	chain_converter__hold(to_unwind_stage(stage)->converter, records);
	return (struct span){ 0 };
}

/* Emits the records that nothing still to come can be older than, or with @all every one. */
static int unwind_stage__release(struct unwind_stage *self, bool all, struct error *err)
{
	int ret;

	self->out.len = 0;
	ret = chain_converter__release(self->converter, all, &self->out, err);
	stage__emit(&self->stage, buf__span(&self->out));
	return ret;
}

static int unwind_stage__end_round(struct stage *stage, struct error *err)
{
	return unwind_stage__release(to_unwind_stage(stage), false, err);
}

static int unwind_stage__end_slice(struct stage *stage, struct slice *slice __maybe_unused,
				   struct error *err)
{
	struct unwind_stage *self = to_unwind_stage(stage);
	int ret = unwind_stage__release(self, true, err);
	u64 unwound, cut;

	chain_converter__totals(self->converter, &unwound, &cut);
	if (stage->ctx->ending && cut * 100 > unwound)
		diag__note(stage->ctx->diag, "%.2f%% of stacks ended early; report says why",
			   100.0 * (double)cut / (double)unwound);
	return ret;
}

static void unwind_stage__exit(struct stage *stage)
{
	chain_converter__delete(to_unwind_stage(stage)->converter);
	buf__exit(&to_unwind_stage(stage)->out);
}

static bool unwind_stage__is_wanted(const struct record_options *options)
{
	return options->unwind_now;
}

const struct stage_ops unwind_stage = {
	.name = "unwind",
	.size = sizeof(struct unwind_stage),
	.is_wanted = unwind_stage__is_wanted,
	.configure = unwind_stage__configure,
	.declare = unwind_stage__declare,
	.start = unwind_stage__start,
	.process = unwind_stage__process,
	.end_round = unwind_stage__end_round,
	.end_slice = unwind_stage__end_slice,
	.exit = unwind_stage__exit,
};
