/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A vector whose items are found by their first bytes: equal keys get the same index, counted
 * from 0. It works with vec__for_each(). A zeroed table is empty. Readers may share one; a writer
 * needs it alone.
 */
#ifndef LIVEPERF_BASE_INTERN_H
#define LIVEPERF_BASE_INTERN_H

#include "base/hash.h"
#include "base/vec.h"

struct intern_index {
	u32 *slots; /* an item's index plus one */
	size_t mask;
};

#define INTERN(type)                       \
	struct {                           \
		type *items;               \
		size_t nr, cap;            \
		struct intern_index index; \
	}

static inline u64 intern__hash(const void *key, size_t size)
{
	u64 hash = 0, word;

	for (size_t i = 0; i < size; i += sizeof(word)) {
		memcpy(&word, (const u8 *)key + i, sizeof(word));
		hash = (hash ^ hash >> 31 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	}
	return (hash ^ hash >> 29) * UINT64_C(0xd6e8feb86659fd93) >> 32;
}

void intern__grow(struct intern_index *index, const void *items, size_t nr, size_t item_size,
		  size_t key_size);

/* The slot that has @key, or the empty one where it belongs. The index must have slots. */
static inline __attribute__((always_inline)) u32 *intern__probe(const struct intern_index *index,
								const void *items, size_t item_size,
								const void *key, size_t key_size)
{
	size_t i = intern__hash(key, key_size) & index->mask;

	while (items && index->slots[i] &&
	       memcmp((const u8 *)items + (index->slots[i] - 1) * item_size, key, key_size))
		i = (i + 1) & index->mask;
	return &index->slots[i];
}

static inline __attribute__((always_inline)) u32 *intern__slot(struct intern_index *index,
							       const void *items, size_t nr,
							       size_t item_size, const void *key,
							       size_t key_size)
{
	if (unlikely(nr * 2 >= index->mask))
		intern__grow(index, items, nr, item_size, key_size);
	return intern__probe(index, items, item_size, key, key_size);
}

/*
 * The index of the item that starts with the same @key_size bytes as *@item, which is added if
 * there is none. The size is a multiple of 8, and the key has no padding.
 */
#define intern__id(table, item, key_size)                                               \
	({                                                                              \
		u32 *slot_ = intern__slot(&(table)->index, (table)->items, (table)->nr, \
					  sizeof(*(table)->items), item, key_size);     \
		if (unlikely(!*slot_)) {                                                \
			vec__push(table, *(item));                                      \
			*slot_ = (table)->nr;                                           \
		}                                                                       \
		*slot_ - 1;                                                             \
	})

/* The same index, but NO_ID if there is no such item. It changes nothing. */
#define intern__find(table, item, key_size)                                                     \
	((table)->nr ? *intern__probe(&(table)->index, (table)->items, sizeof(*(table)->items), \
				      item, key_size) -                                         \
			       1 :                                                              \
		       NO_ID)

/* The item itself, valid until the next is added. */
#define intern__item(table, item, key_size)                  \
	({                                                   \
		u32 id_ = intern__id(table, item, key_size); \
		&(table)->items[id_];                        \
	})

#define intern__exit(table) \
	(vec__exit(table), free((table)->index.slots), (table)->index = (struct intern_index){ 0 })

#endif
