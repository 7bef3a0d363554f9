/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one way to read records while they are being made: for top, the agent, script on a pipe and
 * record --unwind-now. It keeps a session able to name them, in memory that does not grow with
 * time.
 *
 * A session's machine remembers everything, so from time to time it is replaced by one that is told
 * only what the census has: the processes that exist. Loaded dsos pass from one machine to the next
 * in a pool of bounded size. JIT code comes as the excerpts that the samples need, which a pipe of
 * ours carries and which are otherwise made here, from the processes' files.
 *
 * Ids, dsos and profiles of the session are valid until the next call that feeds it. One thread at
 * a time may use it, and it must not move.
 */
#ifndef LIVEPERF_LIVE_LIVE_H
#define LIVEPERF_LIVE_LIVE_H

#include "live/batch.h"
#include "live/census.h"
#include "live/held-files.h"
#include "live/jit/excerpts.h"
#include "profile/session.h"

struct live {
	struct session *session; /* borrowed */
	struct dso_pool pool;
	struct held_files held;
	struct census census; /* as of the oldest record that the session may be shown again */

	bool reads_files; /* it makes the excerpts, with the next two */
	struct processes processes;
	struct jit_excerpts excerpts;
	/* Its user may set this, to say which samples can do without the names of JIT code. */
	bool (*needs_no_names)(void *ctx, const struct record *record);
	void *ctx;
	bool skips_frame_dumps; /* it is shown no frame that the recorder has made up */
	bool is_sparing;
	VEC(struct held_root *) roots;	   /* pinned for the dsos of a sparing one's machine */
	struct buf pieces;		   /* from those, on their way to the session */
	VEC(struct old_pieces) old_pieces; /* for samples that it will be shown again */

	u64 now;	  /* the time of the latest record */
	u64 horizon;	  /* no record up to this time is still to come */
	u64 fresh_moment; /* of the machine, when it had just been told the census */
	u64 nr_machines;  /* that have been replaced */
	u64 renewed_at;	  /* by the monotonic clock */
	size_t nr_marks, batches_since_mark;
};

/*
 * @session follows a pipe, or is one of session__open_live(), and has had no batch.
 * It is to be closed before live__exit(), which also takes a zeroed live.
 */
void live__init(struct live *live, struct session *session);
void live__exit(struct live *live);

/*
 * For a recording with few samples of many processes, before its first batch: it then does nothing
 * for a process without samples, and keeps a machine for longer. In return, a name that a runtime
 * gives after its batch has been fed is never found.
 */
void live__spare_effort(struct live *live);

/*
 * Shows the session a batch, which replaces the last, and which the caller keeps until the next
 * call. No record in it is older than one of the batch before.
 */
int live__feed(struct live *live, struct span records, struct error *err);
int live__feed_batch(struct live *live, const struct batch *batch, struct error *err);
/*
 * Feeds it the next batch of its pipe, once there is one. With @wants_names, records whose names
 * are known to come late wait for the end of the pipe.
 */
int live__follow_pipe(struct live *live, bool wants_names, struct error *err);

/*
 * These three feed a sparing one long after the records have arrived. Another thread may read the
 * session during the first two, which keep hold of the files of processes that end meanwhile.
 */
void live__note_ahead(struct live *live, const struct record *record);
/* To be called now and then. No record that is older than @oldest will be fed. */
void live__keep_up(struct live *live, u64 oldest);
int live__feed_noted(struct live *live, struct span records, struct error *err);

/*
 * The rest is for live/window.h, which shows the session records more than once. Each record is
 * noted when it arrives, and retired when it will not be shown again.
 */
void live__note(struct live *live, struct span records);
void live__retire(struct live *live, struct span records);
/* To be called now and then. No record that is older than @oldest will be shown. */
void live__tend(struct live *live, u64 oldest);
/* Shows a new machine the census, and then all the @records that are noted and not retired. */
int live__look_back(struct live *live, struct span records, struct error *err);

#endif
