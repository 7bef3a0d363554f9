/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A reason is why a thread is off its CPU: a state, and the marks (format/wall.h) that go on top of
 * its stack. A look shows it, unless the wait is too short. A sample at a switch does not. So
 * reasons are also learned by two clues, from the looks that did show one.
 *
 * Zero the table. It belongs to one thread.
 */
#ifndef LIVEPERF_RECORD_WALL_REASONS_H
#define LIVEPERF_RECORD_WALL_REASONS_H

#include "base/strpool.h"
#include "format/wall.h"
#include "host/look.h"

/* Each is a hash, or 0. */
struct clues {
	u64 cause; /* the kernel's call chain at the switch */
	u64 place; /* the stack pointer and the program counter, which do not tell the kernel's
		      frames */
};

struct reasons {
	struct strpool marks;
	size_t nr_announced;
	struct strpool all; /* each is its state and then its marks, as u64s */
	struct u64map by_clue;
	u64_vec scratch;
};

void reasons__exit(struct reasons *reasons);

/* Returns the address that stands for @name. */
u64 reasons__mark(struct reasons *reasons, const char *name);
/* Appends the records that name the marks which are new since the last call; or with @again all. */
void reasons__announce(struct reasons *reasons, const struct evsel *evsel, bool again,
		       struct buf *out);

/* Returns the id of what @look saw, and learns it. Returns NO_ID if the clues may come to say more.
 */
u32 reasons__add(struct reasons *reasons, const struct look *look, struct clues clues);
/* Returns NO_ID if it has not been learned. */
u32 reasons__find(const struct reasons *reasons, struct clues clues);
/* Appends its marks to @chain, innermost first. */
enum thread_state reasons__unfold(const struct reasons *reasons, u32 id, u64_vec *chain);

#endif
