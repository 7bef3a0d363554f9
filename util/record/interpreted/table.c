// SPDX-License-Identifier: GPL-2.0-only
#include "record/interpreted/table.h"

#include "format/jit-marker.h"
#include "host/process.h"

void interpreted_table__init(struct interpreted_table *table, struct interpreter_search *search,
			     struct diag *diag)
{
	*table = (struct interpreted_table){
		.common = { .search = search,
			    .diag = diag,
			    .space.dso = INTERPRETER_DSO,
			    .lock = PTHREAD_MUTEX_INITIALIZER },
		.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
	};
}

static void put_all(interpreted_process_vec *processes)
{
	vec__for_each(process, processes)
		interpreted_process__put(*process);
	vec__exit(processes);
}

void interpreted_table__exit(struct interpreted_table *table)
{
	put_all(&table->all);
	put_all(&table->retired);
	put_all(&table->retired_before);
	u64map__exit(&table->by_pid);
	u64map__exit(&table->common.refusals);
}

struct interpreted_process *interpreted_table__get(struct interpreted_table *table, pid_t pid,
						   u64 time)
{
	struct interpreted_process *process;
	u32 *index;

	pthread_mutex_lock(&table->lock);
	index = u64map__slot(&table->by_pid, (u32)pid);
	if (*index == NO_ID) {
		*index = table->all.nr;
		vec__push(&table->all, interpreted_process__new(&table->common, pid, time));
	}
	process = interpreted_process__get(table->all.items[*index]);
	pthread_mutex_unlock(&table->lock);
	return process;
}

/* Does nothing if @process has been taken out already. */
static void interpreted_table__retire(struct interpreted_table *table,
				      struct interpreted_process *process)
{
	struct interpreted_process *last;
	u32 index;

	pthread_mutex_lock(&table->lock);
	index = u64map__get(&table->by_pid, (u32)process->pid);
	if (index != NO_ID && table->all.items[index] == process) {
		last = table->all.items[--table->all.nr];
		table->all.items[index] = last;
		*u64map__slot(&table->by_pid, (u32)last->pid) = index;
		u64map__remove(&table->by_pid, (u32)process->pid);
		vec__push(&table->retired, process);
	}
	pthread_mutex_unlock(&table->lock);
}

struct interpreted_process *interpreted_table__renew(struct interpreted_table *table,
						     struct interpreted_process *process, u64 time)
{
	pid_t pid = process->pid;

	interpreted_table__retire(table, process);
	interpreted_process__put(process);
	return interpreted_table__get(table, pid, time);
}

/* Only the recorder's thread lets a process go, so it may use the result without the lock. */
static struct interpreted_process *interpreted_table__find(struct interpreted_table *table,
							   pid_t pid)
{
	struct interpreted_process *process = NULL;
	u32 index;

	pthread_mutex_lock(&table->lock);
	index = u64map__get(&table->by_pid, (u32)pid);
	if (index != NO_ID)
		process = table->all.items[index];
	pthread_mutex_unlock(&table->lock);
	return process;
}

void interpreted_table__note_birth(struct interpreted_table *table, pid_t pid, u64 time)
{
	struct interpreted_process *process = interpreted_table__find(table, pid);

	if (!process || (time && process->first_sample >= time))
		return;
	process->end = time;
	interpreted_table__retire(table, process);
}

static bool interpreted_process__has_interpreter(const struct interpreted_process *process)
{
	enum interpreted_state state = process->state;

	return state == INTERPRETED_STARTING || state == INTERPRETED_READY;
}

void interpreted_table__note_interpreter(struct interpreted_table *table, pid_t pid)
{
	struct interpreted_process *process = interpreted_table__find(table, pid);

	if (process && !interpreted_process__has_interpreter(process))
		interpreted_table__retire(table, process);
}

void interpreted_table__sweep(struct interpreted_table *table)
{
	interpreted_process_vec all = { 0 };

	put_all(&table->retired_before);
	pthread_mutex_lock(&table->lock);
	vec__for_each(process, &table->all)
		vec__push(&all, *process);
	pthread_mutex_unlock(&table->lock);
	vec__for_each(process, &all) {
		if (!process__exists((*process)->pid))
			interpreted_table__retire(table, *process);
	}
	vec__exit(&all);
	pthread_mutex_lock(&table->lock);
	table->retired_before = table->retired;
	table->retired = (interpreted_process_vec){ 0 };
	pthread_mutex_unlock(&table->lock);
}
