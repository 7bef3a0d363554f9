/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A reading is the language's stack of one sample. Readings are made on other threads than the
 * recorder's, and wait here until their sample comes through the pipeline.
 */
#ifndef LIVEPERF_RECORD_INTERPRETED_READINGS_H
#define LIVEPERF_RECORD_INTERPRETED_READINGS_H

#include "record/interpreted/process.h"

/* How far the sample's native frames are known to be those of the same instant. */
enum reading_match {
	MATCH_NONE,
	MATCH_ABOVE,	  /* the C stack was still as in the sample, from ->unchanged_from up */
	MATCH_ABOVE_LOOP, /* the same, but the loop was moving on, and so was in no call */
	MATCH_ALL,
};

struct reading {
	/* These say which sample it is for. Whoever makes the reading sets them, and the match. */
	pid_t tid;
	u64 ip;		 /* or 0 for any */
	u64 time, slack; /* the sample's time is within the slack of this one */
	enum reading_match match;
	u64 unchanged_from;

	struct interpreted_process *process; /* counted */
	bool is_whole;			     /* it goes up to the outermost frame */
	bool has_new_run; /* the innermost frame begins a run, and the loop has not started on it */
	bool shares_c_stack; /* as in struct interpreter_ops */
	/* Of each native frame in user mode, if they were unwound from a dump; 0 where unknown. */
	u64_vec stack_pointers;

	struct reading *next;
	u64 filed; /* by the monotonic clock */
	u32 nr;
	struct lang_frame frames[]; /* innermost first */
};

/*
 * Names the checked frames of @walk, which ended with @status and whose remote is looking at the
 * process. Returns NULL if there is no frame to show.
 */
struct reading *reading__new(struct interpreted_process *process, struct walk *walk, int status);
void reading__delete(struct reading *reading);

/* Zero it. Any thread may add; only the recorder's may do the rest. */
struct readings {
	struct reading *_Atomic arrived; /* the newest first */
	struct u64map by_tid;
	VEC(struct reading_queue) queues;
};

void readings__exit(struct readings *readings);
/* Takes over @reading. */
void readings__add(struct readings *readings, struct reading *reading);
/* Returns that of @sample, which stays here; or NULL. */
struct reading *readings__find(struct readings *readings, const struct sample *sample);
/* Deletes one that was found. */
void readings__remove(struct readings *readings, struct reading *reading);
/* Deletes those that were added before the monotonic time @limit, whose samples were lost. */
void readings__expire(struct readings *readings, u64 limit);

#endif
