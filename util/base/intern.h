/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A vector whose items are found by their first bytes: equal keys get the same index, counted
 * from 0. It works with vec__for_each(). A zeroed table is empty. Readers may share one; a writer
 * needs it alone. An item that is known to be new may be added with vec__push().
 */
#ifndef LIVEPERF_BASE_INTERN_H
#define LIVEPERF_BASE_INTERN_H

#include "base/hash.h"
#include "base/vec.h"

struct intern_index {
	/* An item's index plus one in the bits of ->mask, and its hash in the others; or 0. */
	u32 *slots;
	u32 mask;
	u32 nr; /* of the items that it has */
};

#define INTERN(type)                       \
	struct {                           \
		type *items;               \
		size_t nr, cap;            \
		struct intern_index index; \
	}

static inline u32 intern__hash(const void *key, size_t size)
{
	u64 hash = 0, word;

	for (size_t i = 0; i < size; i += sizeof(word)) {
		memcpy(&word, (const u8 *)key + i, sizeof(word));
		hash = (hash ^ hash >> 31 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	}
	return (hash ^ hash >> 29) * UINT64_C(0xd6e8feb86659fd93) >> 32;
}

/* Enters the items that the index lacks, and makes room for one more. */
void intern__update(struct intern_index *index, const void *items, size_t nr, size_t item_size,
		    size_t key_size);

/* The slot that has @key, or the empty one where it belongs. The index must have slots. */
static inline __attribute__((always_inline)) u32 *intern__probe(const struct intern_index *index,
								const void *items, size_t item_size,
								const void *key, size_t key_size,
								u32 hash)
{
	u32 i = hash & index->mask, slot;

	while (items && (slot = index->slots[i]) &&
	       ((slot ^ hash) > index->mask ||
		memcmp((const u8 *)items + ((slot & index->mask) - 1) * item_size, key, key_size)))
		i = (i + 1) & index->mask;
	return &index->slots[i];
}

/* Brings the index up to date with items that were added by vec__push(). */
#define intern__catch_up(table, key_size)                                     \
	((void)(unlikely((table)->nr != (table)->index.nr ||                  \
			 (table)->nr * 2 >= (table)->index.mask) &&           \
		(intern__update(&(table)->index, (table)->items, (table)->nr, \
				sizeof(*(table)->items), key_size),           \
		 0)))

/*
 * The index of the item that starts with the same @key_size bytes as *@item, which is added if
 * there is none. The size is a multiple of 8, and the key has no padding.
 */
#define intern__id(table, item, key_size)                                                       \
	({                                                                                      \
		u32 hash_ = intern__hash(item, key_size), *slot_;                               \
                                                                                                \
		intern__catch_up(table, key_size);                                              \
		slot_ = intern__probe(&(table)->index, (table)->items, sizeof(*(table)->items), \
				      item, key_size, hash_);                                   \
		if (unlikely(!*slot_)) {                                                        \
			vec__push(table, *(item));                                              \
			*slot_ = (hash_ & ~(table)->index.mask) | ++(table)->index.nr;          \
		}                                                                               \
		(*slot_ & (table)->index.mask) - 1;                                             \
	})

/*
 * The same for an item of a tree, whose @parent is the index of an earlier one. The last item has
 * no children yet, so a run of new ones is added without a search, and is entered in the index
 * together.
 */
#define intern__child(table, parent, item, key_size)                \
	({                                                          \
		u32 child_ = (table)->nr;                           \
		if (child_ && (parent) == child_ - 1)               \
			vec__push(table, *(item));                  \
		else                                                \
			child_ = intern__id(table, item, key_size); \
		child_;                                             \
	})

/* The same index, but NO_ID if the index has no such item. It changes nothing. */
#define intern__find(table, item, key_size)                                                      \
	((table)->index.nr ?                                                                     \
		 (*intern__probe(&(table)->index, (table)->items, sizeof(*(table)->items), item, \
				 key_size, intern__hash(item, key_size)) &                       \
		  (table)->index.mask) -                                                         \
			 1 :                                                                     \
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
