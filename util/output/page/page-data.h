/* SPDX-License-Identifier: GPL-2.0-only */
/* A flame as the page's scripts read it. model/profile.js has the types. */
#ifndef LIVEPERF_OUTPUT_PAGE_PAGE_DATA_H
#define LIVEPERF_OUTPUT_PAGE_PAGE_DATA_H

#include "output/flamegraph.h"

/* Appends the members of the page's JSON, all but its listings. */
void page__add_data(const struct flame *flame, const struct profile *profile,
		    const struct flamegraph_options *options, struct buf *out);

#endif
