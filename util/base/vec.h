/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Growable arrays. A zeroed VEC(type) is empty; growing one moves its items, so keep indexes
 * and not pointers. The macros evaluate the vector argument more than once.
 */
#ifndef LIVEPERF_BASE_VEC_H
#define LIVEPERF_BASE_VEC_H

#include "base/alloc.h"

#define VEC(type)               \
	struct {                \
		type *items;    \
		size_t nr, cap; \
	}

typedef VEC(u32) u32_vec;
typedef VEC(u64) u64_vec;
typedef VEC(const char *) str_vec;

__allocator void *vec__grow(void *items, size_t *cap, size_t wanted, size_t item_size);

/* Makes room for @extra more items. */
#define vec__reserve(v, extra)                                                    \
	((void)(unlikely(!(v)->items || (v)->cap - (v)->nr < (size_t)(extra)) &&  \
		((v)->items = vec__grow((v)->items, &(v)->cap, (v)->nr + (extra), \
					sizeof(*(v)->items)))))

#define vec__push(v, ...)                            \
	do {                                         \
		vec__reserve(v, 1);                  \
		(v)->items[(v)->nr] = (__VA_ARGS__); \
		(v)->nr++;                           \
	} while (0)

/* Appends a zeroed item and yields its address. */
#define vec__add(v)          \
	(vec__reserve(v, 1), \
	 (typeof((v)->items))memset(&(v)->items[(v)->nr++], 0, sizeof(*(v)->items)))

/* The bytes that it has allocated. */
#define vec__weight(v) ((v)->cap * sizeof(*(v)->items))

#define vec__last(v) (&(v)->items[(v)->nr - 1])
#define vec__exit(v) (free((v)->items), (v)->items = NULL, (v)->nr = (v)->cap = 0)
#define vec__sort(v, cmp) \
	((v)->nr > 1 ? qsort((v)->items, (v)->nr, sizeof(*(v)->items), cmp) : (void)0)

/* Declares @item as a pointer to each element in turn. */
#define vec__for_each(item, v) \
	for (typeof(*(v)->items) *item = (v)->items; item && item < (v)->items + (v)->nr; item++)

#endif
