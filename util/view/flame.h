/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stacks of names, summed by thread, event, state and slice of time: what a flame graph draws. It
 * copies what it needs, so profiles of different recordings can go into one and match by name.
 *
 *	flame__pair_events() if there is a baseline,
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
	FLAME_CUT,     /* stands for the outer frames that a stack lacks; only with ->by_cut */
};

struct flame_function {
	u32 name, dso; /* in the strings */
	u32 kind, unused;
	bool of_language;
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

/* The time that a sample stands for, from the flame's start. Those of one thread may overlap. */
struct flame_span {
	u64 start, end;
	u32 node, series;
};

enum flame_mode {
	FLAME_MODE_USER = 1,
	FLAME_MODE_KERNEL = 2,
};

/* An event, and the baseline's that it is compared with. The series of both have the first name. */
struct flame_pair {
	u32 event, partner; /* in the strings */
	u32 only_mode; /* unless 0, one of the two counts no other mode, so both keep just this */
};

/* A zeroed one is empty. Once it is finished, nodes are in preorder, and siblings by name. */
struct flame {
	struct strpool strings;
	INTERN(struct flame_function) functions;
	INTERN(struct flame_node) nodes;
	INTERN(struct flame_series) series;
	VEC(struct flame_cell) cells;
	VEC(struct flame_span) spans; /* in no order; see flame-order.h */
	u32 span_stride;	      /* above 1 if they were thinned */
	VEC(struct flame_pair) pairs;
	str_vec events; /* in the recording's order */
	u64 duration, baseline_duration;
	bool has_baseline, has_inlined;
};

/* Settles what is compared with what. A baseline's events that are in no pair are left out. */
void flame__pair_events(struct flame *flame, const struct view_events *events,
			const struct view_events *baseline);
/* The pair that has this event of the input, or of the baseline; or NULL. */
const struct flame_pair *flame__pair(const struct flame *flame, const char *event,
				     bool is_baseline);
/* Whether the baseline has samples that @event is compared with. */
bool flame__compares(const struct flame *flame, const char *event);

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
/* Whether it is of FLAME_INLINED. A language's function is one with its inlined copies. */
bool function__is_drawn_inlined(const struct function *function);

#endif
