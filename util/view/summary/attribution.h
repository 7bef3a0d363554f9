/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which function each sample of a summary is charged to, and the tree of calls that leads there.
 * A function is its name and its dso, so its inlined copies are one with it. The frame that a
 * sample was taken in stays known, which it would not with the profile's own ->lang_only.
 */
#ifndef LIVEPERF_VIEW_SUMMARY_ATTRIBUTION_H
#define LIVEPERF_VIEW_SUMMARY_ATTRIBUTION_H

#include "view/sort-keys.h"

#define UNNAMED_NAME "[unnamed]"

struct attributed_function {
	const char *name, *dso;
	u64 self;
};

/* A function below a chain of callers. Those come before it. */
struct attributed_call {
	u32 caller, function; /* its key */
	u64 total;
};

/* Where a sample is charged. */
struct charge {
	struct spot spot;
	u32 callers;	  /* the profile's stack above that frame, or NO_ID */
	u32 call;	  /* in the tree */
	bool in_language; /* so frames that are not of the language are left out */
};

struct attribution {
	const struct profile *profile;
	bool lang_only;
	VEC(struct attributed_function) functions;
	INTERN(struct attributed_call) calls;
	u32 *function_ids; /* by the profile's function */
	struct charge *by_stack;
	struct strpool keys;
};

void attribution__init(struct attribution *attribution, const struct profile *profile,
		       bool lang_only);
void attribution__exit(struct attribution *attribution);

struct charge attribution__find(struct attribution *attribution, const struct row *row);
void attribution__count(struct attribution *attribution, const struct charge *charge, u64 period);
/* Once all is counted: adds each call's total to that of its callers. */
void attribution__finish(struct attribution *attribution);

static inline u32 attribution__function(const struct attribution *attribution,
					const struct site *site)
{
	return attribution->function_ids[site->function];
}

/* Returns the period of the samples that have @function on their stack. */
u64 attribution__total(const struct attribution *attribution, u32 function);
/* Orders two functions by their names. */
int attribution__compare_names(const struct attribution *attribution, u32 a, u32 b);

#endif
