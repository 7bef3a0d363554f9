/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The changes that the kernel made to its own text, and their replay into the dsos' caches, so
 * that a read gives the bytes of one moment. It borrows the machine, and belongs to one thread.
 */
#ifndef LIVEPERF_MODEL_TEXT_POKES_H
#define LIVEPERF_MODEL_TEXT_POKES_H

#include "model/machine.h"

struct text_poke {
	u32 moment; /* the first that sees it */
	u32 dso;
	u64 offset;
	struct span old_bytes, new_bytes;
};

struct text_pokes {
	const struct machine *machine;
	VEC(struct text_poke) all; /* in the order of time */
	size_t applied;
};

/* Takes the text back to what it was when the recording began, whenever it was copied. */
void text_pokes__init(struct text_pokes *pokes, const struct machine *machine, u32 first_moment);
void text_pokes__exit(struct text_pokes *pokes);

/* Applies those up to @moment, which never goes back. */
void text_pokes__advance(struct text_pokes *pokes, u32 moment);

#endif
