/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A walk follows one thread's chain of interpreter frames. It collects addresses and no names.
 *
 * Each interpreter's walker is the file walker.c in its folder. That is compiled for the host and
 * for BPF, so it includes only this header and its layout, calls only what is defined here, and has
 * no loop without a small constant bound. It defines the three functions of WALKER_DECLARATION().
 * The memory that it reads is untrusted, and may change under it.
 */
#ifndef LIVEPERF_RUNTIME_WALK_WALK_H
#define LIVEPERF_RUNTIME_WALK_WALK_H

#include <linux/types.h>
#include <stdbool.h>

#define WALK_MAX_DEPTH 1024
/* A step may skip a frame, so there are more steps than frames. */
#define WALK_MAX_STEPS	  (3 * WALK_MAX_DEPTH)
#define WALK_LAYOUT_WORDS 32
#define WALK_NR_REGISTERS 33

/* For a frame that ends a run, where the interpreter does not say which native frame has it. */
#define ANCHOR_UNKNOWN 1

/*
 * One call of the interpreter's loop, which is a C function, executes a run of one or more frames.
 * The outermost frame of each run has an anchor: an address in that call's native frame.
 */
struct walk_frame {
	__u64 code;	/* the object that says which function this is */
	__u64 detail;	/* a second object or number that its name depends on, or 0 */
	__u64 position; /* the instruction, as the frame has it */
	__u64 anchor;	/* 0 unless it ends a run */

	/* The check step sets these. */
	__u32 offset; /* of the instruction, as describe() takes it; or else its line */
	__u32 check;  /* differs for another function at the same address; 0 if this is none */
};

/* Where a thread's frames are found. What the words mean is up to the interpreter. */
struct walk_thread {
	__u64 state;
	__u64 token; /* by which the walker knows that ->state is still this thread's */
};

enum walk_status {
	WALK_GOES_ON,
	WALK_COMPLETE, /* at the outermost frame, or the thread has no frames now */
	WALK_STALE,    /* the walk_thread no longer holds, and has to be found again */
	WALK_BROKEN,   /* memory could not be read, or made no sense */
	WALK_TOO_DEEP,
};

struct remote;

struct walk {
	/* The caller sets these. */
	__u64 layout[WALK_LAYOUT_WORDS]; /* the interpreter's own structure */
	struct walk_thread thread;
	__u64 registers[WALK_NR_REGISTERS]; /* in user mode, by perf's numbers; 0 if unknown */
	struct remote *remote;		    /* on the host */

	__u64 cursor[4]; /* the walker's own */
	__u32 nr;
	struct walk_frame frames[WALK_MAX_DEPTH]; /* innermost first */
};

/*
 * begin() sets the cursor to the innermost frame. Each step() adds at most one frame, and moves the
 * cursor on. Both return an enum walk_status. They read as little as they can, since the frames
 * change quickly. Then check() runs for each frame, and reads the objects that it points to.
 */
#define WALKER_DECLARATION(folder)                   \
	int folder##__walk_begin(struct walk *walk); \
	int folder##__walk_step(struct walk *walk);  \
	void folder##__walk_check(struct walk *walk, struct walk_frame *frame)

#ifdef __bpf__
#include <bpf/bpf_helpers.h>

/* The program that includes a walker defines it. */
static inline bool walk__read(struct walk *walk, __u64 address, void *to, __u32 size);
#else
#include "host/remote.h"

/* Fills @to with zeros if it fails. */
static inline bool walk__read(struct walk *walk, __u64 address, void *to, __u32 size)
{
	return remote__read(walk->remote, address, to, size);
}
#endif

/* These return 0 for what cannot be read. */
static inline __u64 walk__u64(struct walk *walk, __u64 address)
{
	__u64 value;

	walk__read(walk, address, &value, sizeof(value));
	return value;
}

static inline __u32 walk__u32(struct walk *walk, __u64 address)
{
	__u32 value;

	walk__read(walk, address, &value, sizeof(value));
	return value;
}

/* Returns WALK_GOES_ON, or WALK_TOO_DEEP if there is no room. */
static inline int walk__add(struct walk *walk, const struct walk_frame *frame)
{
	__u64 nr = walk->nr;

	if (nr >= WALK_MAX_DEPTH)
		return WALK_TOO_DEEP;
	walk->frames[nr] = *frame;
	walk->nr = nr + 1;
	return WALK_GOES_ON;
}

/* Ends the run at the last frame that was added, unless that ends one already. */
static inline void walk__end_run(struct walk *walk, __u64 anchor)
{
	__u64 last = (__u64)walk->nr - 1;

	if (last < WALK_MAX_DEPTH && !walk->frames[last].anchor)
		walk->frames[last].anchor = anchor;
}

/* For a frame's check: adds @value to a hash. */
static inline __u64 walk__mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/* Turns such a hash into a check, which is never 0. */
static inline __u32 walk__seal(__u64 hash)
{
	return (__u32)(hash ^ hash >> 32) | 1;
}

#endif
