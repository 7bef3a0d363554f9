/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Kernel memory by address, from a copy of /proc/kcore or from the file itself. Once it is open
 * it is safe across threads.
 */
#ifndef LIVEPERF_OBJECT_ELF_KCORE_H
#define LIVEPERF_OBJECT_ELF_KCORE_H

#include "base/vec.h"

struct kcore_segment {
	u64 addr, size, offset;
};

struct kcore {
	struct span copy;
	int fd; /* -1 for a copy */
	VEC(struct kcore_segment) segments;
};

/* Reads @copy, or if that is empty the running kernel. One that fails to open holds nothing. */
void kcore__open(struct kcore *kcore, struct span copy);
void kcore__close(struct kcore *kcore);

/* Bytes that it does not hold read as zeros; returns whether it held any. */
bool kcore__read(const struct kcore *kcore, u64 addr, void *data, size_t size);

#endif
