// SPDX-License-Identifier: GPL-2.0-only
#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#define MIN_BLOCK ((size_t)512)
#define MAX_BLOCK ((size_t)1 << 20)

struct arena_block {
	struct arena_block *next;
	u64 data[];
};

void arena__exit(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	*arena = (struct arena){ 0 };
}

static char *arena__add_block(struct arena *arena, size_t size)
{
	struct arena_block *block = xcalloc(1, sizeof(*block) + size);

	block->next = arena->blocks;
	arena->blocks = block;
	arena->size += size;
	return (char *)block->data;
}

void *arena__alloc(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		out_of_memory();
	size = round_up(size ?: 1, 8);
	if (size > arena->left) {
		arena->block_size = min(arena->block_size * 2 + MIN_BLOCK, MAX_BLOCK);
		if (size > arena->block_size / 2)
			return arena__add_block(arena, size);
		arena->next = arena__add_block(arena, arena->block_size);
		arena->left = arena->block_size;
	}
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

void *arena__memdup(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena__alloc(arena, size);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena__strndup(struct arena *arena, const char *str, size_t len)
{
	char *copy = arena__alloc(arena, len + 1);

	return len ? memcpy(copy, str, len) : copy;
}

char *arena__strdup(struct arena *arena, const char *str)
{
	return arena__strndup(arena, str, strlen(str));
}

char *arena__printf(struct arena *arena, const char *format, ...)
{
	char small[256], *str;
	va_list args;
	int len;

	va_start(args, format);
	len = vsnprintf(small, sizeof(small), format, args);
	va_end(args);
	if (len < (int)sizeof(small))
		return arena__strndup(arena, small, max(len, 0));

	str = arena__alloc(arena, (size_t)len + 1);
	va_start(args, format);
	vsnprintf(str, (size_t)len + 1, format, args);
	va_end(args);
	return str;
}

void arena__adopt(struct arena *arena, struct arena *from)
{
	while (from->blocks) {
		struct arena_block *block = from->blocks;

		from->blocks = block->next;
		block->next = arena->blocks;
		arena->blocks = block;
	}
	arena->size += from->size;
	*from = (struct arena){ 0 };
}
