// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the jitdumps and perf maps of the recorded processes in the recording. */
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"
#include "format/jitdump.h"
#include "record/hooks.h"
#include "record/jit-files.h"
#include "record/record-bundle.h"
#include "runtime/runtime.h"

/* A container can only be entered while it runs, so rounds come sooner after a program starts. */
#define ALERT_NS (300 * NSEC_PER_MSEC)
/* A map may appear later than the code. It is also looked for when its process or a slice ends. */
#define EARLY_LOOKS   100
#define MAX_KEPT_SIZE (UINT64_C(2) << 30)
/* How long processes that outlive the command are waited for, all together. */
#define LINGER_MS 300

struct jit_files_hook {
	struct record_hook hook;
	struct jit_files files;
	size_t first_young; /* no process before this one is still owed an early look */
	struct u64map runtime_by_pid;
	bool tidies;
	bool incomplete; /* some file is in no slice */
};

static struct jit_files_hook *to_jit_files_hook(struct record_hook *hook)
{
	return container_of(hook, struct jit_files_hook, hook);
}

static int jit_files_hook__start(struct record_hook *hook __maybe_unused, struct recorder *rec,
				 struct error *err __maybe_unused)
{
	rec->hurry_until = clock__now_ns() + ALERT_NS;
	return 0;
}

static void jit_files_hook__note_runtime(struct jit_files_hook *self, s32 pid, u32 runtime)
{
	if (runtime < NR_RUNTIMES)
		*u64map__slot(&self->runtime_by_pid, (u32)pid) = runtime;
	/* It makes its map even if it compiles nothing. */
	if (runtime == RUNTIME_RUBY)
		jit_files__watch(&self->files, pid);
}

static void jit_files_hook__task(struct jit_files_hook *self, u32 type,
				 const struct task_record *task)
{
	struct jit_process *process = jit_files__find(&self->files, task->pid);

	if (type == PERF_RECORD_FORK) {
		jit_files__note_fork(&self->files, task->ppid, task->pid);
		jit_files_hook__note_runtime(self, task->pid,
					     u64map__get(&self->runtime_by_pid, (u32)task->ppid));
	} else if (process) {
		jit_files__look_for_map(&self->files, process);
		process->ended = true;
	}
}

static void jit_files_hook__records(struct record_hook *hook, struct recorder *rec,
				    struct span *records)
{
	struct jit_files_hook *self = to_jit_files_hook(hook);
	struct perf_event_header header;
	struct span bytes;

	for (struct span rest = *records; records__next(&rest, &header, &bytes);) {
		struct record record = { bytes.data, header.type, header.misc, header.size, false };
		struct mmap_record mmap;
		struct task_record task;

		if (header.type == PERF_RECORD_MMAP2 && !mmap_record__decode(&record, &mmap) &&
		    mmap.cpumode == PERF_RECORD_MISC_USER) {
			if (jitdump__is_marker(mmap.path))
				jit_files__add_dump(&self->files, &mmap);
			else if (mmap_record__may_hold_jit_code(&mmap))
				jit_files__watch(&self->files, mmap.pid);
			else if (self->tidies)
				jit_files_hook__note_runtime(self, mmap.pid,
							     runtime__of_file(mmap.path));
		} else if (header.type == PERF_RECORD_COMM &&
			   header.misc & PERF_RECORD_MISC_COMM_EXEC) {
			rec->hurry_until = clock__now_ns() + ALERT_NS;
		} else if ((header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) &&
			   !task_record__decode(&record, &task) && task.pid == task.tid) {
			jit_files_hook__task(self, header.type, &task);
		}
	}
}

static int jit_files_hook__round(struct record_hook *hook, struct recorder *rec __maybe_unused,
				 struct error *err __maybe_unused)
{
	struct jit_files_hook *self = to_jit_files_hook(hook);

	for (size_t i = self->first_young; i < self->files.processes.nr; i++) {
		struct jit_process *process = &self->files.processes.items[i];

		if (!process->map.path && process->looks < (process->ended ? 1 : EARLY_LOOKS))
			jit_files__look_for_map(&self->files, process);
		else if (i == self->first_young)
			self->first_young++;
	}
	return 0;
}

static void jit_files_hook__keep(struct jit_files_hook *self, struct recorder *rec,
				 const char *member, struct jit_file *file)
{
	struct span contents = jit_file__contents(file);

	if (contents.size > MAX_KEPT_SIZE) {
		diag__warn(rec->diag,
			   "%s: over 2 GiB, so not kept in the recording; leave it where it is",
			   file->path);
		self->incomplete = true;
	} else {
		recorder__borrow_member(rec, member, contents);
	}
}

static int jit_files_hook__finish(struct record_hook *hook, struct recorder *rec,
				  struct error *err __maybe_unused)
{
	struct jit_files_hook *self = to_jit_files_hook(hook);

	self->incomplete |= !rec->writing || rec->file.pipe;
	if (!rec->writing || rec->file.pipe)
		return 0;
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
				jit_files_hook__keep(self, rec, member, dump);
			if (dump->inode && !process->ended && process->map.path)
				recorder__add_member(rec, mark, (struct span){ (const u8 *)"", 0 });
		}
		/* An empty map keeps out that of a later process with this pid. */
		if (process->map.path || (process->ended && (process->dumps.nr || process->root)))
			jit_files_hook__keep(self, rec, map_member, &process->map);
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

void jit_files_hook__tidy(struct record_hook *hook, const struct recorder *rec, u32 users_own)
{
	struct jit_files_hook *self = to_jit_files_hook(hook);
	u64 deadline = clock__now_ns() + LINGER_MS * NSEC_PER_MSEC;

	if (self->incomplete || !rec->workload.pid)
		return;
	vec__for_each(process, &self->files.processes) {
		u32 runtime = u64map__get(&self->runtime_by_pid, (u32)process->pid);

		if (!(runtime == NO_ID ? users_own : users_own & BIT(runtime)) &&
		    !process->asked_itself && (process->dumps.nr || process->map.path) &&
		    roots__descends(&self->files.roots, process->pid, rec->workload.pid) &&
		    ends_by(process->pid, deadline))
			jit_process__remove_files(process);
	}
}

static void jit_files_hook__destroy(struct record_hook *hook)
{
	jit_files__exit(&to_jit_files_hook(hook)->files);
	u64map__exit(&to_jit_files_hook(hook)->runtime_by_pid);
	free(to_jit_files_hook(hook));
}

struct record_hook *jit_files_hook__new(bool tidies)
{
	struct jit_files_hook *self = xcalloc(1, sizeof(*self));

	self->tidies = tidies;
	jit_files__init(&self->files);
	self->hook = (struct record_hook){
		.start = jit_files_hook__start,
		.records = jit_files_hook__records,
		.round = jit_files_hook__round,
		.finish = jit_files_hook__finish,
		.destroy = jit_files_hook__destroy,
	};
	return &self->hook;
}
