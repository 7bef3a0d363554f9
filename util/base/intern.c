// SPDX-License-Identifier: GPL-2.0-only
#include "base/intern.h"

/* Hashes are made this many items ahead, so that their slots are fetched side by side. */
#define ITEMS_AHEAD 16

static void intern__enter(struct intern_index *index, u32 hash)
{
	u32 i = hash & index->mask;

	while (index->slots[i])
		i = (i + 1) & index->mask;
	index->slots[i] = (hash & ~index->mask) | ++index->nr;
}

void intern__update(struct intern_index *index, const void *items, size_t nr, size_t item_size,
		    size_t key_size)
{
	u32 hashes[ITEMS_AHEAD];

	if (nr >= INT32_MAX)
		out_of_memory();
	if (nr < index->nr || nr * 2 >= index->mask) {
		while (nr * 2 >= index->mask)
			index->mask =
				index->mask < 1 << 18 ? index->mask * 4 + 3 : index->mask * 2 + 1;
		free(index->slots);
		index->slots = xcalloc_large((size_t)index->mask + 1, sizeof(*index->slots));
		index->nr = 0;
	}
	while (index->nr < nr) {
		size_t count = min(nr - index->nr, ITEMS_AHEAD);

		for (size_t i = 0; i < count; i++) {
			hashes[i] = intern__hash((const u8 *)items + (index->nr + i) * item_size,
						 key_size);
			prefetch(&index->slots[hashes[i] & index->mask]);
		}
		for (size_t i = 0; i < count; i++)
			intern__enter(index, hashes[i]);
	}
}
