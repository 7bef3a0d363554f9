// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/kcore.h"

#include <unistd.h>

#include "base/file.h"
#include "object/elf/elf-file.h"

#define MAX_HEADERS_SIZE (1 << 18)

static bool kcore__holds(const struct kcore *kcore, const struct elf_segment *segment)
{
	if (segment->type != PT_LOAD || segment->addr + segment->file_size < segment->addr)
		return false;
	return kcore->fd >= 0 || (segment->offset <= kcore->copy.size &&
				  segment->file_size <= kcore->copy.size - segment->offset);
}

static void kcore__parse(struct kcore *kcore, struct span headers)
{
	struct elf_file elf;

	if (elf_file__init(&elf, headers))
		return;
	vec__for_each(segment, &elf.segments) {
		if (kcore__holds(kcore, segment))
			vec__push(&kcore->segments,
				  (struct kcore_segment){ .addr = segment->addr,
							  .size = segment->file_size,
							  .offset = segment->offset });
	}
	elf_file__exit(&elf);
}

void kcore__open(struct kcore *kcore, struct span copy)
{
	u8 *headers;
	ssize_t size;

	*kcore = (struct kcore){ .copy = copy, .fd = -1 };
	if (copy.size) {
		kcore__parse(kcore, copy);
		return;
	}
	kcore->fd = file__open_regular("/proc/kcore", NULL);
	if (kcore->fd < 0)
		return;
	headers = xmalloc(MAX_HEADERS_SIZE);
	size = pread(kcore->fd, headers, MAX_HEADERS_SIZE, 0);
	kcore__parse(kcore, (struct span){ headers, max(size, 0) });
	free(headers);
}

void kcore__close(struct kcore *kcore)
{
	if (kcore->fd >= 0)
		close(kcore->fd);
	vec__exit(&kcore->segments);
}

bool kcore__read(const struct kcore *kcore, u64 addr, void *data, size_t size)
{
	bool held = false;

	memset(data, 0, size);
	vec__for_each(segment, &kcore->segments) {
		u64 from = max(addr, segment->addr),
		    to = min(addr + size, segment->addr + segment->size);
		u64 offset = segment->offset + (from - segment->addr);

		if (from >= to)
			continue;
		if (kcore->fd < 0)
			memcpy((u8 *)data + (from - addr), kcore->copy.data + offset, to - from);
		held |= kcore->fd < 0 ||
			pread(kcore->fd, (u8 *)data + (from - addr), to - from, offset) > 0;
	}
	return held;
}
