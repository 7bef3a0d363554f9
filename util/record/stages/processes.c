// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the process table, and describes the recorded processes that run already, of which the
 * kernel says nothing. It looks at them again only where the kernel's records have gaps.
 */
#include <signal.h>

#include "base/clock.h"
#include "record/stages/table.h"
#include "record/synthesize.h"

#define SWEEP_PERIOD_NS (2 * NSEC_PER_SEC)

struct processes_stage {
	struct stage stage;
	bool described;
	u64 losses_described, losses_swept; /* the context's count at the time */
	u64 next_sweep;
	struct buf out;
};

static struct processes_stage *to_processes_stage(struct stage *stage)
{
	return container_of(stage, struct processes_stage, stage);
}

/* Returns whether threads can be started, changed or ended without a record of it. */
static bool sees_only_part(const struct stage_context *ctx)
{
	if (!ctx->target->any_cpu && ctx->target->cpus.nr < ctx->target->online.nr)
		return true;
	return !ctx->target->system_wide &&
	       (ctx->options->target.tids || !evlist__first_evsel(ctx->events)->attr.inherit);
}

static struct span processes_stage__process(struct stage *stage, struct span records)
{
	struct processes *table = stage->ctx->processes;
	struct mmap_record mmap;
	struct record record;

	for (struct span rest = records; records__next(&rest, &record);) {
		if (!record__tells_of_task(&record))
			continue;
		processes__note(table, &record, recording__key_of(stage->layout, &record));
		/* The stages that want its root will not hear of this process until much later. */
		if (stage->ctx->options->overwrite && record.type == PERF_RECORD_MMAP2 &&
		    !mmap_record__decode(&record, &mmap) && !strcmp(mmap.path, "[vdso]"))
			processes__root(table, mmap.pid);
	}
	return records;
}

static void processes_stage__emit(struct processes_stage *self)
{
	stage__feed(&self->stage, buf__span(&self->out));
	self->out.len = 0;
}

static void list_processes(const struct stage_context *ctx, u32_vec *pids)
{
	if (ctx->target->system_wide) {
		procfs__list_ids(ctx->host, "", pids);
		return;
	}
	vec__for_each(thread, &ctx->target->threads)
		vec__push(pids, thread->pid);
	vec__for_each(process, &ctx->processes->all) {
		if (process->threads.nr)
			vec__push(pids, process->pid);
	}
}

static void processes_stage__describe(struct stage *stage)
{
	struct processes_stage *self = to_processes_stage(stage);
	const struct stage_context *ctx = stage->ctx;
	unsigned int wanted = ctx->options->synthesis;
	struct u64map seen = { 0 };
	u32_vec pids = { 0 };

	if (self->described && self->losses_described == ctx->losses && !sees_only_part(ctx))
		return;
	list_processes(ctx, &pids);
	/* One that was forked while the events were open and still off has had no record. */
	if (!self->described && ctx->options->inherit && !ctx->options->snapshot &&
	    (ctx->options->target.pids || ctx->options->target.user))
		target__find_newborn(ctx->target, ctx->host, &pids);
	vec__for_each(pid, &pids) {
		if (!u64map__add(&seen, *pid))
			continue;
		/* The command is held until all is ready, and has not executed yet. */
		if (!self->described && ctx->command_pid && (pid_t)*pid == ctx->command_pid)
			synthesize__comm(&self->out, ctx->events, *pid, *pid, "perf-exec");
		else if (wanted & SYNTHESIZE_TASKS)
			synthesize__process(&self->out, ctx->events, *pid,
					    wanted & SYNTHESIZE_MAPPINGS, ctx->diag);
		processes_stage__emit(self);
	}
	self->described = true;
	self->losses_described = ctx->losses;
	u64map__exit(&seen);
	vec__exit(&pids);
}

/* Makes up for the EXIT records that never came, without which nothing would be forgotten. */
static void processes_stage__sweep(struct processes_stage *self)
{
	const struct stage_context *ctx = self->stage.ctx;

	vec__for_each(process, &ctx->processes->all) {
		u64map__for_each(thread, &process->threads) {
			if (thread->key && tgkill(process->pid, thread->key, 0) && errno == ESRCH)
				synthesize__exit(&self->out, ctx->events, process->pid, thread->key,
						 ctx->now);
		}
	}
	processes_stage__emit(self);
}

static int processes_stage__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	struct processes_stage *self = to_processes_stage(stage);
	const struct stage_context *ctx = stage->ctx;
	u64 now = clock__now_ns();

	if (now < self->next_sweep)
		return 0;
	if (self->next_sweep && (self->losses_swept != ctx->losses || sees_only_part(ctx))) {
		self->losses_swept = ctx->losses;
		processes_stage__sweep(self);
	}
	self->next_sweep = now + SWEEP_PERIOD_NS;
	processes__forget(ctx->processes, ctx->horizon);
	return 0;
}

static void processes_stage__exit(struct stage *stage)
{
	buf__exit(&to_processes_stage(stage)->out);
}

const struct stage_ops processes_stage = {
	.name = "processes",
	.size = sizeof(struct processes_stage),
	.describe = processes_stage__describe,
	.process = processes_stage__process,
	.end_round = processes_stage__end_round,
	.exit = processes_stage__exit,
};
