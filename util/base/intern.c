// SPDX-License-Identifier: GPL-2.0-only
#include "base/intern.h"

void intern__grow(struct intern_index *index, const void *items, size_t nr, size_t item_size,
		  size_t key_size)
{
	if (nr >= INT32_MAX)
		out_of_memory();
	index->mask = index->mask < 1 << 18 ? index->mask * 4 + 3 : index->mask * 2 + 1;
	free(index->slots);
	index->slots = xcalloc(index->mask + 1, sizeof(*index->slots));
	for (size_t id = 0; id < nr; id++) {
		size_t i = intern__hash((const u8 *)items + id * item_size, key_size) & index->mask;

		while (index->slots[i])
			i = (i + 1) & index->mask;
		index->slots[i] = id + 1;
	}
}
