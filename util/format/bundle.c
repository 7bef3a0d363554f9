// SPDX-License-Identifier: GPL-2.0-only
#include "format/bundle.h"

#include <endian.h>

#include "base/cursor.h"

#define BUNDLE_VERSION 1

void bundle__exit(struct bundle *bundle)
{
	strpool__exit(&bundle->names);
	vec__exit(&bundle->members);
}

void bundle__set(struct bundle *bundle, const char *name, struct span data)
{
	u32 id = strpool__intern(&bundle->names, name, strlen(name));

	if (id == bundle->members.nr)
		vec__push(&bundle->members, data);
	else
		bundle->members.items[id] = data;
}

int bundle__parse(struct bundle *bundle, struct span data, struct error *err)
{
	struct cursor cur = cursor__make(data.data, data.size, HOST_BIG_ENDIAN);
	const u8 *magic = cursor__take(&cur, 8);
	u32 version = cursor__u32(&cur);

	cursor__u32(&cur);
	if (cur.overrun || memcmp(magic, BUNDLE_MAGIC, 8))
		return error__set(err, -EINVAL, "the files kept in it have no valid header");
	if (version != BUNDLE_VERSION)
		return error__set(err, -ENOTSUP,
				  "the files kept in it have format %u; use a newer liveperf",
				  version);
	while (cursor__left(&cur)) {
		u64 name_size = cursor__u32(&cur), size;
		struct cursor name_field;
		const char *name;
		const u8 *bytes;

		cursor__u32(&cur);
		size = cursor__u64(&cur);
		name_field = cursor__sub(&cur, round_up(name_size, 8));
		name = cursor__str(&name_field);
		bytes = cursor__take(&cur, size);
		cursor__take(&cur, -size % 8);
		if (cur.overrun || name_field.overrun)
			return error__set(err, -EINVAL, "the files kept in it are cut short");
		bundle__set(bundle, name, (struct span){ bytes, size });
	}
	return 0;
}

bool bundle__find(const struct bundle *bundle, const char *name, struct span *data)
{
	u32 id = bundle ? strpool__find(&bundle->names, name, strlen(name)) : NO_ID;

	if (id != NO_ID)
		*data = bundle->members.items[id];
	return id != NO_ID;
}

void bundle__encode_header(struct buf *out)
{
	buf__puts(out, BUNDLE_MAGIC);
	buf__u64(out, htole64(BUNDLE_VERSION));
}

void bundle__encode_member_header(struct buf *out, const char *name, u64 size)
{
	size_t name_size = strlen(name) + 1;

	buf__u64(out, htole64(name_size));
	buf__u64(out, htole64(size));
	buf__add(out, name, name_size);
	buf__fill(out, 0, -name_size % 8);
}
