// SPDX-License-Identifier: GPL-2.0-only
/* The lives of processes. Finding their files is in find-files.c. */
#include "live/jit/processes.h"

#include <sys/mman.h>
#include <time.h>

#include "base/clock.h"
#include "format/jit-marker.h"
#include "host/maps-line.h"
#include "live/jit/find-files.h"

/* A map may appear later than the code. After these, it is looked for once a second. */
#define EARLY_LOOKS 100
/* Executable memory is noted in steps of this, so that neighbours merge. */
#define GRANULE	      (1 << 20)
#define MUCH_BYTECODE 1024
/* A file's time can be a tick of the kernel's early. */
#define FILE_TIME_SLACK_NS (10 * NSEC_PER_MSEC)

static void jit_process__add_executable(struct jit_process *process, u64 start, u64 end)
{
	range_set__add(&process->executable,
		       (struct range){ start / GRANULE * GRANULE, round_up(end, GRANULE) });
}

/* The record of a mapping may have been lost. Returns false if the process cannot be asked. */
static bool jit_process__read_executable(struct jit_process *process)
{
	struct buf text = { 0 };
	struct maps_line map;
	bool any = false;

	process__read(process->pid, "maps", &text);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		if (!maps_line__parse(line, &map) || !(map.prot & PROT_EXEC))
			continue;
		jit_process__add_executable(process, map.start, map.start + map.size);
		any = true;
	}
	buf__exit(&text);
	return any;
}

static bool jit_process__can_run(const struct jit_process *process, const struct code *code)
{
	return range_set__overlaps(&process->executable,
				   (struct range){ code->start, code->start + code->length });
}

void jit_process__forget_bytecode(struct jit_process *process)
{
	code_vec *settled = &process->map->index.settled;
	size_t nr = 0;

	vec__for_each(code, settled)
		nr += !jit_process__can_run(process, code);
	if (nr < MUCH_BYTECODE || process->has_ended || !jit_process__read_executable(process))
		return;
	nr = 0;
	vec__for_each(code, settled) {
		if (jit_process__can_run(process, code))
			settled->items[nr++] = *code;
	}
	settled->nr = nr;
}

void jit_processes__init(struct jit_processes *processes, struct processes *table,
			 const struct recording *layout, struct diag *diag)
{
	*processes = (struct jit_processes){
		.table = table,
		.layout = layout,
		.diag = diag,
		.began = time(NULL),
		.clock = { .is_monotonic = recording__is_monotonic(layout), .round = 1 },
	};
}

const struct jit_source *jit_process__runtime_dump(const struct jit_process *process)
{
	vec__for_each(dump, &process->dumps) {
		if (!(*dump)->is_frame_dump)
			return *dump;
	}
	return NULL;
}

struct jit_source *jit_process__next_source(const struct jit_process *process,
					    const struct jit_source *source)
{
	if (source && !source->is_dump)
		return NULL;
	vec__for_each(dump, &process->dumps) {
		if (!source || (*dump)->id > source->id)
			return *dump;
	}
	return process->map;
}

static void jit_process__delete(struct jit_process *process)
{
	vec__for_each(dump, &process->dumps)
		jit_source__delete(*dump);
	jit_source__delete(process->map);
	vec__exit(&process->dumps);
	vec__exit(&process->executable);
	vec__exit(&process->shared);
	held_root__unpin(process->root);
	free(process);
}

void jit_processes__exit(struct jit_processes *processes)
{
	vec__for_each(process, &processes->all)
		jit_process__delete(*process);
	vec__exit(&processes->all);
	u64map__exit(&processes->by_pid);
}

struct jit_process *jit_processes__find(const struct jit_processes *processes, pid_t pid, u64 time)
{
	u32 index = u64map__get(&processes->by_pid, (u32)pid);
	struct jit_process *process = index == NO_ID ? NULL : processes->all.items[index];

	while (process && process->born > time && process->earlier)
		process = process->earlier;
	return process;
}

/* Returns a record's @time in nanoseconds since 1970, or a later time if its clock is unknown. */
static u64 jit_processes__wall_time(const struct jit_processes *processes, u64 time)
{
	u64 now = clock__now_ns();

	return clock__wall_ns() -
	       (processes->clock.is_monotonic && time ? now - min(now, time) : 0);
}

