/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The objects in the heaps of a process that runs V8. A value is a tagged word: a small integer or
 * a pointer. Whatever cannot be read is 0, which is the integer zero and of no type.
 */
#ifndef LIVEPERF_RUNTIME_V8_HEAP_H
#define LIVEPERF_RUNTIME_V8_HEAP_H

#include "runtime/v8/layout.h"

#define HEAP_TAG 1
#define WEAK_TAG 2
#define NO_TYPE	 UINT32_MAX

struct v8_heap {
	struct vm *vm;
	struct v8_layout layout;
	struct u64map types; /* by map, for those that never move */
	/* How often a pointer has led to no object, as it does while the collector moves things. */
	u64 nr_torn;
};

void v8_heap__exit(struct v8_heap *heap);

static inline bool value__is_object(u64 value)
{
	return value % sizeof(u64) == HEAP_TAG;
}

static inline bool value__is_integer(u64 value)
{
	return !(u32)value;
}

static inline s32 value__integer(u64 value)
{
	return (s32)(value >> 32);
}

u64 v8_heap__field(struct v8_heap *heap, u64 object, u64 offset);
u32 v8_heap__u32(struct v8_heap *heap, u64 object, u64 offset);
u32 v8_heap__type(struct v8_heap *heap, u64 value);
/* Returns @value if it has that @type, or else 0. */
u64 v8_heap__as(struct v8_heap *heap, u64 value, u32 type);

u32 v8_heap__length(struct v8_heap *heap, u64 array);
/* Returns an element of an array, as a strong pointer. */
u64 v8_heap__element(struct v8_heap *heap, u64 array, u32 index);
/* Returns a copy of an array of bytes, which is empty for any other value. */
struct span v8_heap__bytes(struct v8_heap *heap, u64 array, struct arena *arena);

bool v8_heap__is_string(struct v8_heap *heap, u64 value);

/* Takes the next @nr characters, of @width bytes each. */
typedef void v8_text_reader(void *ctx, const u8 *text, size_t nr, size_t width);

/* Shows @reader the characters of @string from @start up to @end, which it has to have. */
bool v8_heap__read_string(struct v8_heap *heap, u64 string, u32 start, u32 end,
			  v8_text_reader *reader, void *ctx);
/* A reader that appends them to a struct buf, as UTF-8. */
void v8_text__append(void *buf, const u8 *text, size_t nr, size_t width);
/* Returns a string as UTF-8, cut if it is too long for a name; or NULL. */
char *v8_heap__name(struct v8_heap *heap, u64 string, struct arena *arena);

#endif
