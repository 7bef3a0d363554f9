/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The sampled processes by their pid. Readers add to the table as samples come, which is before the
 * recorder's thread has the records in order. That thread takes processes out when it learns of an
 * exec or a fork. Times are on the events' clock. Safe across threads; it must not move.
 */
#ifndef LIVEPERF_RECORD_INTERPRETED_TABLE_H
#define LIVEPERF_RECORD_INTERPRETED_TABLE_H

#include "record/interpreted/process.h"

typedef VEC(struct interpreted_process *) interpreted_process_vec;

struct interpreted_table {
	struct interpreted_common common;
	pthread_mutex_t lock;
	struct u64map by_pid;
	interpreted_process_vec all;
	/* Those that were taken out since the last sweep, and before it. Their dumps stay open. */
	interpreted_process_vec retired, retired_before;
};

void interpreted_table__init(struct interpreted_table *table, struct interpreter_search *search,
			     struct diag *diag);
void interpreted_table__exit(struct interpreted_table *table);

/* Returns the process that has a sample at @time, to be put. */
struct interpreted_process *interpreted_table__get(struct interpreted_table *table, pid_t pid,
						   u64 time);
/* For a reader that knows @process to be outdated. Puts that, and returns what takes its place. */
struct interpreted_process *interpreted_table__renew(struct interpreted_table *table,
						     struct interpreted_process *process, u64 time);

/* The rest is for the recorder's thread. From @time on, @pid is another process. */
void interpreted_table__note_birth(struct interpreted_table *table, pid_t pid, u64 time);
/* @pid has mapped an interpreter, so it is looked into again if none was found. */
void interpreted_table__note_interpreter(struct interpreted_table *table, pid_t pid);
/* Takes out those that have ended. */
void interpreted_table__sweep(struct interpreted_table *table);

#endif
