// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/kcore.h"

#include <elf.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"

#define MAX_HEADERS_SIZE (1 << 18)

static u64 cursor__word(struct cursor *cur, bool is_64bit)
{
	return is_64bit ? cursor__u64(cur) : cursor__u32(cur);
}

static void kcore__parse(struct kcore *kcore, struct span headers)
{
	struct cursor cur = cursor__make(headers.data, headers.size, false), table = cur;
	const u8 *ident = cursor__take(&cur, EI_NIDENT + 8);
	u16 entry_size, nr;
	bool is_64bit;

	if (!ident || memcmp(ident, ELFMAG, SELFMAG))
		return;
	is_64bit = ident[EI_CLASS] == ELFCLASS64;
	table.swap = cur.swap = (ident[EI_DATA] == ELFDATA2MSB) != HOST_BIG_ENDIAN;
	cursor__word(&cur, is_64bit);
	cursor__take(&table, cursor__word(&cur, is_64bit));
	cursor__word(&cur, is_64bit);
	cursor__take(&cur, 6);
	entry_size = cursor__u16(&cur);
	for (nr = cursor__u16(&cur); nr && !table.overrun; nr--) {
		struct cursor entry = cursor__sub(&table, entry_size);
		u32 type = cursor__u32(&entry);
		struct kcore_segment segment;

		cursor__take(&entry, is_64bit ? 4 : 0);
		segment.offset = cursor__word(&entry, is_64bit);
		segment.addr = cursor__word(&entry, is_64bit);
		cursor__word(&entry, is_64bit);
		segment.size = cursor__word(&entry, is_64bit);
		if (entry.overrun || type != PT_LOAD || segment.addr + segment.size < segment.addr)
			continue;
		if (kcore->fd >= 0 || (segment.offset <= kcore->copy.size &&
				       segment.size <= kcore->copy.size - segment.offset))
			vec__push(&kcore->segments, segment);
	}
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
