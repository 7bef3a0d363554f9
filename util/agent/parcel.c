// SPDX-License-Identifier: GPL-2.0-only
#include "agent/parcel.h"

#include <libdeflate.h>

#include "base/cursor.h"

#define MAGIC	   "LPSPOOL1"
#define MAGIC_SIZE 8

void parcel__add(struct buf *parcel, const struct request *request)
{
	struct buf contents = { 0 };

	buf__u64(&contents, request->start);
	buf__u64(&contents, request->end);
	buf__u64(&contents, request->nr_samples);
	buf__u64(&contents, request->plain_size);
	buf__putc(&contents, (char)request->is_gzipped);
	buf__add(&contents, request->name, strlen(request->name) + 1);
	buf__add(&contents, request->body.data, request->body.size);

	if (!parcel->len)
		buf__add(parcel, MAGIC, MAGIC_SIZE);
	buf__putc(parcel, REQUEST_WAITING);
	buf__u32(parcel, contents.len);
	buf__u32(parcel, libdeflate_crc32(0, contents.data, contents.len));
	buf__add(parcel, contents.data, contents.len);
	buf__exit(&contents);
}

static bool request__decode(struct request *request, struct cursor *parcel)
{
	u8 state = cursor__u8(parcel);
	u32 size = cursor__u32(parcel), checksum = cursor__u32(parcel);
	struct cursor contents = cursor__sub(parcel, size);

	if (parcel->overrun || state >= NR_REQUEST_STATES ||
	    libdeflate_crc32(0, contents.pos, size) != checksum)
		return false;
	request->state = state;
	request->start = cursor__u64(&contents);
	request->end = cursor__u64(&contents);
	request->nr_samples = cursor__u64(&contents);
	request->plain_size = cursor__u64(&contents);
	request->is_gzipped = cursor__u8(&contents);
	request->name = cursor__str(&contents);
	request->body = (struct span){ contents.pos, cursor__left(&contents) };
	return !contents.overrun;
}

int parcel__decode(struct span parcel, request_vec *requests)
{
	struct cursor cursor = cursor__make(parcel.data, parcel.size, false);
	const u8 *magic = cursor__take(&cursor, MAGIC_SIZE);

	if (!magic || memcmp(magic, MAGIC, MAGIC_SIZE) != 0)
		return -ENOEXEC;
	do {
		struct request request = { .state_offset = cursor.pos - parcel.data };

		if (!request__decode(&request, &cursor))
			return -EINVAL;
		vec__push(requests, request);
	} while (cursor__left(&cursor));
	return 0;
}
