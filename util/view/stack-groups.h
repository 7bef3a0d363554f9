/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The threads of a profile that has one sample of each, grouped by state and stack. The profile has
 * to have kept its samples, and must outlive the groups. Once built they are read-only.
 */
#ifndef LIVEPERF_VIEW_STACK_GROUPS_H
#define LIVEPERF_VIEW_STACK_GROUPS_H

#include "view/sort-keys.h"

struct stack_group_options {
	bool kernel;	/* keep the kernel's frames */
	bool lang_only; /* of a stack that has frames of a language, keep just those */
};

struct stack_group {
	enum thread_state state;
	const char *wait; /* the name of its mark, without the state and the brackets; or NULL */
	enum unwind_end end;
	VEC(struct spot) spots;		     /* innermost first */
	VEC(const struct context *) threads; /* by tid */
};

struct stack_groups {
	const struct profile *profile;
	VEC(struct stack_group)
	all; /* those that work first, and then the rare before the common */
	struct arena arena;
};

void stack_groups__build(struct stack_groups *groups, const struct profile *profile,
			 const struct stack_group_options *options);
void stack_groups__exit(struct stack_groups *groups);

#endif
