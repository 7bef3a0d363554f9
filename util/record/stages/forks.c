// SPDX-License-Identifier: GPL-2.0-only
/* Tells the process table who started whom, which says where a process ran after it has ended. */
#include "record/stages/table.h"

static struct span forks_stage__process(struct stage *stage, struct span records)
{
	struct task_record task;
	struct record record;

	for (struct span rest = records; records__next(&rest, &record);) {
		if (record.type == PERF_RECORD_FORK && !task_record__decode(&record, &task) &&
		    task.pid == task.tid)
			processes__note_fork(stage->ctx->processes, task.ppid, task.pid);
	}
	return records;
}

const struct stage_ops forks_stage = {
	.name = "forks",
	.is_wanted = record_options__have_output,
	.process = forks_stage__process,
};
