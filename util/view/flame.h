/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stacks of names, summed by thread, event, state and slice of time: what a flame graph draws. It
 * copies what it needs, so profiles of different recordings can go into one and match by name.
 *
 *	flame__add() for each profile, flame__finish(), then read it
 */
#ifndef LIVEPERF_VIEW_FLAME_H
#define LIVEPERF_VIEW_FLAME_H

#include "profile/filter.h"

#define FLAME_SLICES 240

enum flame_kind {
	FLAME_UNKNOWN,
	FLAME_KERNEL,
	FLAME_BPF,
	FLAME_NATIVE,
	FLAME_JIT,
	FLAME_INLINED,
	FLAME_COMMAND, /* the root of each stack */
};

struct flame_function {
	u32 name, dso; /* in the strings */
	u32 kind, unused;
	u32 original; /* its id in the last profile that had it, or NO_ID */
};

struct flame_node {
	u32 parent, function;
};

struct flame_series {
	s32 pid, tid;
	u32 comm, event; /* in the strings */
	u32 is_baseline;
	u16 is_wall, state; /* enum thread_state */
};

/*
 * In a series of --wall the number of samples means nothing. There ->count is a number of slices,
 * from this one on, that have equal parts of the period. So a long wait is one cell.
 */
struct flame_cell {
	u32 node;
	u32 series_slice; /* the series times FLAME_SLICES, plus the slice */
	u64 period, count;
};

/* A zeroed one is empty. Once it is finished, nodes are in preorder, and siblings by name. */
struct flame {
	struct strpool strings;
	INTERN(struct flame_function) functions;
	INTERN(struct flame_node) nodes;
	INTERN(struct flame_series) series;
	VEC(struct flame_cell) cells;
	str_vec events; /* in the recording's order */
	u64 duration;
	bool has_baseline;
};

/* Adds the profile's rows. They have times if it was built with FLAME_SLICES as its ->nr_slices. */
void flame__add(struct flame *flame, const struct profile *profile, const struct filter *filter,
		bool is_baseline);
void flame__finish(struct flame *flame);
void flame__exit(struct flame *flame);

static inline const char *flame__name(const struct flame *flame, u32 node)
{
	return strpool__str(&flame->strings,
			    flame->functions.items[flame->nodes.items[node].function].name);
}

bool flame__is_wall(const struct flame *flame, const char *event);

/*
 * Returns each node's own samples of @event, or their periods, which is what an event of --wall
 * always gives. The caller frees the array.
 */
u64 *flame__weights(const struct flame *flame, const char *event, bool is_baseline, bool periods);
/* The same for the time in one state, without the baseline. */
u64 *flame__state_weights(const struct flame *flame, const char *event, enum thread_state state);

/* Returns a name for a function's dso that holds in any recording. JIT code has no lasting file. */
const char *function__lasting_dso(const struct profile *profile, const struct function *function);

#endif
