/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The memory of a Go program as its ELF file gives it, by link-time address. Go's tables point at
 * each other, and some linkers leave those pointers to the loader, so it can fill them in.
 *
 * Bytes are fetched as they are asked for, and live as long as the image. Like its elf_file, which
 * must outlive it, it belongs to one thread at a time.
 */
#ifndef LIVEPERF_OBJECT_GO_GO_IMAGE_H
#define LIVEPERF_OBJECT_GO_GO_IMAGE_H

#include "object/elf/elf-file.h"

struct go_image {
	const struct elf_file *elf;
	VEC(struct relocated_segment {
		u64 addr;
		size_t size;
		u8 *bytes;
	}) relocated;
};

void go_image__exit(struct go_image *image);
size_t go_image__weight(const struct go_image *image);

/* Applies the relative relocations to copies of the writable segments. Returns whether any was. */
bool go_image__relocate(struct go_image *image);

/* Returns a cursor on @size bytes from @addr, or on fewer where their segment ends. */
struct cursor go_image__read(const struct go_image *image, u64 addr, u64 size);

static inline size_t go_image__word_size(const struct go_image *image)
{
	return image->elf->is_64bit ? sizeof(u64) : sizeof(u32);
}

static inline u64 go_image__take_word(const struct go_image *image, struct cursor *cur)
{
	return image->elf->is_64bit ? cursor__u64(cur) : cursor__u32(cur);
}

static inline bool elf_segment__is_writable(const struct elf_segment *segment)
{
	return segment->type == PT_LOAD && segment->flags & PF_W;
}

#endif
