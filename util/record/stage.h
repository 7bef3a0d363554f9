/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A stage is one step on the way that records take from the kernel's rings to the output. Each has
 * a file in stages/ and a row in stages/table.c, which alone decides their order.
 *
 * A stage sees the recording through its context and the arguments of its operations, and never
 * sees the recorder. Every operation runs on the recorder's thread, and no ring waits for it. The
 * kernel's records come in the order of format/rounds.h.
 */
#ifndef LIVEPERF_RECORD_STAGE_H
#define LIVEPERF_RECORD_STAGE_H

#include "format/recording.h"
#include "host/processes.h"
#include "record/record-options.h"

/* A stage may add a sample that is this much older than the records around it, or a little less. */
#define STRAGGLER_NS NSEC_PER_SEC

struct capture;
struct drainer;
struct jit_keeper;
struct slice;
struct stage;
struct vm_table;
struct wall;

/* What the stages may know about the recording. The recorder owns it and all that it points to. */
struct stage_context {
	const struct record_options *options;
	const struct target *target;
	const struct evlist *events; /* with the attrs that the kernel is given */
	struct host *host;
	struct processes *processes;
	struct diag *diag;

	/* These are known from the start operation on. */
	pid_t command_pid;	 /* 0 if there is no command */
	size_t kept_size;	 /* how many bytes of samples --overwrite keeps */
	struct jit_keeper *jit;	 /* NULL in a recording without an output */
	struct capture *capture; /* NULL unless the frames of interpreters are wanted */
	struct vm_table *vms;	 /* NULL unless virtual machines are read */
	struct wall *wall;	 /* NULL without --wall */
	struct drainer *drainer; /* only for the capture and the unwinder */

	/* These change from round to round. Times are on the events' clock. */
	u64 now;       /* every record up to this time has gone into the pipeline */
	u64 horizon;   /* no sample up to this time is still to reach the output */
	u64 losses;    /* how many times the kernel has said that it lost records */
	u64 overflows; /* how many times a ring was found full, which is known sooner */
	bool ending;   /* the recording is over, and its last records are on their way */

	struct span
		lent; /* records on their way in that stay where they are until the round ends */
};

/*
 * The operations are listed in the order in which they first run, and any of them may be NULL. Each
 * runs for every stage before the next one runs for any. One that fails ends the recording.
 */
struct stage_ops {
	const char *name;
	/* Of the stage's own structure, which starts with a struct stage and is zeroed. */
	size_t size;
	/*
	 * It comes before the unwinder, and reads stack dumps or copies samples that have them.
	 * Unless some stage says so, a dump's bytes may still be in the ring; see record/haul.h.
	 */
	bool needs_dumps;
	/* Returns whether a recording with these options needs the stage. NULL means always. */
	bool (*is_wanted)(const struct record_options *options);

	/* @events are those that the user named, so far without the default one. */
	int (*init)(struct stage *stage, struct evlist *events, struct error *err);
	/* Appends events of its own, with evlist__add_recorded(). */
	int (*add_events)(struct stage *stage, struct evlist *events, struct error *err);
	/* The list is complete and not open yet, so attrs may be changed. */
	int (*configure)(struct stage *stage, struct evlist *events, struct error *err);
	/* Changes the event of the records that it receives into that of those that it passes on.
	 */
	void (*declare)(struct evsel *evsel);
	/* The events are open and still off, and the command is forked and held. */
	int (*start)(struct stage *stage, struct error *err);

	/* The header of @slice has been written. It does not run in a recording without a file. */
	int (*begin_slice)(struct stage *stage, struct slice *slice, struct error *err);
	/* Emits records for what exists already, so that what follows can be read by itself. */
	void (*describe)(struct stage *stage);
	/*
	 * Takes a run of whole records, which is valid only during the call. Returns the run that
	 * goes on to the next stage, which has to stay valid until this one is called again.
	 */
	struct span (*process)(struct stage *stage, struct span records);
	/* Returns the time of the oldest sample that it holds back for longer than STRAGGLER_NS. */
	u64 (*oldest)(struct stage *stage);
	/* Every ring has been drained. It may emit. */
	int (*end_round)(struct stage *stage, struct error *err);
	/* Returns how many milliseconds may pass until the next round, or INT_MAX for any. */
	int (*patience)(struct stage *stage);
	/* Emits what it holds back, and adds features and files to @slice, unless that is NULL. */
	int (*end_slice)(struct stage *stage, struct slice *slice, struct error *err);

	/* The recording has succeeded, and its last slice is complete. */
	void (*complete)(struct stage *stage);
	/* Releases what it holds. Any of the other operations may not have run. */
	void (*exit)(struct stage *stage);
};

struct stage {
	const struct stage_ops *ops;
	const struct stage_context *ctx;
	/*
	 * The events as they lay out the records that this stage receives, for recording__decode().
	 * It is set before the start operation, and has no records of its own.
	 */
	const struct recording *layout;
	struct stage *next;
};

/* Returns how often a stage should look over all that it knows, such as for processes that ended.
 */
static inline u64 stage_context__sweep_period(const struct stage_context *ctx)
{
	return (ctx->options->is_background ? 10 : 1) * NSEC_PER_SEC;
}

/* Returns whether a stage may keep @records, which it is processing, until its end_round. */
static inline bool stage_context__has_lent(const struct stage_context *ctx, struct span records)
{
	return (uintptr_t)records.data - (uintptr_t)ctx->lent.data < ctx->lent.size;
}

/* Passes records through @stage and all that follow it. @stage may be NULL. */
static inline void stage__feed(struct stage *stage, struct span records)
{
	for (; stage && records.size; stage = stage->next) {
		if (stage->ops->process)
			records = stage->ops->process(stage, records);
	}
}

/* Sends records that @stage has made, or has held back, to the stages that follow it. */
static inline void stage__emit(const struct stage *stage, struct span records)
{
	stage__feed(stage->next, records);
}

/* Emits the @records before the one @at, and then @added. Returns the rest, which starts with it.
 */
static inline struct span stage__insert(const struct stage *stage, struct span records,
					const struct record *at, struct span added)
{
	size_t before = at->data - records.data;

	stage__emit(stage, (struct span){ records.data, before });
	stage__emit(stage, added);
	return (struct span){ at->data, records.size - before };
}

/* Returns whether @record, which reached @stage, is a sample of @event. */
static inline bool stage__is_sample_of(const struct stage *stage, const struct record *record,
				       const struct event *event)
{
	return record->type == PERF_RECORD_SAMPLE &&
	       recording__evsel(stage->layout, record) ==
		       &stage->layout->evsels.items[event->evsel.index];
}

#endif
