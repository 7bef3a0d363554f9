/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The roster knows which service each sampled process is part of. It looks at a process at its
 * first sample, and again now and then. One that has ended by then is taken to be like its parent.
 * A zeroed roster is empty. It is for the recorder's thread.
 */
#ifndef LIVEPERF_AGENT_ROSTER_H
#define LIVEPERF_AGENT_ROSTER_H

#include "agent/service.h"
#include "host/processes.h"

/* A process that has samples in a period. It is there once for each program that it has run. */
struct attendee {
	pid_t pid;
	u64 time; /* of its first sample */
	struct service service;
};

typedef VEC(struct attendee) attendee_vec;

struct roster {
	VEC(struct roster_entry) entries;
	struct u64map by_pid;
	attendee_vec present; /* in this period, by time */
};

void roster__exit(struct roster *roster);
/* Takes in a record that tells of a task. */
void roster__note_task(struct roster *roster, const struct record *record);
/* Returns whether it is the first sample of that process since it was forked or executed. */
bool roster__note_sample(struct roster *roster, pid_t pid, u64 time);
/* Returns who was present, and starts another period. */
attendee_vec roster__end_period(struct roster *roster, const struct processes *processes);

#endif
