/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A sampled process from one exec to the next, and the virtual machine in it if it has one. The
 * functions are for the recorder's thread.
 */
#ifndef LIVEPERF_RECORD_VMS_PROCESS_H
#define LIVEPERF_RECORD_VMS_PROCESS_H

#include "record/frame-dump.h"
#include "record/record-options.h"
#include "record/vms/pace.h"
#include "runtime/runtime.h"
#include "runtime/vm/search.h"

/* What the processes of a recording share. */
struct vm_common {
	const struct record_options *options;
	struct diag *diag;
	struct remote *remote;
	struct frame_space space;
	u64 round; /* of the recorder; never 0 */
	struct pace pace;
	u64 nr_frames, nr_unread; /* of the processes that have been deleted */
};

void vm_common__init(struct vm_common *common, const struct record_options *options,
		     struct diag *diag);
void vm_common__exit(struct vm_common *common);

enum vm_state {
	VM_NONE,
	VM_STARTING,
	VM_READY,
	VM_REFUSED
};

struct vm_process {
	struct vm_common *common;
	pid_t pid;
	u64 since; /* a sample of its pid up to this time is of an earlier program */
	enum vm_state state;
	enum runtime runtime;
	struct vm *vm; /* if it has one, it has a dump too */
	struct frame_dump dump;
	u64 round;    /* the last in which it was looked at */
	u64 started;  /* when it became ready */
	u64 next_try; /* the time from which it is asked to start again */

	bool is_retired, was_swept; /* these are for the table */
};

/* Looks into the process. */
struct vm_process *vm_process__new(struct vm_common *common, pid_t pid, u64 since);
void vm_process__delete(struct vm_process *process);

/* Turns the remote to a process that has a vm. Its steps may follow. */
void vm_process__look(struct vm_process *process);
/* For a struct unwind_guide. */
enum step vm_process__step(void *process, struct guided_step *step);

#endif
