/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Memory that is freed all at once, and never moves. A zeroed arena is empty. One thread at a
 * time may use it.
 */
#ifndef LIVEPERF_BASE_ARENA_H
#define LIVEPERF_BASE_ARENA_H

#include "base/alloc.h"

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left, block_size;
	size_t size; /* of all its blocks */
};

void arena__exit(struct arena *arena);

/* Returns @size bytes that are zeroed and aligned to 8. */
__allocator void *arena__alloc(struct arena *arena, size_t size);
__allocator void *arena__memdup(struct arena *arena, const void *data, size_t size);
__allocator char *arena__strndup(struct arena *arena, const char *str, size_t len);
__allocator char *arena__strdup(struct arena *arena, const char *str);
__allocator __printf(2, 3) char *arena__printf(struct arena *arena, const char *format, ...);

/* Moves all that @from holds into @arena. */
void arena__adopt(struct arena *arena, struct arena *from);

#endif
