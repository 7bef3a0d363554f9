/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where each process has code that is in no file, and whether it names that code itself. A zeroed
 * table is empty. One thread at a time may use it.
 */
#ifndef LIVEPERF_RECORD_GENERATED_CODE_H
#define LIVEPERF_RECORD_GENERATED_CODE_H

#include "base/range-set.h"
#include "format/sideband.h"

struct generated_code {
	struct u64map by_pid;
	VEC(struct generated_ranges) all;
};

void generated_code__exit(struct generated_code *code);

void generated_code__note_mmap(struct generated_code *code, const struct mmap_record *mmap);
/* @pid is a new process with the memory of @parent, or with none if that is 0. */
void generated_code__note_birth(struct generated_code *code, pid_t pid, pid_t parent);
/* Forgets the processes that had ended at the last sweep. */
void generated_code__sweep(struct generated_code *code);

/* Returns NULL if it has none. The result is valid until the table changes. */
const range_set *generated_code__ranges(const struct generated_code *code, pid_t pid);
/* Returns whether @pid, which has such code, writes a jitdump or a perf map. */
bool generated_code__is_named(struct generated_code *code, pid_t pid);

#endif
