/* SPDX-License-Identifier: GPL-2.0-only */
/* Where no function is hot by itself, the chain of the heaviest calls still says what goes on. */
#ifndef LIVEPERF_VIEW_SUMMARY_HEAVY_PATH_H
#define LIVEPERF_VIEW_SUMMARY_HEAVY_PATH_H

#include "view/summary/attribution.h"

#define MAX_PATH_STEPS 6

struct path_step {
	const char *name, *dso;
	u32 depth; /* 0 for the outermost function */
	u64 total;
};

struct heavy_path {
	struct path_step steps[MAX_PATH_STEPS]; /* the outermost first */
	size_t nr;
};

/*
 * Follows the heaviest callee from the heaviest root, while that has a twentieth of @whole. It
 * keeps the steps after which the most time goes elsewhere.
 */
void heavy_path__find(struct heavy_path *path, const struct attribution *attribution, u64 whole);

#endif
