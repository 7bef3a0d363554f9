/* SPDX-License-Identifier: GPL-2.0-only */
/* A finished flame as a page, as a still picture and as folded stacks. */
#ifndef LIVEPERF_OUTPUT_FLAMEGRAPH_H
#define LIVEPERF_OUTPUT_FLAMEGRAPH_H

#include "view/annotation.h"
#include "view/flame.h"

struct flamegraph_options {
	const char *title;
	const char *event; /* one of the flame's; the page offers the others too */
	bool inverted, periods;
	int width;				   /* of the picture */
	const struct annotation_options *listings; /* of the page */
};

/* @profile is the last that was added, for its events and the listings of its hottest functions. */
void flamegraph__add_page(const struct flame *flame, const struct profile *profile,
			  const struct flamegraph_options *options, struct buf *out);
void flamegraph__add_svg(const struct flame *flame, const struct profile *profile,
			 const struct flamegraph_options *options, struct buf *out);
/* Returns 0, or the negative errno of a failed write. */
int flamegraph__write_folded(const struct flame *flame, const struct flamegraph_options *options,
			     int fd);

#endif
