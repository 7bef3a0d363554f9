// SPDX-License-Identifier: GPL-2.0-only
#include "base/hash.h"

#include "base/alloc.h"

u64 hash_bytes(const void *data, size_t size)
{
	const u8 *bytes = data;
	u64 hash = hash_u64(size + 1), word = 0;

	for (; size >= 8; size -= 8, bytes += 8) {
		memcpy(&word, bytes, 8);
		hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 29;
	}
	for (word = 0; size; size--)
		word = word << 8 | bytes[size - 1];
	return hash_u64(hash ^ word);
}

void u64map__exit(struct u64map *map)
{
	free(map->slots);
	*map = (struct u64map){ 0 };
}

void u64map__grow(struct u64map *map)
{
	struct u64map old = *map;

	map->cap = old.cap ? old.cap * 2 : 16;
	map->slots = xcalloc(map->cap, sizeof(*map->slots));
	for (size_t i = 0; i < old.cap; i++) {
		if (old.slots[i].used)
			*u64map__probe(map, old.slots[i].key) = old.slots[i];
	}
	free(old.slots);
}

void u64map__remove(struct u64map *map, u64 key)
{
	struct u64map_slot *found = map->cap ? u64map__probe(map, key) : NULL;
	size_t mask = map->cap - 1, gap;

	if (!found || !found->used)
		return;
	/* Each later key moves back into the gap, unless a search for it would start after that. */
	gap = found - map->slots;
	for (size_t i = (gap + 1) & mask; map->slots[i].used; i = (i + 1) & mask) {
		if (((i - hash_u64(map->slots[i].key)) & mask) >= ((i - gap) & mask)) {
			map->slots[gap] = map->slots[i];
			gap = i;
		}
	}
	map->slots[gap].used = false;
	map->nr--;
}
