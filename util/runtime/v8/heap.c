// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/v8/heap.h"

#include <iconv.h>
#include <wchar.h>

#define FIRST_OTHER_TYPE 128 /* than that of a string */
#define MAX_MAPS	 4096
#define CHUNK_SIZE	 65536
/* A string that was put together is a tree. */
#define MAX_STRING_DEPTH 64
#define MAX_STRING_PARTS 4096

/* The bits of a string's type. */
enum {
	STRING_SHAPE = 7,
	STRING_IS_NARROW = 8,
	STRING_IS_UNCACHED = 16,
};

enum string_shape {
	SEQUENTIAL,
	CONCATENATED,
	EXTERNAL,
	SLICED,
	THIN = 5
};

/* The second field of one that is not sequential: its second half, its offset, or its bytes. */
#define STRING_MORE (STRING_DATA + sizeof(u64))

void v8_heap__exit(struct v8_heap *heap)
{
	u64map__exit(&heap->types);
}

u64 v8_heap__field(struct v8_heap *heap, u64 object, u64 offset)
{
	return value__is_object(object) ?
		       remote__u64(heap->vm->remote, object - HEAP_TAG + offset) :
		       0;
}

u32 v8_heap__u32(struct v8_heap *heap, u64 object, u64 offset)
{
	return value__is_object(object) ?
		       remote__u32(heap->vm->remote, object - HEAP_TAG + offset) :
		       0;
}

/* The maps of V8's own kinds of object are in its read-only space. */
static bool v8_layout__is_fixed_type(const struct v8_layout *layout, u32 type)
{
	return type == layout->type.shared || type == layout->type.code ||
	       type == layout->type.bytecode || type == layout->type.script ||
	       type == layout->type.scope_info || type == layout->type.bytes ||
	       type == layout->type.feedback || type == layout->type.interpreter_data ||
	       (type &&
		(type == layout->type.trusted_bytes || type == layout->type.shared_wrapper));
}

u32 v8_heap__type(struct v8_heap *heap, u64 value)
{
	u64 map = v8_heap__field(heap, value, 0);
	u32 type = u64map__get(&heap->types, map);
	u16 fresh;

	if (type != NO_ID)
		return type;
	if (!value__is_object(map) ||
	    !remote__read(heap->vm->remote, map - HEAP_TAG + MAP_INSTANCE_TYPE, &fresh,
			  sizeof(fresh))) {
		heap->nr_torn += value__is_object(value);
		return NO_TYPE;
	}
	if (v8_layout__is_fixed_type(&heap->layout, fresh) && heap->types.nr < MAX_MAPS)
		*u64map__slot(&heap->types, map) = fresh;
	return fresh;
}

u64 v8_heap__as(struct v8_heap *heap, u64 value, u32 type)
{
	return type && v8_heap__type(heap, value) == type ? value : 0;
}

u32 v8_heap__length(struct v8_heap *heap, u64 array)
{
	u64 length = v8_heap__field(heap, array, ARRAY_LENGTH);

	return value__is_integer(length) ? value__integer(length) : 0;
}

u64 v8_heap__element(struct v8_heap *heap, u64 array, u32 index)
{
	if (index >= v8_heap__length(heap, array))
		return 0;
	return v8_heap__field(heap, array, ARRAY_DATA + index * sizeof(u64)) & ~(u64)WEAK_TAG;
}

struct span v8_heap__bytes(struct v8_heap *heap, u64 array, struct arena *arena)
{
	u32 size = v8_heap__length(heap, array);
	const char *copy = NULL;

	if (size <= MAX_VM_TABLE_SIZE &&
	    (v8_heap__as(heap, array, heap->layout.type.bytes) ||
	     v8_heap__as(heap, array, heap->layout.type.trusted_bytes)))
		copy = remote__copy(heap->vm->remote, array - HEAP_TAG + ARRAY_DATA, size, arena);
	return (struct span){ (const u8 *)copy, copy ? size : 0 };
}

bool v8_heap__is_string(struct v8_heap *heap, u64 value)
{
	return v8_heap__type(heap, value) < FIRST_OTHER_TYPE;
}

/* Some characters of a string, which are still to be read. */
struct string_part {
	u64 string, start, end;
};

