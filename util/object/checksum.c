// SPDX-License-Identifier: GPL-2.0-only
#include "object/checksum.h"

#include <endian.h>
#include <libdeflate.h>

#include "base/clock.h"
#include "base/cursor.h"

void checksum__encode(struct span file, const struct stat *st, struct buf *out)
{
	buf__u64(out, htole64(timespec__ns(&st->st_mtim)));
	buf__u64(out, htole64(file.size));
	buf__u32(out, htole32(libdeflate_crc32(0, file.data, file.size)));
}

bool checksum__vouches(struct span checksum, struct span file, u64 time)
{
	struct cursor cur = cursor__make(checksum.data, checksum.size, HOST_BIG_ENDIAN);
	u64 written = cursor__u64(&cur), size = cursor__u64(&cur);
	u32 crc = cursor__u32(&cur);

	return !cur.overrun && written <= time && size == file.size &&
	       crc == libdeflate_crc32(0, file.data, file.size);
}
