// SPDX-License-Identifier: GPL-2.0-only
#include "format/build-id.h"

#include <elf.h>
#include <limits.h>

#include "base/cursor.h"
#include "base/str.h"
#include "format/perf-data.h"

#define MISC_BUILD_ID_SIZE (1 << 15)
#define ENTRY_FIXED_SIZE   36
#define ENTRY_NAME_ALIGN   64

void build_id__set(struct build_id *id, const void *data, size_t size)
{
	*id = (struct build_id){ .size = min(size, BUILD_ID_MAX) };
	memcpy(id->data, data, id->size);
}

bool build_id__equal(const struct build_id *a, const struct build_id *b)
{
	return !a->size == !b->size && !memcmp(a->data, b->data, BUILD_ID_MAX);
}

const char *build_id__format(const struct build_id *id, char text[BUILD_ID_TEXT])
{
	for (size_t i = 0; i < 2u * id->size; i++)
		text[i] = "0123456789abcdef"[id->data[i / 2] >> (i % 2 ? 0 : 4) & 15];
	text[2 * id->size] = '\0';
	return text;
}

int build_id__parse(const char *text, struct build_id *id)
{
	*id = (struct build_id){ 0 };
	for (; *text; text += 2) {
		if (id->size == BUILD_ID_MAX || hex_digit(text[0]) < 0 || hex_digit(text[1]) < 0)
			return -EINVAL;
		id->data[id->size++] = hex_digit(text[0]) * 16 + hex_digit(text[1]);
	}
	return id->size ? 0 : -EINVAL;
}

bool build_id__from_notes(struct span notes, bool swap, struct build_id *id)
{
	struct cursor cur = cursor__make(notes.data, notes.size, swap);

	while (cursor__left(&cur)) {
		u64 name_size = cursor__u32(&cur), size = cursor__u32(&cur);
		u32 type = cursor__u32(&cur);
		const u8 *name = cursor__take(&cur, round_up(name_size, 4));
		const u8 *data = cursor__take(&cur, size);

		if (name && data && size && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    !memcmp(name, "GNU", 4)) {
			build_id__set(id, data, size);
			return true;
		}
		cursor__take(&cur, round_up(size, 4) - size);
	}
	return false;
}

void build_id_entry__encode(const struct build_id_entry *entry, struct buf *out)
{
	size_t len = strnlen(entry->path, PATH_MAX), padded = round_up(len + 1, ENTRY_NAME_ALIGN);

	buf__u32(out, RECORD_HEADER_BUILD_ID);
	buf__u16(out, entry->cpumode | MISC_BUILD_ID_SIZE);
	buf__u16(out, ENTRY_FIXED_SIZE + padded);
	buf__u32(out, entry->pid);
	buf__add(out, entry->id.data, BUILD_ID_MAX);
	buf__putc(out, entry->id.size);
	buf__fill(out, 0, 3);
	buf__add(out, entry->path, len);
	buf__fill(out, 0, padded - len);
}

int build_id_entry__decode(struct span record, bool swap, struct build_id_entry *entry)
{
	struct cursor cur = cursor__make(record.data, record.size, swap);
	const u8 *id;
	u16 misc;

	cursor__u32(&cur);
	misc = cursor__u16(&cur);
	cursor__u16(&cur);
	entry->cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	entry->pid = cursor__u32(&cur);
	id = cursor__take(&cur, BUILD_ID_MAX + 4);
	entry->path = cursor__str(&cur);
	if (!id || cur.overrun)
		return -EINVAL;
	build_id__set(&entry->id, id, misc & MISC_BUILD_ID_SIZE ? id[BUILD_ID_MAX] : BUILD_ID_MAX);
	return 0;
}
