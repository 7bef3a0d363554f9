/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A sampled process from one exec to the next, and the interpreter in it if it has one. It is
 * looked into by the first thread that has a sample of it. It is counted, and safe across threads.
 * Its lock is held while its memory is read, which can take any time, so the recorder's thread
 * takes it only to read a blocked thread.
 */
#ifndef LIVEPERF_RECORD_INTERPRETED_PROCESS_H
#define LIVEPERF_RECORD_INTERPRETED_PROCESS_H

#include "record/interpreted/functions.h"
#include "runtime/walk/search.h"

/* What the processes of a recording share. */
struct interpreted_common {
	struct interpreter_search *search; /* borrowed */
	struct diag *diag;
	struct frame_space space;
	pthread_mutex_t lock;
	struct u64map refusals; /* hashes of those that have been told */
};

enum interpreted_state {
	INTERPRETED_UNSEEN,
	INTERPRETED_STARTING, /* it has an interpreter, which is not verified yet */
	INTERPRETED_READY,
	INTERPRETED_NEVER, /* it has none, or none that can be read */
};

struct interpreted_process {
	pid_t pid;
	u64 first_sample; /* its time; the process was looked into no earlier */
	_Atomic enum interpreted_state state;
	/* Once it is ready, these and the marker and the marks in ->functions stay as they are. */
	struct found_interpreter found;
	pid_t inner_pid;

	/* These are for the recorder's thread. */
	u64 end;	   /* the time from which its pid means another process; 0 so far */
	bool is_announced; /* the marker of its dump is in the recording */

	/* These are for the thread that takes reports from BPF; 0 until it has had one. */
	u64 identity, code_pages;

	/* The rest is the process's own. */
	struct interpreted_common *common;
	_Atomic u32 users;
	pthread_mutex_t lock;
	struct lang_functions functions;
	struct u64map thread_by_tid;
	VEC(struct interpreted_thread) threads;
	u64 next_try, patience; /* of verifying it */
	unsigned int nr_tries, nr_failures;
};

/* The new process has one user. */
struct interpreted_process *interpreted_process__new(struct interpreted_common *common, pid_t pid,
						     u64 first_sample);
struct interpreted_process *interpreted_process__get(struct interpreted_process *process);
void interpreted_process__put(struct interpreted_process *process);

/* Looks for its interpreter and verifies it, if that is due. Returns whether it is ready. */
bool interpreted_process__prepare(struct interpreted_process *process, struct remote *remote);

/* The rest needs a process that is ready, and a look at it in the remote. */

/*
 * Finds where the frames of thread @tid are. With @is_in_doubt, the last answer led to no frame,
 * and a better one is sought, though less and less often.
 */
bool interpreted_process__find_thread(struct interpreted_process *process, struct remote *remote,
				      pid_t tid, bool is_in_doubt, struct walk_thread *found);

/* Fills one of @frames for each of @walk's, which are checked. */
void interpreted_process__name(struct interpreted_process *process, struct walk *walk,
			       struct lang_frame *frames);

#endif
