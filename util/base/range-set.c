// SPDX-License-Identifier: GPL-2.0-only
#include "base/range-set.h"

#include "base/sort.h"

bool range_set__has(const range_set *set, u64 address)
{
	size_t after = vec__count_at_most(set, start, address);

	return after && address < set->items[after - 1].end;
}

bool range_set__overlaps(const range_set *set, struct range range)
{
	size_t after = vec__count_at_most(set, start, range.end - 1);

	return after && range.start < set->items[after - 1].end;
}

void range_set__add(range_set *set, struct range range)
{
	size_t first = vec__count_at_most(set, start, range.start);
	size_t end = vec__count_at_most(set, start, range.end);

	if (range.end <= range.start)
		return;
	if (first && set->items[first - 1].end >= range.start)
		range.start = set->items[--first].start;
	if (end > first)
		range.end = max(range.end, set->items[end - 1].end);
	vec__reserve(set, 1);
	memmove(set->items + first + 1, set->items + end, (set->nr - end) * sizeof(range));
	set->items[first] = range;
	set->nr = set->nr + 1 - (end - first);
}

void range_set__copy(range_set *set, const range_set *from)
{
	vec__for_each(range, from)
		vec__push(set, *range);
}
