/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A source of names: the jitdump or perf map of a running process. Each byte that its runtime adds
 * is read once, into an index of the code that is there now, and a function's records are read
 * again when a sample needs them. One thread at a time may use a source.
 */
#ifndef LIVEPERF_LIVE_JIT_SOURCE_H
#define LIVEPERF_LIVE_JIT_SOURCE_H

#include "format/jitdump.h"
#include "live/jit/code-index.h"
#include "live/jit/followed-file.h"

/* The recording's side of an update. Times are on its clock. */
struct jit_clock_state {
	bool is_monotonic; /* as jitdumps are */
	u64 began;	   /* no sample is older */
	u64 now;	   /* every record up to then has been seen, and no later one */
	u64 round;	   /* a number that is never 0, and grows with each update */
	bool is_last;	   /* no record is still to come */
};

struct jit_source {
	u64 id; /* unique in a recording, and never 0 */
	bool is_dump;
	bool is_frame_dump; /* the recorder writes it, and no runtime */
	bool is_foreign;    /* its process may only have mapped it, so it is not ours to change */
	struct followed_file file;
	struct code_index index;
	u64 indexed;	 /* the offset up to which the index goes */
	u64 progress;	 /* it lists all code that had come to be by this time */
	u32 nr_rewrites; /* each begins the index anew */
	u64 nr_updates;	 /* that found something new */
	bool is_intact;	 /* it has all that its process wrote, and nothing else */
	bool is_lost;	 /* it has become another process's */

	/* Of a dump. Its loads are passed on to the index, so it has none. */
	struct jitdump dump;
	struct buf header; /* empty until that is written; the file's start if it is no jitdump */
	bool is_damaged, has_moves;
	bool is_ahead; /* of the recording, so that its times are on another clock */
	struct u64map recent_by_number;
	size_t nr_numbered;

	u64 looked_round, looked_at; /* the clock's ->round and ->now at the last look */
	u64 grew_at;		     /* ->now of the first look that found it at its size */
	u64 rewritten_round;	     /* in which a rewrite was first seen; or 0 */
	u64 trimmed;		     /* ->indexed at the last trim */
};

/* Takes over @file. */
struct jit_source *jit_source__new(u64 id, bool is_dump, const struct followed_file *file);
void jit_source__delete(struct jit_source *source);
/* Goes on in another file, which has taken the place of the first. */
void jit_source__replace_file(struct jit_source *source, const struct followed_file *file);

/*
 * Takes in what has been added, once for each round. A file that was begun anew after @owned_until,
 * in nanoseconds since 1970, is taken for that of a later process. With @is_finished, the last
 * line of a map needs no newline.
 */
void jit_source__update(struct jit_source *source, const struct jit_clock_state *clock,
			u64 owned_until, bool is_finished);
/* Appends the records or the line of a function to @out, unless the file no longer has them. */
bool jit_source__copy(struct jit_source *source, const struct code *code, struct buf *out);
/* Returns what an excerpt of a dump has to say about it. */
struct jitdump_status jit_source__status(const struct jit_source *source, bool is_running);
/* Returns the size of the dump's record at @offset, or 0 unless it is of @type. */
u64 jit_source__record_size(struct jit_source *source, u64 offset, u32 type);

/* Returns whether the times of a dump can be compared with those of samples. */
static inline bool jit_source__is_dated(const struct jit_source *source,
					const struct jit_clock_state *clock)
{
	return clock->is_monotonic && !source->is_ahead && !source->dump.zero_times &&
	       !(source->dump.flags & JITDUMP_FLAG_TSC);
}

#endif
