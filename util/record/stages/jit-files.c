// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the jitdumps and perf maps of the recorded processes in the recording. */
#include <limits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"
#include "format/jitdump.h"
#include "record/jit-files.h"
#include "record/slice.h"
#include "record/stages/table.h"
#include "runtime/launch.h"

/* A container can only be entered while it runs, so rounds come sooner after a program starts. */
#define ALERT_NS      (300 * NSEC_PER_MSEC)
#define ALERT_TICK_MS 5
/* A map may appear later than the code. It is also looked for when its process or a slice ends. */
#define EARLY_LOOKS   100
#define MAX_KEPT_SIZE (UINT64_C(2) << 30)
/* How long processes that outlive the command are waited for, all together. */
#define LINGER_MS 300

struct jit_files_stage {
	struct stage stage;
	struct jit_files files;
	size_t first_young; /* no process before this one is still owed an early look */
	struct u64map runtime_by_pid;
	u64 alert_until;
	bool tidies;
	bool incomplete; /* some file is in no slice */
};

static struct jit_files_stage *to_jit_files_stage(struct stage *stage)
{
	return container_of(stage, struct jit_files_stage, stage);
}

static int jit_files_stage__init(struct stage *stage, struct evlist *events __maybe_unused,
				 struct error *err __maybe_unused)
{
	struct jit_files_stage *self = to_jit_files_stage(stage);

	self->tidies = stage->ctx->options->jit && !stage->ctx->options->keep_jit_files;
	jit_files__init(&self->files, stage->ctx->processes);
	return 0;
}

static int jit_files_stage__start(struct stage *stage, struct error *err __maybe_unused)
{
	to_jit_files_stage(stage)->alert_until = clock__now_ns() + ALERT_NS;
	return 0;
}

static void jit_files_stage__note_runtime(struct jit_files_stage *self, s32 pid, u32 runtime)
{
	if (runtime >= NR_RUNTIMES)
		return;
	*u64map__slot(&self->runtime_by_pid, (u32)pid) = runtime;
	if (runtime__ops(runtime)->files.always_makes_map)
		jit_files__watch(&self->files, pid);
}

static void jit_files_stage__task(struct jit_files_stage *self, u32 type,
				  const struct task_record *task)
{
	struct jit_process *process = jit_files__find(&self->files, task->pid);

	if (type == PERF_RECORD_FORK) {
		jit_files__note_fork(&self->files, task->ppid, task->pid);
		jit_files_stage__note_runtime(self, task->pid,
					      u64map__get(&self->runtime_by_pid, (u32)task->ppid));
	} else if (process) {
		jit_files__look_for_map(&self->files, process);
		process->ended = true;
	}
}

static struct span jit_files_stage__process(struct stage *stage, struct span records)
{
	struct jit_files_stage *self = to_jit_files_stage(stage);
	struct record record;

	for (struct span rest = records; records__next(&rest, &record);) {
		struct mmap_record mmap;
		struct task_record task;

		if (record.type == PERF_RECORD_MMAP2 && !mmap_record__decode(&record, &mmap) &&
		    mmap.cpumode == PERF_RECORD_MISC_USER) {
			if (jitdump__is_marker(mmap.path))
				jit_files__add_dump(&self->files, &mmap);
			else if (mmap_record__may_hold_jit_code(&mmap))
				jit_files__watch(&self->files, mmap.pid);
			else if (self->tidies)
				jit_files_stage__note_runtime(self, mmap.pid,
							      runtime__of_file(mmap.path));
		} else if (record.type == PERF_RECORD_COMM &&
			   record.misc & PERF_RECORD_MISC_COMM_EXEC) {
			self->alert_until = clock__now_ns() + ALERT_NS;
		} else if ((record.type == PERF_RECORD_FORK || record.type == PERF_RECORD_EXIT) &&
			   !task_record__decode(&record, &task) && task.pid == task.tid) {
			jit_files_stage__task(self, record.type, &task);
		}
	}
	return records;
}

static int jit_files_stage__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	struct jit_files_stage *self = to_jit_files_stage(stage);

	for (size_t i = self->first_young; i < self->files.processes.nr; i++) {
		struct jit_process *process = &self->files.processes.items[i];

		if (!process->map.path && process->looks < (process->ended ? 1 : EARLY_LOOKS))
			jit_files__look_for_map(&self->files, process);
		else if (i == self->first_young)
			self->first_young++;
	}
	return 0;
}

