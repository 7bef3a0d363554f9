// SPDX-License-Identifier: GPL-2.0-only
/* What the exporters share. */
#include "output/export/export.h"

#include <libdeflate.h>

#define GZIP_LEVEL 3

u64 profile__start_time(const struct profile *profile)
{
	const struct recording *recording = &profile->session->recording;
	u64 start = recording__start_time(recording), offset;

	if (env__clock_offset(&recording->env, &offset))
		return start + offset;
	return recording->mtime * NSEC_PER_SEC - (recording->last_time - start);
}

void export__gzip(struct span data, struct buf *out)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
	size_t room;

	if (!compressor)
		out_of_memory();
	room = libdeflate_gzip_compress_bound(compressor, data.size);
	out->len += libdeflate_gzip_compress(compressor, data.data, data.size,
					     buf__reserve(out, room), room);
	libdeflate_free_compressor(compressor);
}
