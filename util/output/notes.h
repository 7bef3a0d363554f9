/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Why frames have no names and stacks end early: a note for each cause, with what to do. The
 * remedies are chosen in advice/, from what the recording says about how it was made.
 */
#ifndef LIVEPERF_OUTPUT_NOTES_H
#define LIVEPERF_OUTPUT_NOTES_H

#include "profile/profile.h"

/* A note matters above this percentage of the samples. */
#define NOTE_THRESHOLD 1.0

/* Its strings are printable, and have no full stop. */
struct note {
	const char *cause; /* a fixed name for programs, such as "dump-too-small" */
	/*
	 * The percentage of the samples that were taken in such a frame or have one among their
	 * callers, not counting what is outside of main() or a thread's function. For cut stacks,
	 * the percentage of the stacks. With --wall all of these go by time.
	 */
	double share;
	double self_share;   /* of the samples that were taken in such a frame; or 0 */
	const char *extent;  /* the figures in words: "12.00% of stacks (30)" */
	const char *problem; /* which follows that: "ended early: dump too small" */
	const char *remedy;  /* or else why there is none */
};

struct notes {
	VEC(struct note) list; /* the largest share first */
	struct arena arena;
};

/* Finds all the notes, whether or not they matter. The profile must have rows. */
void notes__collect(const struct profile *profile, struct notes *notes);
void notes__exit(struct notes *notes);

static inline bool note__matters(const struct note *note)
{
	return note->share > NOTE_THRESHOLD;
}

/* Returns whether it matters, or the command was given -v. */
bool note__is_shown(const struct note *note, const struct profile *profile);
/* Appends it as one sentence, without a newline. */
void note__print(const struct note *note, struct buf *out);

/* Appends a line for each note that is shown, starting with @prefix. Returns how many are not. */
size_t notes__print(const struct profile *profile, const char *prefix, struct buf *out);

#endif
