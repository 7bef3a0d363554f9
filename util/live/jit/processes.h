/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recorded processes as far as JIT code goes: which jitdumps and perf maps each one writes or
 * has inherited. A file is opened as soon as it is known of. As in the model, an exec begins a new
 * process, and a pid can have had several. One thread at a time may use the table.
 */
#ifndef LIVEPERF_LIVE_JIT_PROCESSES_H
#define LIVEPERF_LIVE_JIT_PROCESSES_H

#include "base/range-set.h"
#include "format/recording.h"
#include "live/jit/source.h"
#include "runtime/leftovers.h"

struct jit_process {
	pid_t pid;
	u64 born, end; /* the first as the model dates its space; the second is 0 while it runs */
	bool has_ended;
	struct jit_process *earlier; /* with the same pid */
	struct jit_process *parent;  /* whose memory it has a copy of; or NULL */
	u64 forked;	    /* when it got that; UINT64_MAX if the recording does not say */
	size_t nr_children; /* in the table */
	range_set executable, shared; /* the first is rounded outwards */

	bool makes_code; /* it has JIT code, and not just the frames of an interpreter */
	bool is_of_command;
	u64 program; /* a hash of the path of the first file that it mapped as code, or 0 */
	enum runtime runtime;

	/* The rest is known once there is a sign that it has JIT code. */
	bool is_watched;
	pid_t inner_pid;
	uid_t uid;
	bool knows_owner; /* ->inner_pid and ->uid are no guesses */
	time_t started;
	struct held_root *root;
	struct wanted_files wanted;
	bool maps_at_exit; /* it was told to write its map only then */
	VEC(struct jit_source *) dumps;
	struct jit_source *map; /* or NULL */
	unsigned int looks;	/* for its map, so far */
	u64 owns_files_until;	/* as jit_source__update() takes it */

	/* These are for live/jit/excerpts.h. */
	struct jit_needs *needs;
	u64 next_look;	      /* for its map, in a sparing table */
	bool was_served_last; /* after its end */
	u64 first_fork;	      /* of its children */
};

struct jit_processes {
	VEC(struct jit_process *) all; /* the oldest first */
	struct u64map by_pid;	       /* the latest */
	struct processes *table;       /* borrowed */
	const struct recording *layout;
	struct diag *diag;
	bool knows_runtimes; /* the caller sets it, to have ->runtime filled in */
	bool is_sparing;     /* and this, as live__spare_effort() has it */
	bool has_needs;	     /* some have been noted since this was cleared */
	/* The caller may set this, which then runs before the bytes of a stack dump are read. */
	void (*fetch_dumps)(void *ctx);
	void *ctx;
	time_t began;
	u64 nr_sources, nr_watched; /* so far */
	struct jit_clock_state clock;
};

void jit_processes__init(struct jit_processes *processes, struct processes *table,
			 const struct recording *layout, struct diag *diag);
void jit_processes__exit(struct jit_processes *processes);

/* Takes in any record, after the process table has. */
void jit_processes__note(struct jit_processes *processes, const struct record *record);
/* Begins a round at the time @now, and looks for the maps that are due. */
void jit_processes__begin_round(struct jit_processes *processes, u64 now, bool is_last);
/* For a sparing table: looks for the map of a process that has a sample, less and less often. */
void jit_processes__look_when_due(struct jit_processes *processes, struct jit_process *process,
				  u64 now);

/* Returns the process that had @pid at @time, or NULL. */
struct jit_process *jit_processes__find(const struct jit_processes *processes, pid_t pid, u64 time);

/*
 * Forgets the processes that had ended by @horizon, unless a child may run code that their files
 * list. @farewell is called for each one first.
 */
void jit_processes__forget(struct jit_processes *processes, u64 horizon,
			   void (*farewell)(void *ctx, struct jit_process *process), void *ctx);

/*
 * Takes out of the index of its map what is in no executable memory, if that is much. V8 lists its
 * bytecode too, all over its heap, where no sample can be and no later line replaces it.
 */
void jit_process__forget_bytecode(struct jit_process *process);

/* Returns the first dump that its runtime writes, which a frame dump is not; or NULL. */
const struct jit_source *jit_process__runtime_dump(const struct jit_process *process);
/* Returns the source that follows @source, or with NULL the first. The map follows the dumps. */
struct jit_source *jit_process__next_source(const struct jit_process *process,
					    const struct jit_source *source);

#define jit_process__for_each_source(source, process)                                     \
	for (struct jit_source *source = jit_process__next_source(process, NULL); source; \
	     source = jit_process__next_source(process, source))

static inline void jit_process__update_source(const struct jit_process *process,
					      struct jit_source *source,
					      const struct jit_clock_state *clock)
{
	jit_source__update(source, clock, process->owns_files_until,
			   process->has_ended || clock->is_last);
}

#endif
