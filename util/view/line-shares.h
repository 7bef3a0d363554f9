/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How the weight of some functions divides among their lines of source, whether they are compiled,
 * inlined or interpreted. It reads no source file. It borrows the profile, and its paths are
 * printable.
 */
#ifndef LIVEPERF_VIEW_LINE_SHARES_H
#define LIVEPERF_VIEW_LINE_SHARES_H

#include "view/site-sums.h"

struct line_share {
	u64 owner; /* the caller's key for the function */
	u32 line;
	u32 file;	 /* an id in the paths; NO_ID for all that has no line */
	u32 frame, site; /* the lowest of those that are on the line */
	struct site_sum sum;
};

struct line_shares {
	struct strpool paths;
	VEC(struct line_share) lines; /* by owner, then by path, then by line */
};

/* @owner_by_site says whose each site is, and is NO_ID for those that are not wanted. */
void line_shares__init(struct line_shares *shares, const struct site_sums *sums,
		       const u32 *owner_by_site);
void line_shares__exit(struct line_shares *shares);

/* Returns the first line of @owner, and sets @nr to how many it has. */
const struct line_share *line_shares__of(const struct line_shares *shares, u32 owner, size_t *nr);

#endif
