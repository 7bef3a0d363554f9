// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/elf-pack.h"

#include <unistd.h>

#define PAGE	4096
#define STRETCH (64 * PAGE)
/* How far into a packed file its code may be. */
#define MAX_REACH (UINT64_C(1) << 30)
/* A larger file is taken for a pack only if it is a zip archive, since it may be a database. */
#define MAX_UNKNOWN_SIZE (512 << 20)
#define MAX_FILES	 1024

#define ZIP_MAGIC	  "PK\3\4"
#define ZIP_HEADER_SIZE	  30
#define ZIP_LENGTHS_START 26 /* of the name and of the extra field, which follow the header */

void elf_pack__exit(struct elf_pack *pack)
{
	vec__exit(&pack->files);
	u64map__exit(&pack->scanned);
}

/* Fetching would keep every page that is looked at. */
static bool elf_pack__has_magic(const struct elf_pack *pack, u64 offset, const char magic[4])
{
	struct span rest = span__from(pack->bytes, offset);
	char found[4];

	if (rest.size < sizeof(found))
		return false;
	if (!pack->source)
		return !memcmp(rest.data, magic, sizeof(found));
	return pread(pack->source->fd, found, sizeof(found), offset) == sizeof(found) &&
	       !memcmp(found, magic, sizeof(found));
}

static void elf_pack__add(struct elf_pack *pack, u64 start)
{
	struct span rest = span__from(pack->bytes, start);
	struct elf_file elf;
	u64 size = 0;

	pack->nr_parsed++;
	if (elf_file__init_part(&elf, rest, pack->source))
		return;
	vec__for_each(segment, &elf.segments) {
		if (segment->type == PT_LOAD && segment->offset < rest.size &&
		    segment->file_size <= rest.size - segment->offset)
			size = max(size, segment->offset + segment->file_size);
	}
	if (size && !elf.lacks_code)
		vec__push(&pack->files, (struct packed_elf){ start, start + size });
	elf_file__exit(&elf);
}

static void elf_pack__scan(struct elf_pack *pack, u64 stretch)
{
	for (u64 at = stretch * STRETCH; at < (stretch + 1) * STRETCH; at += PAGE) {
		if (at && pack->nr_parsed < MAX_FILES && elf_pack__has_magic(pack, at, ELFMAG))
			elf_pack__add(pack, at);
	}
}

static u32 elf_pack__find_known(const struct elf_pack *pack, size_t first, u64 offset)
{
	for (size_t i = first; i < pack->files.nr; i++) {
		if (offset >= pack->files.items[i].start && offset < pack->files.items[i].end)
			return i;
	}
	return NO_ID;
}

u32 elf_pack__find(struct elf_pack *pack, u64 offset)
{
	u64 lowest = (offset - min(offset, MAX_REACH)) / STRETCH;
	u32 index = elf_pack__find_known(pack, 0, offset);

	if (index != NO_ID || offset >= pack->bytes.size ||
	    (pack->bytes.size > MAX_UNKNOWN_SIZE && !elf_pack__has_magic(pack, 0, ZIP_MAGIC)))
		return index;
	for (u64 stretch = offset / STRETCH + 1; index == NO_ID && stretch-- > lowest;) {
		size_t first = pack->files.nr;

		if (!u64map__add(&pack->scanned, stretch))
			continue;
		elf_pack__scan(pack, stretch);
		index = elf_pack__find_known(pack, first, offset);
	}
	return index;
}

/* The entry's own header is the one whose two lengths lead just to @start. */
char *elf_pack__name(const struct elf_pack *pack, u64 start)
{
	u64 size = min(start, ZIP_HEADER_SIZE + 2 * UINT16_MAX);
	struct span before = file_copy__fetch(
		pack->source, (struct span){ pack->bytes.data + start - size, size });

	for (size_t back = ZIP_HEADER_SIZE; back <= before.size; back++) {
		const u8 *header = before.data + before.size - back;
		size_t name_len = load_u16(header + ZIP_LENGTHS_START, HOST_BIG_ENDIAN);
		size_t extra_len = load_u16(header + ZIP_LENGTHS_START + 2, HOST_BIG_ENDIAN);

		if (name_len && ZIP_HEADER_SIZE + name_len + extra_len == back &&
		    !memcmp(header, ZIP_MAGIC, strlen(ZIP_MAGIC)))
			return xstrndup((const char *)header + ZIP_HEADER_SIZE, name_len);
	}
	return NULL;
}
