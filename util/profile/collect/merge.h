/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes one profile of those that several threads have collected. */
#ifndef LIVEPERF_PROFILE_COLLECT_MERGE_H
#define LIVEPERF_PROFILE_COLLECT_MERGE_H

#include "profile/profile.h"

/* What each id of a profile has become in another. A zeroed one changes none. */
struct renumbering {
	u32_vec frames, contexts, stacks, rows;
};

void renumbering__exit(struct renumbering *renumbering);

static inline u32 renumbered(const u32_vec *ids, u32 id)
{
	return id < ids->nr ? ids->items[id] : id;
}

/*
 * Moves what the @nr @parts have into @profile, on several cores, and fills a zeroed renumbering
 * for each. The parts are left to be freed.
 */
void profile__merge(struct profile *profile, struct profile **parts, size_t nr,
		    struct renumbering *renumberings);

#endif