static void jit_processes__end(struct jit_processes *processes, struct jit_process *process,
			       u64 time)
{
	if (process->has_ended)
		return;
	process->has_ended = true;
	process->end = time;
	process->looks = 0;
	/*
	 * Its files are named by its pid inside a namespace. The next process with that pid has
	 * another one out here, so we could not tell when the files become that process's.
	 */
	if (process->is_watched && process->inner_pid != process->pid)
		process->owns_files_until = jit_processes__wall_time(processes, time);
}

static struct jit_process *jit_processes__add(struct jit_processes *processes, pid_t pid, u64 time)
{
	struct jit_process *earlier = jit_processes__find(processes, pid, UINT64_MAX);
	struct jit_process *process = xmalloc(sizeof(*process));

	*process = (struct jit_process){ .pid = pid,
					 .born = time,
					 .earlier = earlier,
					 .forked = UINT64_MAX,
					 .is_of_command =
						 processes__is_of_command(processes->table, pid),
					 .runtime = NO_RUNTIME,
					 .owns_files_until = UINT64_MAX };
	if (earlier) {
		jit_processes__end(processes, earlier, time);
		earlier->owns_files_until =
			min(earlier->owns_files_until,
			    jit_processes__wall_time(processes, time) - FILE_TIME_SLACK_NS);
	}
	*u64map__slot(&processes->by_pid, (u32)pid) = processes->all.nr;
	vec__push(&processes->all, process);
	return process;
}

static struct jit_process *jit_processes__get(struct jit_processes *processes, pid_t pid, u64 time)
{
	return jit_processes__find(processes, pid, UINT64_MAX) ?:
		       jit_processes__add(processes, pid, time);
}

static void jit_process__set_parent(struct jit_process *process, struct jit_process *parent)
{
	if (process->parent)
		process->parent->nr_children--;
	process->parent = parent;
	if (parent)
		parent->nr_children++;
}

static bool jit_process__descends(const struct jit_process *process, const struct jit_process *from)
{
	while (process && process != from)
		process = process->parent;
	return process;
}

/* A worker that was forked before the recording runs code that only its parent's map lists. */
static void jit_processes__watch(struct jit_processes *processes, struct jit_process *process)
{
	while (process && !process->is_watched) {
		struct jit_process *parent = NULL;
		pid_t forker;

		jit_processes__identify(processes, process);
		forker = process->parent || process->born ? 0 : process__forker(process->pid);
		if (forker) {
			parent = jit_processes__get(processes, forker, 0);
			if (!jit_process__descends(parent, process))
				jit_process__set_parent(process, parent);
		}
		process = parent;
	}
}

static void jit_processes__note_fork(struct jit_processes *processes,
				     const struct task_record *task, u64 time)
{
	struct jit_process *parent = jit_processes__find(processes, task->ppid, UINT64_MAX);
	struct jit_process *child = jit_processes__add(processes, task->pid, time);

	if (!parent)
		return;
	child->runtime = parent->runtime;
	child->program = parent->program;
	child->makes_code = parent->makes_code;
	range_set__copy(&child->executable, &parent->executable);
	range_set__copy(&child->shared, &parent->shared);
	if (!parent->is_watched)
		return;
	jit_process__set_parent(child, parent);
	child->forked = time;
	jit_processes__watch(processes, child);
}

static void jit_processes__note_task(struct jit_processes *processes, const struct record *record,
				     const struct task_record *task, u64 time)
{
	struct jit_process *process = jit_processes__find(processes, task->pid, UINT64_MAX);

	if (record->type == PERF_RECORD_EXIT) {
		if (process && processes__has_ended(processes->table, task->pid))
			jit_processes__end(processes, process, time);
	} else if (task->pid != task->tid || task->pid == task->ppid) {
		return;
	} else if (!fork_record__is_description(record)) {
		jit_processes__note_fork(processes, task, time);
	} else if (!process || process->has_ended) {
		jit_processes__add(processes, task->pid, time);
	}
}

