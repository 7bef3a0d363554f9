/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A guide leads the unwinder through the frames that a virtual machine has made, and says what
 * each of them stands for. It is asked about code that is in no file, or has no CFI.
 */
#ifndef LIVEPERF_UNWIND_GUIDE_H
#define LIVEPERF_UNWIND_GUIDE_H

#include "unwind/state.h"
#include "unwind/unwind.h"

#define MAX_SHOWN 2

struct guided_step {
	const struct unwind_input *input;
	struct unwind_state *frame; /* the guide turns it into its caller's */
	bool is_return;		    /* if not, it has all registers */
	bool is_generated;	    /* its code is in no file */

	/* The addresses that take its place in the stack, innermost first. With none it stays. */
	u64 shown[MAX_SHOWN];
	size_t nr_shown;
};

struct unwind_guide {
	/* Returns STEP_NOT_GUIDED, and changes nothing, for a frame that is none of its own. */
	enum step (*step)(void *ctx, struct guided_step *step);
	void *ctx;
};

static inline void guided_step__show(struct guided_step *step, u64 address)
{
	if (step->nr_shown < MAX_SHOWN)
		step->shown[step->nr_shown++] = address;
}

/* Returns whether a file has code at @address. */
static inline bool guided_step__is_in_file(const struct guided_step *step, u64 address)
{
	struct unwind_place place;

	step->input->resolve(step->input->ctx, address, false, &place);
	return place.dso && dso__traits(place.dso)->mapped_from_file;
}

#endif
