// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/watch.h"

/* The recorder's sink. */
struct tap {
	struct stage stage;
	struct watch *watch;
};

void watch__init(struct watch *watch)
{
	analysis__init(&watch->analysis);
	host__init(&watch->host);
	recorder__init(&watch->rec, &watch->host, &watch->analysis.diag);
	watch->analysis.session_options.recording.progress = NULL;
}

int watch__exit(struct watch *watch, int ret)
{
	recorder__exit(&watch->rec);
	host__exit(&watch->host);
	window__exit(&watch->window);
	ret = analysis__exit(&watch->analysis, ret);
	live__exit(&watch->live);
	return ret;
}

void watch__read_runtimes(struct watch *watch, bool may_dump_stacks)
{
	struct record_options *options = &watch->rec.options;
	struct diag *diag = &watch->analysis.diag;

	options->no_source_maps = watch->analysis.session_options.no_source_maps;
	record_options__read_interpreters(options, &watch->host, may_dump_stacks, diag);
	if (record_options__can_read_vms(options, &watch->rec.events, may_dump_stacks))
		record_options__expect_vms(options, &watch->host, may_dump_stacks, diag);
}

static struct watch *tap__watch(struct stage *stage)
{
	return container_of(stage, struct tap, stage)->watch;
}

static int tap__start(struct stage *stage, struct error *err)
{
	struct watch *watch = tap__watch(stage);
	struct analysis *analysis = &watch->analysis;
	int ret = session__open_live(&analysis->session, stage->layout, &analysis->session_options,
				     err);

	analysis->opened = true;
	if (ret)
		return ret;
	analysis->session.recipe = record_options__recipe(stage->ctx->options, stage->ctx->target);
	live__init(&watch->live, &analysis->session);
	watch->window.live = &watch->live;
	return analysis__fit_options(analysis);
}

static struct span tap__process(struct stage *stage, struct span records)
{
	struct watch *watch = tap__watch(stage);
	struct analysis *analysis = &watch->analysis;
	struct span rest = records;
	struct record record;

	window__add(&watch->window, records);
	/* The switch must see even the records that leave the window before the next refresh. */
	while (event_switch__is_used(&analysis->event_switch) && records__next(&rest, &record))
		event_switch__note(&analysis->event_switch, &analysis->session, &analysis->filter,
				   &record, 0);
	return records;
}

static int tap__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	window__end_round(&tap__watch(stage)->window);
	return 0;
}

static const struct stage_ops tap_stage = {
	.name = "tap",
	.size = sizeof(struct tap),
	.start = tap__start,
	.process = tap__process,
	.end_round = tap__end_round,
};

int watch__start(struct watch *watch, u64 length)
{
	struct error *err = &watch->analysis.err;
	int ret = analysis__check_paths(&watch->analysis);

	if (ret)
		return ret;
	ret = recorder__prepare(&watch->rec, err);
	if (ret)
		return ret;
	watch->window.length = length;
	container_of(recorder__add_sink(&watch->rec, &tap_stage), struct tap, stage)->watch = watch;
	return recorder__start(&watch->rec, err);
}

int watch__look_back(struct watch *watch)
{
	struct analysis *analysis = &watch->analysis;

	if (analysis->built)
		profile__exit(&analysis->profile);
	analysis->built = false;
	return window__show(&watch->window, &analysis->err);
}

void watch__build(struct watch *watch)
{
	struct analysis *analysis = &watch->analysis;

	analysis->profile_options.mangled = !analysis->demangle;
	profile__build(&analysis->profile, &analysis->session, &analysis->profile_options);
	analysis->built = true;
}