static bool v8_heap__read_characters(struct v8_heap *heap, u64 address, struct string_part part,
				     size_t width, v8_text_reader *reader, void *ctx)
{
	u8 chunk[CHUNK_SIZE];

	for (size_t nr; part.start < part.end; part.start += nr) {
		nr = min(part.end - part.start, CHUNK_SIZE / width);
		if (!remote__read(heap->vm->remote, address + part.start * width, chunk,
				  nr * width))
			return false;
		reader(ctx, chunk, nr, width);
	}
	return true;
}

/* Returns where the characters of a sequential or an external string are. */
static u64 v8_heap__characters(struct v8_heap *heap, u64 string, u32 type)
{
	if ((type & STRING_SHAPE) == SEQUENTIAL)
		return string - HEAP_TAG + STRING_DATA;
	if (type & STRING_IS_UNCACHED)
		return remote__u64(heap->vm->remote,
				   v8_heap__field(heap, string, STRING_DATA) + sizeof(u64));
	return v8_heap__field(heap, string, STRING_MORE);
}

bool v8_heap__read_string(struct v8_heap *heap, u64 string, u32 start, u32 end,
			  v8_text_reader *reader, void *ctx)
{
	struct string_part parts[MAX_STRING_DEPTH] = { { string, start, end } };
	size_t nr = 1;

	for (int seen = 0; nr && nr < MAX_STRING_DEPTH && seen < MAX_STRING_PARTS; seen++) {
		struct string_part part = parts[--nr];
		u32 type = v8_heap__type(heap, part.string);
		u64 inner = v8_heap__field(heap, part.string, STRING_DATA), shift;

		if (part.start >= part.end)
			continue;
		if (type >= FIRST_OTHER_TYPE ||
		    part.end > v8_heap__u32(heap, part.string, STRING_LENGTH))
			return false;
		switch (type & STRING_SHAPE) {
		case CONCATENATED:
			shift = v8_heap__u32(heap, inner, STRING_LENGTH);
			if (part.end > shift)
				parts[nr++] = (struct string_part){
					v8_heap__field(heap, part.string, STRING_MORE),
					max(part.start, shift) - shift, part.end - shift
				};
			parts[nr++] =
				(struct string_part){ inner, part.start, min(part.end, shift) };
			break;
		case SLICED:
			shift = (u32)value__integer(v8_heap__field(heap, part.string, STRING_MORE));
			parts[nr++] =
				(struct string_part){ inner, part.start + shift, part.end + shift };
			break;
		case THIN:
			parts[nr++] = (struct string_part){ inner, part.start, part.end };
			break;
		case SEQUENTIAL:
		case EXTERNAL:
			if (!v8_heap__read_characters(
				    heap, v8_heap__characters(heap, part.string, type), part,
				    type & STRING_IS_NARROW ? 1 : 2, reader, ctx))
				return false;
			break;
		default:
			return false;
		}
	}
	return !nr;
}

static bool is_surrogate(u32 unit, u32 first)
{
	return (unit & ~0x3ffU) == first;
}

void v8_text__append(void *buf, const u8 *text, size_t nr, size_t width)
{
	const size_t max_width = 4;
	__autofree wchar_t *points = xcalloc(nr + 1, sizeof(*points));
	iconv_t converter = iconv_open("UTF-8//IGNORE", "WCHAR_T");
	size_t size = 0, room = nr * max_width;
	char *from = (char *)points, *start = buf__reserve(buf, room), *to = start;

	for (size_t i = 0; i < nr; i++) {
		u32 unit = width == 1 ? text[i] : load_u16(text + 2 * i, false);

		if (size && is_surrogate(points[size - 1], 0xd800) && is_surrogate(unit, 0xdc00))
			unit = 0x10000 + ((points[--size] & 0x3ff) << 10) + (unit & 0x3ff);
		points[size++] = (wchar_t)unit;
	}
	size *= sizeof(*points);
	iconv(converter, &from, &size, &to, &room);
	iconv_close(converter);
	((struct buf *)buf)->len += to - start;
}

char *v8_heap__name(struct v8_heap *heap, u64 string, struct arena *arena)
{
	u32 length = min(v8_heap__u32(heap, string, STRING_LENGTH), MAX_VM_NAME_SIZE);
	struct buf text = { 0 };
	char *name = NULL;

	if (!v8_heap__is_string(heap, string))
		return NULL;
	if (v8_heap__read_string(heap, string, 0, length, v8_text__append, &text))
		name = arena__strdup(arena, buf__str(&text));
	else
		heap->nr_torn++;
	buf__exit(&text);
	return name;
}