static void jit_processes__note_mmap(struct jit_processes *processes,
				     const struct mmap_record *mmap, u64 time)
{
	struct jit_process *process = jit_processes__get(processes, mmap->pid, time);
	u64 end = mmap->start + mmap->size;
	u64 file = hash_bytes(mmap->path, strlen(mmap->path));
	enum runtime runtime;

	if (mmap->prot & PROT_EXEC)
		jit_process__add_executable(process, mmap->start, end);
	if (mmap_record__may_hold_jit_code(mmap)) {
		process->makes_code |= !jitdump_path__is_frame_dump(mmap->path);
		jit_processes__watch(processes, process);
		if (jitdump__is_marker(mmap->path))
			jit_processes__open_dump(processes, process, mmap);
		else if (mmap->flags & MAP_SHARED)
			range_set__add(&process->shared, (struct range){ mmap->start, end });
		return;
	}
	if (!process->program && mmap->prot & PROT_EXEC)
		process->program = file;
	/* A perf map may list the code in a file that is no library. */
	if (file != process->program && !mmap_record__is_anonymous(mmap) &&
	    mmap_record__may_hold_foreign_code(mmap)) {
		process->makes_code = true;
		jit_processes__watch(processes, process);
	}
	runtime = processes->knows_runtimes ? runtime__of_file(mmap->path) : NO_RUNTIME;
	if (runtime == NO_RUNTIME)
		return;
	process->runtime = runtime;
	if (runtime__ops(runtime)->files.always_makes_map)
		jit_processes__watch(processes, process);
}

void jit_processes__note(struct jit_processes *processes, const struct record *record)
{
	struct task_record task;
	struct comm_record comm;
	struct mmap_record mmap;
	u64 time;

	if (!record__tells_of_task(record))
		return;
	time = recording__key_of(processes->layout, record);
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		if (!task_record__decode(record, &task))
			jit_processes__note_task(processes, record, &task, time);
	} else if (record->type == PERF_RECORD_COMM) {
		if (!comm_record__decode(record, &comm) && comm.exec)
			jit_processes__add(processes, comm.pid, time);
	} else if (record->type != PERF_RECORD_NAMESPACES && !mmap_record__decode(record, &mmap) &&
		   mmap.cpumode == PERF_RECORD_MISC_USER) {
		jit_processes__note_mmap(processes, &mmap, time);
	}
}

void jit_processes__begin_round(struct jit_processes *processes, u64 now, bool is_last)
{
	struct jit_clock_state *clock = &processes->clock;

	clock->round++;
	clock->now = now;
	clock->is_last = is_last;
	vec__for_each(item, &processes->all) {
		struct jit_process *process = *item;

		if (processes->is_sparing && !(process->has_ended && process->makes_code))
			continue;
		if (process->is_watched &&
		    (process->has_ended ? !process->looks :
					  !process->map && process->looks < EARLY_LOOKS))
			jit_processes__look_for_map(processes, process);
	}
}

static bool jit_process__has_files(const struct jit_process *process)
{
	return jit_process__next_source(process, NULL);
}

/* So a chain of forks, in which each parent ends, holds on to nothing. */
static void jit_process__skip_idle_ancestors(struct jit_process *process, u64 horizon)
{
	for (struct jit_process *parent; (parent = process->parent) && parent->has_ended &&
					 parent->end <= horizon &&
					 !jit_process__has_files(parent);) {
		if (process->forked != UINT64_MAX)
			process->forked = parent->forked;
		jit_process__set_parent(process, parent->parent);
	}
}

void jit_processes__forget(struct jit_processes *processes, u64 horizon,
			   void (*farewell)(void *ctx, struct jit_process *process), void *ctx)
{
	size_t nr = processes->all.nr;

	vec__for_each(process, &processes->all)
		jit_process__skip_idle_ancestors(*process, horizon);
	for (size_t i = nr; i--;) {
		struct jit_process *process = processes->all.items[i];

		/* A parent that was not recorded has no EXIT, and is here only for its children. */
		bool is_over = process->has_ended ? process->end <= horizon :
						    !process->executable.nr && process->is_watched;

		if (!is_over || process->nr_children)
			continue;
		farewell(ctx, process);
		jit_process__set_parent(process, NULL);
		jit_process__delete(process);
		processes->all.items[i] = NULL;
	}
	u64map__exit(&processes->by_pid);
	processes->all.nr = 0;
	for (size_t i = 0; i < nr; i++) {
		struct jit_process *process = processes->all.items[i];

		if (!process)
			continue;
		process->earlier = jit_processes__find(processes, process->pid, UINT64_MAX);
		*u64map__slot(&processes->by_pid, (u32)process->pid) = processes->all.nr;
		processes->all.items[processes->all.nr++] = process;
	}
}
