// SPDX-License-Identifier: GPL-2.0-only
#include "model/space.h"

#include "base/sort.h"

/* An address that was mapped more often than this is taken to have had some. */
#define MAX_TENANTS 16

void space__exit(struct space *space)
{
	timeline__exit(&space->timeline);
	vec__exit(&space->mappings);
	vec__exit(&space->jits);
}

void space__add(struct space *space, u64 start, u64 end, const struct mapping *mapping)
{
	timeline__add(&space->timeline, start, end);
	vec__push(&space->mappings, *mapping);
}

const struct mapping *space__find(const struct space *space, u64 addr, u32 moment,
				  struct validity *valid)
{
	u32 limit = vec__count_at_most(&space->mappings, moment, moment), next;
	u32 found = timeline__find(&space->timeline, addr, limit, &next);

	if (valid && next != NO_ID)
		valid->last_moment =
			min(valid->last_moment, space->mappings.items[next].moment - 1);
	if (found == NO_ID)
		return NULL;
	if (valid)
		valid->first_moment = max(valid->first_moment, space->mappings.items[found].moment);
	return &space->mappings.items[found];
}

bool space__ever_has_foreign_code(const struct space *space, u64 addr)
{
	u32 index = NO_ID, next;

	for (int i = 0; i < MAX_TENANTS; i++) {
		index = timeline__find(&space->timeline, addr, index, &next);
		if (index == NO_ID || space->mappings.items[index].foreign)
			return index != NO_ID;
	}
	return true;
}
