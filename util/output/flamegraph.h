/* SPDX-License-Identifier: GPL-2.0-only */
/* A finished flame as a page, as a still picture and as folded stacks. */
#ifndef LIVEPERF_OUTPUT_FLAMEGRAPH_H
#define LIVEPERF_OUTPUT_FLAMEGRAPH_H

#include "view/annotation.h"
#include "view/flame.h"

struct flamegraph_options {
	const char *title;
	const char *input, *baseline; /* what to call the recordings that are compared */
	const char *event;	      /* one of the flame's; the page offers the others too */
	bool inverted, periods;
	int width;				   /* of the picture */
	const struct annotation_options *listings; /* of the page */
	double source_limit; /* the percentage that a function needs to have a listing */
};

/*
 * Appends the HTML page. @profile is the last that was added to @flame; the page takes the events
 * and the listings from it.
 */
void flamegraph__add_page(const struct flame *flame, const struct profile *profile,
			  const struct flamegraph_options *options, struct buf *out);
void flamegraph__add_svg(const struct flame *flame, const struct profile *profile,
			 const struct flamegraph_options *options, struct buf *out);
/* Writes folded stacks. Returns 0, or the negative errno of a failed write. */
int flamegraph__write_folded(const struct flame *flame, const struct flamegraph_options *options,
			     int fd);

#endif
