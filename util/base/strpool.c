// SPDX-License-Identifier: GPL-2.0-only
#include "base/strpool.h"

void strpool__exit(struct strpool *pool)
{
	vec__exit(&pool->strings);
	u64map__exit(&pool->index);
	arena__exit(&pool->arena);
}

/* Strings with one hash take consecutive keys; *@key ends as the first free one. */
static u32 strpool__probe(const struct strpool *pool, const void *str, size_t len, u64 *key)
{
	for (*key = hash_bytes(str, len);; ++*key) {
		u32 id = u64map__get(&pool->index, *key);

		if (id == NO_ID || (pool->strings.items[id].size == len &&
				    (!len || !memcmp(pool->strings.items[id].data, str, len))))
			return id;
	}
}

u32 strpool__find(const struct strpool *pool, const void *str, size_t len)
{
	u64 key;

	return strpool__probe(pool, str, len, &key);
}

u32 strpool__intern(struct strpool *pool, const void *str, size_t len)
{
	u64 key;
	u32 id = strpool__probe(pool, str, len, &key);

	if (id == NO_ID) {
		id = *u64map__slot(&pool->index, key) = pool->strings.nr;
		vec__push(&pool->strings,
			  (struct span){ (u8 *)arena__strndup(&pool->arena, str, len), len });
	}
	return id;
}
