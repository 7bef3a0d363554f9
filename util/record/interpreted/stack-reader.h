/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the language's stack of a thread just after its sample, with no more than the right to read
 * the process. It also finds out whether the thread has moved since. A reader belongs to one
 * thread.
 */
#ifndef LIVEPERF_RECORD_INTERPRETED_STACK_READER_H
#define LIVEPERF_RECORD_INTERPRETED_STACK_READER_H

#include "record/interpreted/readings.h"
#include "record/interpreted/table.h"

/* A stack says nothing about a sample that is older than this. */
#define READING_TOO_LATE_NS (50 * NSEC_PER_MSEC)

struct stack_reader;

/* What is known of the sample. */
struct stack_request {
	pid_t tid;
	u64 registers[WALK_NR_REGISTERS]; /* as in struct walk */
	struct span stack; /* its dump, which starts at the stack pointer; or empty */
	/* The caller took the thread's CPU as the sample was taken, so the thread is standing
	 * still. */
	bool is_prompt;
};

struct stack_reader *stack_reader__new(void);
void stack_reader__delete(struct stack_reader *reader);

/* Its walk, which has its remote, for a caller that gets frames in another way. */
struct walk *stack_reader__walk(struct stack_reader *reader);

/* Prepares @process if need be. Returns NULL, or a reading that has its tid and its match. */
struct reading *stack_reader__read(struct stack_reader *reader, struct interpreted_process *process,
				   const struct stack_request *request);
/* The same for the thread and process of @sample. It adds the reading to @readings. */
void stack_reader__read_sample(struct stack_reader *reader, struct interpreted_table *table,
			       const struct evsel *evsel, const struct sample *sample,
			       bool is_prompt, struct readings *readings);

#endif