static int jit_files_stage__patience(struct stage *stage)
{
	return clock__now_ns() < to_jit_files_stage(stage)->alert_until ? ALERT_TICK_MS : INT_MAX;
}

static void jit_files_stage__keep(struct jit_files_stage *self, struct slice *slice,
				  const char *member, struct jit_file *file)
{
	struct span contents = jit_file__contents(file);

	if (contents.size > MAX_KEPT_SIZE) {
		diag__warn(self->stage.ctx->diag,
			   "%s: over 2 GiB, so not kept in the recording; leave it where it is",
			   file->path);
		self->incomplete = true;
	} else {
		slice__borrow_member(slice, member, contents);
	}
}

static int jit_files_stage__end_slice(struct stage *stage, struct slice *slice,
				      struct error *err __maybe_unused)
{
	struct jit_files_stage *self = to_jit_files_stage(stage);

	if (!slice || slice->file.pipe) {
		self->incomplete = true;
		return 0;
	}
	vec__for_each(process, &self->files.processes) {
		__autofree char *map_member = xasprintf("perf-map/%d", process->pid);

		/* An earlier slice has the files of a process that had ended by then. */
		if (process->in_earlier_slice) {
			jit_files__release(&self->files, process);
			continue;
		}
		process->in_earlier_slice = process->ended;
		if (!process->ended || !process->map.path)
			jit_files__look_for_map(&self->files, process);
		vec__for_each(dump, &process->dumps) {
			__autofree char *member =
				xasprintf("jitdump/%d%s", process->pid, dump->path);
			__autofree char *mark = xasprintf("growing/%s", member);

			if (dump->inode)
				jit_files_stage__keep(self, slice, member, dump);
			if (dump->inode && !process->ended && process->map.path)
				slice__add_member(slice, mark, (struct span){ (const u8 *)"", 0 });
		}
		/* An empty map keeps out that of a later process with this pid. */
		if (process->map.path || (process->ended && (process->dumps.nr || process->root)))
			jit_files_stage__keep(self, slice, map_member, &process->map);
	}
	return 0;
}

/* A runtime's helpers, and what a script has just killed, outlive the command by an instant. */
static bool ends_by(pid_t pid, u64 deadline)
{
	struct process_status status;

	while (process__status(pid, &status)) {
		if (clock__now_ns() >= deadline)
			return false;
		usleep(2000);
	}
	return true;
}

/*
 * Removes the files that --jit made the command's processes write, now that the recording has them.
 * Those of a process that still runs stay, as do those that the user asked a runtime for.
 */
static void jit_files_stage__complete(struct stage *stage)
{
	struct jit_files_stage *self = to_jit_files_stage(stage);
	u64 deadline = clock__now_ns() + LINGER_MS * NSEC_PER_MSEC;
	pid_t command = stage->ctx->command_pid;
	runtime_set users_own;

	if (!self->tidies || self->incomplete || !command)
		return;
	users_own = stage->ctx->options->jit->users_own;
	vec__for_each(process, &self->files.processes) {
		u32 runtime = u64map__get(&self->runtime_by_pid, (u32)process->pid);

		if (!(runtime == NO_ID ? users_own : users_own & runtime_set__of(runtime)) &&
		    !process->wanted.all && (process->dumps.nr || process->map.path) &&
		    processes__descends(stage->ctx->processes, process->pid, command) &&
		    ends_by(process->pid, deadline))
			jit_process__remove_files(process);
	}
}

static void jit_files_stage__exit(struct stage *stage)
{
	jit_files__exit(&to_jit_files_stage(stage)->files);
	u64map__exit(&to_jit_files_stage(stage)->runtime_by_pid);
}

const struct stage_ops jit_files_stage = {
	.name = "jit-files",
	.size = sizeof(struct jit_files_stage),
	.is_wanted = record_options__have_output,
	.init = jit_files_stage__init,
	.start = jit_files_stage__start,
	.process = jit_files_stage__process,
	.end_round = jit_files_stage__end_round,
	.patience = jit_files_stage__patience,
	.end_slice = jit_files_stage__end_slice,
	.complete = jit_files_stage__complete,
	.exit = jit_files_stage__exit,
};
