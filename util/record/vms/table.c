// SPDX-License-Identifier: GPL-2.0-only
#include "record/vms/table.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "host/process.h"
#include "record/generated-code.h"
#include "record/vms/process.h"

struct vm_table {
	const struct stage_context *ctx;
	struct vm_common common;
	struct generated_code generated;
	struct u64map by_pid;
	VEC(struct vm_process *) all;
	struct vm_process *looked_at; /* by the remote, in this round */
	struct unwind_guide guide;
	u64 latest_sample;   /* the time of the newest so far */
	u64 last_retirement; /* what that was when a process was last retired */
	u64 next_sweep;
	u64 clock_offset; /* from the clock of the events to the monotonic one */
};

struct vm_table *vm_table__new(const struct stage_context *ctx)
{
	struct vm_table *table = xcalloc(1, sizeof(*table));

	vm_common__init(&table->common, ctx->options, ctx->diag);
	table->ctx = ctx;
	table->guide.step = vm_process__step;
	return table;
}

void vm_table__delete(struct vm_table *table)
{
	if (!table)
		return;
	vec__for_each(process, &table->all)
		vm_process__delete(*process);
	vec__exit(&table->all);
	u64map__exit(&table->by_pid);
	generated_code__exit(&table->generated);
	vm_common__exit(&table->common);
	free(table);
}

static struct vm_process *vm_table__find(const struct vm_table *table, pid_t pid)
{
	u32 index = u64map__get(&table->by_pid, (u32)pid);

	return index == NO_ID ? NULL : table->all.items[index];
}

/* The next sample of its pid is looked into anew. It stays until later stages have its dump. */
static void vm_table__retire(struct vm_table *table, struct vm_process *process)
{
	if (!process || process->is_retired)
		return;
	process->is_retired = true;
	table->last_retirement = table->latest_sample;
	u64map__remove(&table->by_pid, (u32)process->pid);
}

static void vm_table__note_birth(struct vm_table *table, pid_t pid, pid_t parent)
{
	vm_table__retire(table, vm_table__find(table, pid));
	generated_code__note_birth(&table->generated, pid, parent);
}

static void vm_table__note_mmap(struct vm_table *table, const struct mmap_record *mmap)
{
	struct vm_process *process = vm_table__find(table, mmap->pid);

	generated_code__note_mmap(&table->generated, mmap);
	if (process && process->state == VM_NONE && mmap->prot & PROT_EXEC &&
	    path__names_vm(mmap->path))
		vm_table__retire(table, process);
}

void vm_table__note_task(struct vm_table *table, const struct record *record)
{
	struct task_record task;
	struct comm_record comm;
	struct mmap_record mmap;

	if (record->type == PERF_RECORD_FORK) {
		if (!task_record__decode(record, &task) && task.pid != task.ppid &&
		    !fork_record__is_description(record))
			vm_table__note_birth(table, task.pid, task.ppid);
	} else if (record->type == PERF_RECORD_COMM) {
		if (!comm_record__decode(record, &comm) && comm.exec)
			vm_table__note_birth(table, comm.pid, 0);
	} else if ((record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
		   !mmap_record__decode(record, &mmap)) {
		vm_table__note_mmap(table, &mmap);
	}
}

const struct mmap_record *vm_table__note_sample(struct vm_table *table, pid_t pid, u64 time)
{
	struct vm_process *process;

	table->latest_sample = max(table->latest_sample, time);
	if (pid <= 0 || vm_table__find(table, pid))
		return NULL;
	process = vm_process__new(&table->common, pid, table->last_retirement);
	*u64map__slot(&table->by_pid, (u32)pid) = table->all.nr;
	vec__push(&table->all, process);
	return process->vm ? &process->dump.marker : NULL;
}

static void vm_table__sweep(struct vm_table *table)
{
	size_t kept = 0;

	vec__for_each(item, &table->all) {
		struct vm_process *process = *item;

		if (process->is_retired && process->was_swept) {
			vm_process__delete(process);
			continue;
		}
		if (process->was_swept)
			vm_table__retire(table, process);
		process->was_swept = process->is_retired || !process__exists(process->pid);
		if (!process->is_retired)
			*u64map__slot(&table->by_pid, (u32)process->pid) = kept;
		table->all.items[kept++] = process;
	}
	table->all.nr = kept;
}

void vm_table__end_round(struct vm_table *table)
{
	u64 now = clock__now_ns();

	table->looked_at = NULL;
	table->common.round++;
	table->clock_offset =
		now - (evsel__now(evlist__first_evsel(table->ctx->events)) ?: table->ctx->now);
	if (now < table->next_sweep)
		return;
	table->next_sweep = now + stage_context__sweep_period(table->ctx);
	vm_table__sweep(table);
	generated_code__sweep(&table->generated);
}

const struct unwind_guide *vm_table__guide(struct vm_table *table, pid_t pid, u64 time)
{
	struct vm_process *process = vm_table__find(table, pid);

	if (!process || !process->vm || process->state == VM_REFUSED ||
	    (time && time <= process->since))
		return NULL;
	process->vm->generated = generated_code__ranges(&table->generated, pid);
	process->vm->times.sample = time ? time + table->clock_offset : clock__now_ns();
	if (table->looked_at != process)
		vm_process__look(process);
	table->guide.ctx = table->looked_at = process;
	return &table->guide;
}

bool vm_table__knows_all_code(const struct vm_table *table, pid_t pid)
{
	const struct vm_process *process = vm_table__find(table, pid);

	return process && process->state == VM_READY && !process->vm->names_itself;
}

int vm_table__patience(const struct vm_table *table)
{
	return pace__wait_ms(&table->common.pace, clock__now_ns());
}

void vm_table__report(const struct vm_table *table)
{
	const struct vm_common *common = &table->common;
	u64 nr_frames = common->nr_frames, nr_unread = common->nr_unread;

	vec__for_each(process, &table->all) {
		nr_frames += (*process)->vm ? (*process)->vm->nr_frames : 0;
		nr_unread += (*process)->vm ? (*process)->vm->nr_unread : 0;
	}
	if (nr_frames)
		diag__say(common->diag, nr_unread * 100 > nr_frames ? DIAG_NOTE : DIAG_DEBUG,
			  "%" PRIu64 " of %" PRIu64
			  " frames of virtual machines show as " UNREAD_NAME
			  ", since their code or their process was gone before it could be read",
			  nr_unread, nr_frames);
}

const struct frame_space *vm_table__frame_space(const struct vm_table *table)
{
	return &table->common.space;
}
