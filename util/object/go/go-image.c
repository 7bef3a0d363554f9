// SPDX-License-Identifier: GPL-2.0-only
#include "object/go/go-image.h"

#include "object/elf/elf-contents.h"

/* Linkers make two or three. More would only overlap. */
#define MAX_WRITABLE_SEGMENTS 4

void go_image__exit(struct go_image *image)
{
	vec__for_each(segment, &image->relocated)
		free(segment->bytes);
	vec__exit(&image->relocated);
}

size_t go_image__weight(const struct go_image *image)
{
	size_t weight = 0;

	vec__for_each(segment, &image->relocated)
		weight += segment->size;
	return weight;
}

static struct relocated_segment *go_image__copy_at(const struct go_image *image, u64 addr)
{
	vec__for_each(segment, &image->relocated) {
		if (addr - segment->addr < segment->size)
			return segment;
	}
	return NULL;
}

static void go_image__copy_writable_segments(struct go_image *image)
{
	vec__for_each(segment, &image->elf->segments) {
		struct span bytes;

		if (!elf_segment__is_writable(segment) ||
		    image->relocated.nr == MAX_WRITABLE_SEGMENTS)
			continue;
		bytes = elf_file__bytes_at(image->elf, segment->addr, SIZE_MAX);
		if (bytes.size)
			vec__push(&image->relocated,
				  (struct relocated_segment){ .addr = segment->addr,
							      .size = bytes.size,
							      .bytes = memcpy(xmalloc(bytes.size),
									      bytes.data,
									      bytes.size) });
	}
}

static bool go_image__store(struct go_image *image, u64 addr, u64 value)
{
	struct relocated_segment *segment = go_image__copy_at(image, addr);

	if (!segment || segment->size - (addr - segment->addr) < sizeof(value))
		return false;
	value = load_u64(&value, image->elf->swap);
	memcpy(segment->bytes + (addr - segment->addr), &value, sizeof(value));
	return true;
}

/* The machines of 32 bits have their addends in place. */
bool go_image__relocate(struct go_image *image)
{
	const struct elf_file *elf = image->elf;
	struct dynamic_relocations relocations = { .elf = elf };
	bool stored = false;
	GElf_Rela found;

	if (elf->type != ET_DYN || !elf->is_64bit)
		return false;
	go_image__copy_writable_segments(image);
	while (dynamic_relocations__next(&relocations, &found)) {
		if (!GELF_R_SYM(found.r_info))
			stored |= go_image__store(image, found.r_offset, found.r_addend);
	}
	return stored;
}

struct cursor go_image__read(const struct go_image *image, u64 addr, u64 size)
{
	const struct relocated_segment *copy = go_image__copy_at(image, addr);
	u64 skip;

	if (!copy)
		return elf_file__cursor(image->elf, elf_file__bytes_at(image->elf, addr, size));
	skip = addr - copy->addr;
	return cursor__make(copy->bytes + skip, min(size, copy->size - skip), image->elf->swap);
}
