/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording that arrives through a pipe. It is copied to an unlinked file, and is normally read
 * from there once it has ended. One that is still being recorded can be followed instead: its
 * header is opened as a recording, and the rest comes in batches, each later than the last.
 */
#ifndef LIVEPERF_FORMAT_STREAM_H
#define LIVEPERF_FORMAT_STREAM_H

#include "base/file.h"
#include "format/rounds.h"

/* What is still open after this long is no file being copied. */
#define STREAM_LIVE_AFTER_MS 1000

struct recording;

/* What makes a stream hold back the rest of its records, for the sake of their JIT names. */
enum stream_patience {
	WAIT_FOR_NO_NAMES,
	WAIT_FOR_LATE_NAMES, /* a piece that says that they will be late */
	WAIT_FOR_ALL_NAMES,  /* any sign of JIT code */
};

/* A zeroed one is closed. */
struct stream {
	bool open, ended;
	bool following;
	bool held;	  /* all that is left comes as one batch, at the end */
	bool held_by_jit; /* because the names of some JIT code come late */
	enum stream_patience patience;
	bool has_pieces; /* its recorder sends the names of JIT code along */
	int in, spool;
	struct file_map map;

	/* Offsets, in ascending order. */
	u64 header_size, taken, walked, size;
	struct rounds rounds;
	u64 latest_of_round; /* the time of the latest record at the end of the last round */
	struct buf batch;
	u64 batch_offset; /* of the last batch, which is the only one that can be damaged */
};

/*
 * Takes @fd over, and reads it to its end; or with @follow_after_ms, only until it is plain that it
 * is being recorded. Whatever it returns, the stream is to be closed.
 */
int stream__open(struct stream *stream, int fd, int follow_after_ms);
void stream__close(struct stream *stream);

/* Returns the time of the latest record so far. */
u64 stream__peek_time(const struct stream *stream, const struct recording *recording);
/* Waits for the next batch, which lasts until the next call. After the last, ->ended is set. */
int stream__next(struct stream *stream, const struct recording *recording, struct span *batch);
/* Takes the last batch back, so that it comes again with all the rest, for its JIT names. */
void stream__hold_for_names(struct stream *stream);

#endif
