/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording keeps of a program with no build-id, to tell a touch from a change. */
#ifndef LIVEPERF_OBJECT_CHECKSUM_H
#define LIVEPERF_OBJECT_CHECKSUM_H

#include "base/file.h"

/* Its name in the bundle, by the program's path. */
#define CHECKSUM_MEMBER_FORMAT "checksum/%s"

struct checksum {
	u64 written; /* the file's time, by the wall clock in nanoseconds */
	u64 size;
	u32 crc;
};

/* Sums the file at @fd. Returns a negative errno unless it was the version @stamp throughout. */
int checksum__compute(int fd, const struct file_stamp *stamp, struct checksum *checksum);

void checksum__encode(const struct checksum *checksum, struct buf *out);
/* Returns false if @bytes are too short. */
bool checksum__decode(struct span bytes, struct checksum *checksum);

#endif
