/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Interned strings, or any short run of bytes: equal ones get the same id, counted from 0, and
 * the same address for as long as the pool lives. A zeroed pool is empty. Readers may share
 * one; a writer needs it alone.
 */
#ifndef LIVEPERF_BASE_STRPOOL_H
#define LIVEPERF_BASE_STRPOOL_H

#include "base/arena.h"
#include "base/hash.h"
#include "base/vec.h"

struct strpool {
	VEC(struct span) strings;
	struct u64map index;
	struct arena arena;
};

void strpool__exit(struct strpool *pool);
u32 strpool__intern(struct strpool *pool, const void *str, size_t len);

/* Returns the id of a string, or NO_ID if it was never interned. */
u32 strpool__find(const struct strpool *pool, const void *str, size_t len);

/* Returns the string with this @id. It always ends in a NUL. */
static inline const char *strpool__str(const struct strpool *pool, u32 id)
{
	return (const char *)pool->strings.items[id].data;
}

static inline const char *strpool__add(struct strpool *pool, const char *str)
{
	return strpool__str(pool, strpool__intern(pool, str, strlen(str)));
}

#endif
