/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recorder opens events on a target, and in each round drains their rings into a pipeline of
 * stages (record/stage.h). It decides when a round is due, and when a slice or the recording ends.
 *
 *	recorder__init(); set ->options and parse into ->events; recorder__prepare();
 *	recorder__start(); recorder__poll() until ->done; recorder__finish(); recorder__exit().
 *
 * It must not move. All of it but record/drainer.h runs on the thread that starts it. Other
 * threads have to block signals, as those of base/parallel.h do.
 */
#ifndef LIVEPERF_RECORD_RECORDER_H
#define LIVEPERF_RECORD_RECORDER_H

#include "event/control.h"
#include "event/workload.h"
#include "record/intake.h"
#include "record/slice.h"

struct recorder {
	/* The caller sets these. */
	struct record_options options;
	struct evlist events;
	/* Called, if it is set, when one of several slices has its final name. */
	void (*slice_done)(struct diag *diag, const char *path);

	/* The caller may read these. */
	struct workload workload;
	struct intake intake;
	struct slice slice; /* the current one, or the last */
	struct target target;
	u64 wakeups;
	bool goes_first; /* it has lowered its nice level */
	bool done;
	int stop_signal; /* that ended the recording, or 0 */

	/* The rest is the recorder's own. */
	struct processes processes;
	struct pipeline pipeline;
	struct signal_watch signals;
	struct control control;
	int poll_fd;
	u64 enable_at, switch_at; /* by the monotonic clock; 0 for never */
	u64 samples_before_slice;
	bool switch_wanted, failed;
	VEC(char *) kept_slices; /* their paths, the oldest first, for --switch-max-files */
};

void recorder__init(struct recorder *rec, struct host *host, struct diag *diag);
void recorder__exit(struct recorder *rec);

/* Sets up the stages that the options call for, which compiles any probes. It opens nothing. */
int recorder__prepare(struct recorder *rec, struct error *err);
/* Adds a sink of the caller's to a prepared recorder, which owns the stage that is returned. */
struct stage *recorder__add_sink(struct recorder *rec, const struct stage_ops *ops);

/* Starts recording, with cycles if there is no event. If it succeeds, recorder__finish() is due. */
int recorder__start(struct recorder *rec, struct error *err);
/* Waits until a round is due, or at most @timeout_ms unless that is negative. Then does one. */
int recorder__poll(struct recorder *rec, int timeout_ms, struct error *err);
/* Asks the command to end if it still runs, and completes the output. */
int recorder__finish(struct recorder *rec, struct error *err);
/* Returns whether a signal has asked for the end, also one that came while it was finishing. */
bool recorder__was_told_to_stop(struct recorder *rec);

/* What its frame dumps (record/frame-dump.h) have come to. */
struct frame_dump_totals {
	u64 size;
	bool is_filling;
};

struct frame_dump_totals recorder__frame_dumps(const struct recorder *rec);

#endif
