/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recorded processes that run a virtual machine (runtime/vm/vm.h), each with a frame dump for
 * its code. A process is looked into at its first sample. The functions are for the recorder's
 * thread.
 */
#ifndef LIVEPERF_RECORD_VMS_TABLE_H
#define LIVEPERF_RECORD_VMS_TABLE_H

#include "record/stage.h"
#include "unwind/guide.h"

struct vm_table;

struct vm_table *vm_table__new(const struct stage_context *ctx);
/* Takes NULL too. */
void vm_table__delete(struct vm_table *table);

/* Takes in a record that tells of a task. They have to come in order. */
void vm_table__note_task(struct vm_table *table, const struct record *record);
/* Returns the marker of a new dump, which has to come before this sample of @pid; or NULL. */
const struct mmap_record *vm_table__note_sample(struct vm_table *table, pid_t pid, u64 time);
/* What has been read so far is checked again before it is used. */
void vm_table__end_round(struct vm_table *table);

/* Returns the guide for a sample of @pid, which is valid until the next call; or NULL. */
const struct unwind_guide *vm_table__guide(struct vm_table *table, pid_t pid, u64 time);
/* Returns whether that guide needs no jitdump or perf map. */
bool vm_table__knows_all_code(const struct vm_table *table, pid_t pid);
/* Returns how many milliseconds may pass until the next round. */
int vm_table__patience(const struct vm_table *table);
/* Says how many frames have no name. */
void vm_table__report(const struct vm_table *table);
const struct frame_space *vm_table__frame_space(const struct vm_table *table);

#endif
