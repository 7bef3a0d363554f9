// SPDX-License-Identifier: GPL-2.0-only
#include "agent/periods.h"

#include <sys/resource.h>

#include "base/clock.h"
#include "live/live.h"

/* At this size a period ends early, and the recorder waits for the naming if it has to. */
#define MAX_PERIOD_SIZE (32 << 20)

struct periods {
	struct stage stage;
	struct periods_options options;
	struct recorder *rec;
	struct live live;
	struct roster roster;
	int nice; /* that we were started with */

	/* Of the open period. */
	struct buf records;
	u64 opened;	   /* by the monotonic clock */
	u64 oldest;	   /* the time of the last record before it */
	u64 lost_before;   /* as the intake counts */
	u64 losses_before; /* as the context counts */
	bool skips_description;

	/* From the end of a period until ->is_named, these are the naming thread's. */
	struct session session;
	struct buf closed_records;
	struct period closed;
	struct task naming;
	atomic_bool is_named;
};

static struct periods *to_periods(struct stage *stage)
{
	return container_of(stage, struct periods, stage);
}

static int periods__start(struct stage *stage, struct error *err)
{
	struct periods *self = to_periods(stage);
	int ret = session__open_live(&self->session, stage->layout, &self->options.session, err);

	self->session.recipe = record_options__recipe(stage->ctx->options, stage->ctx->target);
	live__init(&self->live, &self->session);
	live__spare_effort(&self->live);
	self->opened = clock__now_ns();
	return ret;
}

static struct span periods__process(struct stage *stage, struct span records)
{
	struct periods *self = to_periods(stage);
	struct record record;
	struct sample sample;

	for (struct span rest = records;
	     !self->skips_description && records__next(&rest, &record);) {
		buf__add(&self->records, record.data, record.size);
		live__note_ahead(&self->live, &record);
		if (record.type != PERF_RECORD_SAMPLE)
			roster__note_task(&self->roster, &record);
		/* A container that has ended by the end of the period is still to have its names.
		 */
		else if (recording__decode(stage->layout, &record, &sample) &&
			 roster__note_sample(&self->roster, sample.pid, sample.time))
			processes__root(&self->live.processes, sample.pid);
	}
	return records;
}

static void periods__described(struct stage *stage)
{
	to_periods(stage)->skips_description = false;
}

static void periods__name(void *ctx)
{
	struct periods *self = ctx;
	struct profile profile;

	/* The recorder may have put itself first, which this work has no need of. */
	setpriority(PRIO_PROCESS, 0, self->nice);
	profile__build(&profile, &self->session, &self->options.profile);
	self->closed.profile = &profile;
	self->options.take(self->options.ctx, &self->closed);
	self->closed.profile = NULL;
	profile__exit(&profile);
	self->is_named = true;
}

static void periods__await_naming(struct periods *self)
{
	task__wait(&self->naming);
	self->is_named = false;
	vec__exit(&self->closed.attendees);
}

static int periods__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	struct periods *self = to_periods(stage);

	if (self->is_named)
		periods__await_naming(self);
	live__keep_up(&self->live, self->oldest);
	self->rec->switch_wanted |= self->records.len >= MAX_PERIOD_SIZE;
	return 0;
}

static int periods__close(struct periods *self, struct error *err)
{
	u64 now = clock__now_ns(), lost = self->rec->intake.lost;
	struct buf spare = self->closed_records;
	int ret;

	self->closed = (struct period){
		.attendees = roster__end_period(&self->roster, self->stage.ctx->processes),
		.start = clock__wall_ns() - (now - self->opened),
		.duration = now - self->opened,
		.lost = lost - self->lost_before,
		.names_size = recorder__frame_dumps(self->rec).size,
		.is_last = self->stage.ctx->ending,
	};
	self->closed_records = self->records;
	self->records = (struct buf){ .data = spare.data, .cap = spare.cap };
	self->opened = now;
	self->lost_before = lost;
	self->oldest = self->live.now;
	ret = live__feed_noted(&self->live, buf__span(&self->closed_records), err);
	if (ret)
		return ret;
	task__start(&self->naming, periods__name, self);
	return 0;
}

static int periods__end_slice(struct stage *stage, struct slice *slice __maybe_unused,
			      struct error *err)
{
	struct periods *self = to_periods(stage);
	const struct stage_context *ctx = stage->ctx;
	int ret;

	/* The next slice's description has nothing that the census lacks, unless records were lost.
	 */
	self->skips_description = self->losses_before == ctx->losses;
	self->losses_before = ctx->losses;
	if (self->naming.running && !self->is_named && !ctx->ending &&
	    self->records.len < MAX_PERIOD_SIZE)
		return 0;
	periods__await_naming(self);
	ret = periods__close(self, err);
	if (ctx->ending)
		periods__await_naming(self);
	return ret;
}

static void periods__exit(struct stage *stage)
{
	struct periods *self = to_periods(stage);

	periods__await_naming(self);
	roster__exit(&self->roster);
	if (self->live.session)
		session__close(&self->session);
	live__exit(&self->live);
	buf__exit(&self->records);
	buf__exit(&self->closed_records);
}

static const struct stage_ops periods_stage = {
	.name = "periods",
	.size = sizeof(struct periods),
	.start = periods__start,
	.describe = periods__described,
	.process = periods__process,
	.end_round = periods__end_round,
	.end_slice = periods__end_slice,
	.exit = periods__exit,
};

void recorder__add_periods(struct recorder *rec, const struct periods_options *options)
{
	struct periods *self = to_periods(recorder__add_sink(rec, &periods_stage));

	self->options = *options;
	self->rec = rec;
	self->nice = getpriority(PRIO_PROCESS, 0);
}
