/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How a recording was made, as far as its attrs do not say. Advice is chosen by this, so that it
 * never asks for what was done already. The recorder keeps it in the bundle, as a line of words.
 */
#ifndef LIVEPERF_MODEL_RECIPE_H
#define LIVEPERF_MODEL_RECIPE_H

#include "format/recording.h"

#define RECIPE_MEMBER "recipe"

struct recipe {
	bool jit;
	bool unwind_now; /* whether it was asked for or implied */
	bool delayed;	 /* sampling began later than the command */
	bool as_root;
	bool children_left_out; /* it has a member of its own */
	u32 dump_size;		/* what the kernel was asked for; 0 if nothing, or unknown */
};

void recipe__encode(const struct recipe *recipe, struct buf *out);
/* Without the member, as in a pipe or a file of perf's, it goes by the command line. */
struct recipe recording__recipe(const struct recording *recording);

/* Returns whether record's command line has @option, or an abbreviation of @shortest or more. */
bool recording__had_option(const struct recording *recording, const char *option,
			   const char *shortest);

#endif
