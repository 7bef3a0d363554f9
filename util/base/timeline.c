// SPDX-License-Identifier: GPL-2.0-only
#include "base/timeline.h"

#include "base/sort.h"

#define MAX_UNINDEXED 48

static void timeline__drop_index(struct timeline *timeline)
{
	vec__exit(&timeline->bounds);
	free(timeline->list_starts);
	free(timeline->lists);
	timeline->list_starts = timeline->lists = NULL;
	timeline->nr_indexed = timeline->nr_levels = 0;
}

void timeline__exit(struct timeline *timeline)
{
	timeline__drop_index(timeline);
	vec__exit(&timeline->ranges);
}

/* Fills the distinct bounds, and returns the index among them of each range's start and end. */
static u32 *timeline__find_bounds(struct timeline *timeline)
{
	size_t nr = 2 * timeline->ranges.nr;
	struct keyed *ends = xreallocarray(NULL, nr, sizeof(*ends));
	u32 *leaves;

	for (size_t i = 0; i < nr; i++) {
		const struct range *range = &timeline->ranges.items[i / 2];

		ends[i] = (struct keyed){ i % 2 ? range->end : range->start, i };
	}
	keyed__sort(ends, nr);
	leaves = xcalloc(nr, sizeof(*leaves));
	vec__reserve(&timeline->bounds, nr);
	for (size_t i = 0; i < nr; i++) {
		if (!i || ends[i].key != ends[i - 1].key)
			vec__push(&timeline->bounds, ends[i].key);
		leaves[ends[i].value] = timeline->bounds.nr - 1;
	}
	free(ends);
	return leaves;
}

/* Counts a range in each node that stands for part of it, or with @lists, enters it there. */
static void enter_range(u32 *starts, u32 *lists, size_t low, size_t high, u32 range)
{
	for (; low < high; low = (low + 1) / 2, high /= 2) {
		if (low % 2 && lists)
			lists[--starts[low]] = range;
		else if (low % 2)
			starts[low]++;
		if (high % 2 && lists)
			lists[--starts[high - 1]] = range;
		else if (high % 2)
			starts[high - 1]++;
	}
}

void timeline__index(struct timeline *timeline)
{
	size_t nr = timeline->ranges.nr, width;
	u32 *leaves, *starts;
	s64 widest = 0;
	u64 total = 0;

	if (nr - timeline->nr_indexed <= MAX_UNINDEXED + timeline->nr_indexed / 256)
		return;
	timeline__drop_index(timeline);
	leaves = timeline__find_bounds(timeline);
	width = timeline->bounds.nr;
	starts = timeline->list_starts = xcalloc(2 * width + 1, sizeof(*starts));
	for (size_t i = 0; i < nr; i++) {
		enter_range(starts, NULL, width + leaves[2 * i], width + leaves[2 * i + 1], i);
		widest = max(widest, (s64)leaves[2 * i + 1] - leaves[2 * i]);
	}
	for (; widest; widest /= 2)
		timeline->nr_levels++;
	for (size_t node = 0; node <= 2 * width; node++)
		starts[node] = total += starts[node];
	if (total > UINT32_MAX)
		out_of_memory();
	timeline->lists = xreallocarray(NULL, total, sizeof(*timeline->lists));
	for (size_t i = nr; i--;)
		enter_range(starts, timeline->lists, width + leaves[2 * i],
			    width + leaves[2 * i + 1], i);
	timeline->nr_indexed = nr;
	free(leaves);
}

u32 timeline__find(const struct timeline *timeline, u64 addr, u32 limit, u32 *next)
{
	size_t leaf = count_at_most(timeline->bounds.items, timeline->bounds.nr, sizeof(u64), addr);
	size_t node = leaf ? timeline->bounds.nr + leaf - 1 : 0;
	u32 after_found = 0;

	*next = NO_ID;
	for (size_t level = 0; node && level < timeline->nr_levels; level++, node /= 2) {
		u32 first = timeline->list_starts[node], end = timeline->list_starts[node + 1];
		u32 low = first, high = end;

		while (low < high) {
			u32 middle = low + (high - low) / 2;

			if (timeline->lists[middle] < limit)
				low = middle + 1;
			else
				high = middle;
		}
		if (low > first)
			after_found = max(after_found, timeline->lists[low - 1] + 1);
		if (low < end)
			*next = min(*next, timeline->lists[low]);
	}
	for (u32 i = timeline->nr_indexed; i < timeline->ranges.nr && *next == NO_ID; i++) {
		const struct range *range = &timeline->ranges.items[i];

		if (addr < range->start || addr >= range->end)
			continue;
		if (i < limit)
			after_found = i + 1;
		else
			*next = i;
	}
	return after_found - 1;
}

/* Returns the first leaf from @leaf on that nothing covers, and shortens the way there. */
static u32 next_bare_leaf(u32 *skip_to, u32 leaf)
{
	while (skip_to[leaf] != leaf)
		leaf = skip_to[leaf] = skip_to[skip_to[leaf]];
	return leaf;
}

bool *timeline__find_uncovered(struct timeline *timeline)
{
	bool *uncovered = xcalloc(timeline->ranges.nr, sizeof(*uncovered));
	__autofree u32 *leaves = NULL, *skip_to = NULL;

	timeline__drop_index(timeline);
	leaves = timeline__find_bounds(timeline);
	skip_to = xcalloc(timeline->bounds.nr, sizeof(*skip_to));
	for (size_t leaf = 0; leaf < timeline->bounds.nr; leaf++)
		skip_to[leaf] = leaf;
	for (size_t i = timeline->ranges.nr; i--;) {
		for (u32 leaf = leaves[2 * i];
		     (leaf = next_bare_leaf(skip_to, leaf)) < leaves[2 * i + 1];) {
			uncovered[i] = true;
			skip_to[leaf] = leaf + 1;
		}
	}
	timeline__drop_index(timeline);
	return uncovered;
}
