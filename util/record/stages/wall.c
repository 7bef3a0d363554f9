// SPDX-License-Identifier: GPL-2.0-only
/* The two stages of record/wall/wall.h, and the events that they need. */
#include "record/wall/wall.h"
#include "format/wall.h"
#include "record/record-events.h"
#include "record/sample-encode.h"
#include "record/stages/table.h"

/* Only short waits depend on the sample of their switch, and a ring holds few whole dumps. */
#define SWITCH_DUMP_SIZE 32768

struct wall_threads_stage {
	struct stage stage;
	struct event *clock, *switches;
};

static struct wall_threads_stage *to_wall_threads_stage(struct stage *stage)
{
	return container_of(stage, struct wall_threads_stage, stage);
}

static int wall_threads_stage__init(struct stage *stage, struct evlist *events, struct error *err)
{
	const struct record_options *options = stage->ctx->options;
	int ret = events->events.nr ? 0 : evlist__parse(events, "cpu-clock", err);
	struct event *clock;

	if (ret)
		return ret;
	clock = to_wall_threads_stage(stage)->clock = events->events.items[0];
	if (events->events.nr > 1 || !evsel__is_clock(&clock->evsel) || options->probes.nr)
		return error__set(err, -EINVAL, "--wall samples time itself; leave out -e");
	if (options->off_cpu)
		return error__set(err, -EINVAL,
				  "--wall has blocked time already; leave out --off-cpu");
	if (options->target.cpus || clock->cgroup)
		return error__set(
			err, -EINVAL,
			"--wall follows threads wherever they run; leave out -C and -G, and use -p, -u or -a");
	return 0;
}

static int wall_threads_stage__add_events(struct stage *stage, struct evlist *events,
					  struct error *err)
{
	struct wall_threads_stage *self = to_wall_threads_stage(stage);
	const struct perf_event_attr *clock = &self->clock->evsel.attr;
	struct perf_event_attr *attr;
	int ret;

	if (clock->exclude_kernel || stage->ctx->options->snapshot ||
	    !host__shows_kernel(stage->ctx->host))
		return 0;
	ret = evlist__add_recorded(events, "context-switches", stage->ctx->options,
				   stage->ctx->target, err);
	if (ret)
		return ret;
	self->switches = *vec__last(&events->events);
	attr = &self->switches->evsel.attr;
	attr->freq = 1;
	attr->sample_freq = clock->freq ?
				    clock->sample_freq :
				    max(NSEC_PER_SEC / max(clock->sample_period, NSEC_PER_MSEC), 1);
	attr->sample_stack_user = min(attr->sample_stack_user, SWITCH_DUMP_SIZE);
	attr->sample_type |= PERF_SAMPLE_PERIOD;
	return 0;
}

static int wall_threads_stage__configure(struct stage *stage, struct evlist *events,
					 struct error *err)
{
	struct evsel *clock = &to_wall_threads_stage(stage)->clock->evsel;

	if (clock->attr.sample_type & ~(u64)(ENCODED_SAMPLE_FIELDS & ~PERF_SAMPLE_RAW) ||
	    !evsel__has(clock, PERF_SAMPLE_TIME) || !evsel__has_user_stack(clock) ||
	    !clock->attr.sample_period || clock->attr.exclude_user)
		return error__set(
			err, -EINVAL,
			"--wall has a time, a CPU and a whole stack for each sample, and no more; leave out the options that change that");
	clock->attr.sample_type |= PERF_SAMPLE_PERIOD;
	evlist__for_each(event, events)
		event->evsel.attr.context_switch = event->tracking;
	return 0;
}

static int wall_threads_stage__start(struct stage *stage, struct error *err)
{
	struct wall_threads_stage *self = to_wall_threads_stage(stage);

	if (!evsel__now(&self->clock->evsel))
		return error__set(err, -EINVAL,
				  "--wall needs a clock that it can read itself; leave out -k");
	wall__start(stage->ctx->wall, stage, self->clock, self->switches);
	return 0;
}

static struct span wall_threads_stage__process(struct stage *stage, struct span records)
{
	struct record record;

	for (struct span rest = records; records__next(&rest, &record);) {
		if (wall__note(stage->ctx->wall, &record))
			continue;
		stage__insert(stage, records, &record, (struct span){ 0 });
		records = rest;
	}
	return records;
}

static int wall_threads_stage__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	wall__follow_threads(stage->ctx->wall);
	return 0;
}

static int wall_threads_stage__patience(struct stage *stage)
{
	return wall__patience(stage->ctx->wall);
}

const struct stage_ops wall_threads_stage = {
	.name = "wall-threads",
	.size = sizeof(struct wall_threads_stage),
	.needs_dumps = true,
	.is_wanted = record_options__want_wall,
	.init = wall_threads_stage__init,
	.add_events = wall_threads_stage__add_events,
	.configure = wall_threads_stage__configure,
	.start = wall_threads_stage__start,
	.process = wall_threads_stage__process,
	.end_round = wall_threads_stage__end_round,
	.patience = wall_threads_stage__patience,
};

/* The samples of switches go on as the clock's, which leaves their event with nothing. */
static void wall_charges_stage__declare(struct evsel *evsel)
{
	if (evsel__is_clock(evsel)) {
		evsel->name = WALL_EVENT_NAME;
		evsel->attr.sample_type |= PERF_SAMPLE_RAW;
	} else {
		evsel->name = "dummy:u";
		evsel->attr.config = PERF_COUNT_SW_DUMMY;
	}
}

static int wall_charges_stage__start(struct stage *stage, struct error *err __maybe_unused)
{
	struct evsel clock = stage->layout->evsels.items[0];

	wall_charges_stage__declare(&clock);
	wall__start_charging(stage->ctx->wall, &clock);
	return 0;
}

static void wall_charges_stage__describe(struct stage *stage)
{
	stage__emit(stage, wall__describe(stage->ctx->wall));
}

static struct span wall_charges_stage__process(struct stage *stage, struct span records)
{
	struct record record;
	struct sample sample;

	for (struct span rest = records; records__next(&rest, &record);) {
		const struct evsel *evsel;

		if (record.type != PERF_RECORD_SAMPLE)
			continue;
		evsel = recording__decode(stage->layout, &record, &sample);
		if (evsel)
			wall__add_stack(stage->ctx->wall, &sample, record.misc,
					evsel__is_clock(evsel) && sample.period);
		stage__insert(stage, records, &record, (struct span){ 0 });
		records = rest;
	}
	return records;
}

static int wall_charges_stage__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	stage__emit(stage, wall__end_round(stage->ctx->wall));
	return 0;
}

static int wall_charges_stage__end_slice(struct stage *stage, struct slice *slice __maybe_unused,
					 struct error *err __maybe_unused)
{
	stage__emit(stage, wall__end_slice(stage->ctx->wall));
	return 0;
}

static void wall_charges_stage__complete(struct stage *stage)
{
	wall__report(stage->ctx->wall);
}

const struct stage_ops wall_charges_stage = {
	.name = "wall-charges",
	.is_wanted = record_options__want_wall,
	.declare = wall_charges_stage__declare,
	.start = wall_charges_stage__start,
	.describe = wall_charges_stage__describe,
	.process = wall_charges_stage__process,
	.end_round = wall_charges_stage__end_round,
	.end_slice = wall_charges_stage__end_slice,
	.complete = wall_charges_stage__complete,
};
