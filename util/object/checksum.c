// SPDX-License-Identifier: GPL-2.0-only
#include "object/checksum.h"

#include <endian.h>
#include <libdeflate.h>

#include "base/cursor.h"
#include "base/file-copy.h"

static int checksum__add(void *ctx, struct span piece)
{
	struct checksum *checksum = ctx;

	checksum->crc = libdeflate_crc32(checksum->crc, piece.data, piece.size);
	return 0;
}

int checksum__compute(int fd, const struct file_stamp *stamp, struct checksum *checksum)
{
	*checksum = (struct checksum){ .written = stamp->written, .size = stamp->size };
	return file__stream(fd, stamp, checksum__add, checksum);
}

void checksum__encode(const struct checksum *checksum, struct buf *out)
{
	buf__u64(out, htole64(checksum->written));
	buf__u64(out, htole64(checksum->size));
	buf__u32(out, htole32(checksum->crc));
}

bool checksum__decode(struct span bytes, struct checksum *checksum)
{
	struct cursor cur = cursor__make(bytes.data, bytes.size, HOST_BIG_ENDIAN);

	checksum->written = cursor__u64(&cur);
	checksum->size = cursor__u64(&cur);
	checksum->crc = cursor__u32(&cur);
	return !cur.overrun;
}
