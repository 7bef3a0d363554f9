/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gives the frames of one process their addresses in its frame dump. A function is read from the
 * process once, and is known again by its frame's code, detail and check. What is remembered has a
 * bounded size. One thread at a time may use it.
 */
#ifndef LIVEPERF_RECORD_INTERPRETED_FUNCTIONS_H
#define LIVEPERF_RECORD_INTERPRETED_FUNCTIONS_H

#include "record/frame-dump.h"

/* Frames that stand for what is not known. Their names are in runtime/jit-name.h. */
struct frame_marks {
	u64 gap, unmatched, unread;
};

struct lang_frame {
	u64 address;	 /* in the frame dump; 0 for a frame that is left out */
	u64 anchor;	 /* as in struct walk_frame */
	bool is_builtin; /* its function is written in C, and so has native frames too */
};

/* Zeroed, it may be exited. */
struct lang_functions {
	struct frame_dump dump;
	struct frame_marks marks; /* these never change, so any thread may read them */

	struct u64map by_frame;
	VEC(struct known_function) known;
	struct arena texts;
	size_t nr_rows;
};

int lang_functions__init(struct lang_functions *functions, struct frame_space *space, pid_t pid);
void lang_functions__exit(struct lang_functions *functions);

/*
 * Names a checked @frame. A function that is new is
 * read through @walk->remote, which begins a new look for that.
 */
struct lang_frame lang_functions__name(struct lang_functions *functions,
				       const struct interpreter *interpreter, struct walk *walk,
				       const struct walk_frame *frame);

#endif
