/* SPDX-License-Identifier: GPL-2.0-only */
/* The source and the instructions that the page carries, as listings.js reads them. */
#ifndef LIVEPERF_OUTPUT_PAGE_PAGE_LISTINGS_H
#define LIVEPERF_OUTPUT_PAGE_PAGE_LISTINGS_H

#include "output/flamegraph.h"

/* Appends a comma and the member "listings" of the page's JSON. */
void page__add_listings(const struct flame *flame, const struct profile *profile,
			const struct flamegraph_options *options, struct buf *out);

#endif
