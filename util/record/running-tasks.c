// SPDX-License-Identifier: GPL-2.0-only
#include "record/running-tasks.h"

#include "record/synthesize.h"

static void add_once(u32_vec *pids, struct u64map *seen, u32 pid)
{
	u32 *slot = u64map__slot(seen, pid);

	if (*slot == NO_ID)
		vec__push(pids, pid);
	*slot = 0;
}

/* Lists the target's own processes, and takes over those that it has started. */
static void list_processes(struct intake *intake, u32_vec *pids)
{
	const struct stage_context *ctx = &intake->pipeline->ctx;
	struct u64map seen = { 0 };

	if (ctx->target->system_wide) {
		procfs__list_ids(ctx->host, "", pids);
		return;
	}
	vec__for_each(thread, &ctx->target->threads)
		add_once(pids, &seen, thread->pid);
	vec__for_each(pid, &intake->forked)
		add_once(pids, &seen, *pid);
	intake->forked.nr = 0;
	u64map__exit(&seen);
}

void running_tasks__describe(struct intake *intake, pid_t held)
{
	const struct stage_context *ctx = &intake->pipeline->ctx;
	unsigned int wanted = ctx->options->synthesis;
	struct buf out = { 0 };
	u32_vec pids = { 0 };

	list_processes(intake, &pids);
	vec__for_each(pid, &pids) {
		out.len = 0;
		if (held && (pid_t)*pid == held)
			synthesize__comm(&out, ctx->events, held, held, "perf-exec");
		else if (!(wanted & SYNTHESIZE_TASKS) ||
			 !synthesize__process(&out, ctx->events, *pid, wanted & SYNTHESIZE_MAPPINGS,
					      ctx->diag))
			continue;
		if (intake->lists_forks)
			vec__push(&intake->forked, *pid);
		pipeline__feed(intake->pipeline, buf__span(&out));
		/* No round ends meanwhile, so readers still put these records in order. */
		intake__relieve(intake);
	}
	vec__exit(&pids);
	buf__exit(&out);
}
