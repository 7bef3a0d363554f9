/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hash functions, and an open-addressing map from any u64 to an id. A zeroed map is empty.
 * Readers may share one; a writer needs it alone.
 */
#ifndef LIVEPERF_BASE_HASH_H
#define LIVEPERF_BASE_HASH_H

#include "base/types.h"

static inline u64 hash_u64(u64 value)
{
	value *= UINT64_C(0x9e3779b97f4a7c15);
	value ^= value >> 32;
	value *= UINT64_C(0xd6e8feb86659fd93);
	return value ^ value >> 32;
}

static inline u64 hash_pair(u64 a, u64 b)
{
	return hash_u64(a ^ (b + 1) * UINT64_C(0xc2b2ae3d27d4eb4f));
}

u64 hash_bytes(const void *data, size_t size);

/* Combines two ids into one key. */
static inline u64 id_pair(u32 high, u32 low)
{
	return (u64)high << 32 | low;
}

struct u64map_slot {
	u64 key;
	u32 value;
	bool used;
};

struct u64map {
	struct u64map_slot *slots;
	size_t nr, cap;
};

void u64map__exit(struct u64map *map);
void u64map__grow(struct u64map *map);

static inline struct u64map_slot *u64map__probe(const struct u64map *map, u64 key)
{
	size_t i = hash_u64(key) & (map->cap - 1);

	while (map->slots[i].used && map->slots[i].key != key)
		i = (i + 1) & (map->cap - 1);
	return &map->slots[i];
}

/* Returns the value of @key, or NO_ID. */
static inline u32 u64map__get(const struct u64map *map, u64 key)
{
	const struct u64map_slot *slot = map->cap ? u64map__probe(map, key) : NULL;

	return slot && slot->used ? slot->value : NO_ID;
}

/* Returns where the value of @key is kept, until the next call. A new key has NO_ID there. */
static inline u32 *u64map__slot(struct u64map *map, u64 key)
{
	struct u64map_slot *slot;

	if (unlikely(map->nr * 3 >= map->cap * 2))
		u64map__grow(map);
	slot = u64map__probe(map, key);
	if (!slot->used) {
		*slot = (struct u64map_slot){ .key = key, .value = NO_ID, .used = true };
		map->nr++;
	}
	return &slot->value;
}

/* For a map that is used as a set. Returns whether @key is new. */
static inline bool u64map__add(struct u64map *map, u64 key)
{
	u32 *value = u64map__slot(map, key);
	bool is_new = *value == NO_ID;

	*value = 0;
	return is_new;
}

void u64map__remove(struct u64map *map, u64 key);

/* Declares @slot as a pointer to each used slot in turn, in no particular order. */
#define u64map__for_each(slot, map)                                                             \
	for (struct u64map_slot *slot = (map)->slots; slot && slot < (map)->slots + (map)->cap; \
	     slot++)                                                                            \
		if (slot->used)

#endif
