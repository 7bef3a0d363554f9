/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which function each sample of a summary is charged to, and the tree of calls that leads there.
 * A function is its name and its dso, so its inlined copies are one with it. The frame that a
 * sample was taken in stays known, which it would not with the profile's own ->lang_only.
 */
#ifndef LIVEPERF_VIEW_SUMMARY_ATTRIBUTION_H
#define LIVEPERF_VIEW_SUMMARY_ATTRIBUTION_H

#include "profile/filter.h"
#include "view/sort-keys.h"

#define UNNAMED_NAME "[unnamed]"

struct summary_options {
	const struct filter *filter;
	u32 event;	/* of the profile's */
	bool lang_only; /* charge a runtime's frames to those of its language */
};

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
	struct summary_options options;
	VEC(struct attributed_function) functions;
	INTERN(struct attributed_call) calls;
	u32 *function_ids; /* by the profile's function */
	struct charge *by_stack;
	struct strpool keys;
};

void attribution__init(struct attribution *attribution, const struct profile *profile,
		       const struct summary_options *options);
void attribution__exit(struct attribution *attribution);

/* Returns false for a row of another event, or one that the filter hides. */
bool attribution__find(struct attribution *attribution, const struct row *row,
		       struct charge *charge);
void attribution__count(struct attribution *attribution, const struct charge *charge, u64 period);
/* Once all is counted: adds each call's total to that of its callers. */
void attribution__finish(struct attribution *attribution);

static inline u32 attribution__function(const struct attribution *attribution,
					const struct site *site)
{
	return attribution->function_ids[site->function];
}

static inline const struct attributed_function *
attribution__of(const struct attribution *attribution, const struct site *site)
{
	return &attribution->functions.items[attribution__function(attribution, site)];
}

/* Returns the period of the samples that have @function on their stack. */
u64 attribution__total(const struct attribution *attribution, u32 function);
/* Orders two functions by their names. */
int attribution__compare_names(const struct attribution *attribution, u32 a, u32 b);

/* Returns "Python", "native" or the like. */
const char *function__language(const struct function *function, const struct profile *profile);

/* A wait is measured, and only the stack that it goes to is a sample. */
static inline bool context__is_sampled(const struct context *context)
{
	return context->state == STATE_NONE || context->state == STATE_RUNNING;
}

#endif
