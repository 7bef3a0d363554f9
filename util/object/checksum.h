/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording keeps of a program with no build-id, to tell a touch from a change. */
#ifndef LIVEPERF_OBJECT_CHECKSUM_H
#define LIVEPERF_OBJECT_CHECKSUM_H

#include <sys/stat.h>

#include "base/buf.h"

/* Its name in the bundle, by the program's path. */
#define CHECKSUM_MEMBER_FORMAT "checksum/%s"

void checksum__encode(struct span file, const struct stat *st, struct buf *out);
/* Returns whether @file matches @checksum, and the summed file existed by the wall-clock @time. */
bool checksum__vouches(struct span checksum, struct span file, u64 time);

#endif
