// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/trail.h"

/* Less than this has too few frames to pay for fetching all of it. */
#define MIN_FETCHED_WHOLE (8 << 10)
/* The innermost frames are the ones that change. */
#define INNERMOST_SIZE 1024

/* Samples with dumps are mostly of one size, so the next is as far ahead as the last is behind. */
static void trail__fetch_next_dump(struct trail *trail, struct span dump)
{
	uintptr_t next = 2 * (uintptr_t)dump.data - trail->last_dump;

	for (size_t at = 0; at < INNERMOST_SIZE; at += CACHE_LINE_SIZE)
		prefetch((const void *)(next + at));
	trail->last_dump = (uintptr_t)dump.data;
}

void trail__begin(struct trail *trail, struct span dump, u64 start)
{
	size_t unsettled = min(trail->settled - start, dump.size);

	trail->dump = dump;
	trail->start = start;
	trail->nr_fetched = trail->next = 0;
	trail->end = unsettled > MIN_FETCHED_WHOLE ? unsettled : 0;
	/* The innermost frames may have returned since, or be in the part that is fetched whole. */
	while (trail->nr_fetched < trail->nr && trail->sps[trail->nr_fetched] <= start + trail->end)
		trail->nr_fetched++;
	for (int i = 0; i < FRAMES_AHEAD; i++)
		trail__fetch_frame(trail);
	trail__fetch_next_dump(trail, dump);
}

void trail__end(struct trail *trail, const struct unwind_frame *frames, size_t nr)
{
	size_t first = nr - min(nr, TRAIL_LENGTH), same = nr;

	for (size_t old = trail->nr; old && same > first; old--, same--) {
		if (trail->sps[old - 1] != frames[same - 1].sp)
			break;
	}
	trail->settled = same < nr ? frames[same].sp : 0;
	trail->nr = nr - first;
	for (size_t i = 0; i < trail->nr; i++)
		trail->sps[i] = frames[first + i].sp;
}
