/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The running kernel's types as a C header. All of them would take longer to compile than any
 * probe, so it has only those that a source names or reaches through the members that it names.
 */
#ifndef LIVEPERF_BPF_KERNEL_TYPES_H
#define LIVEPERF_BPF_KERNEL_TYPES_H

#include "base/buf.h"
#include "base/error.h"
#include "base/strpool.h"

/*
 * Reads the source at @path, and the files that it includes in quotes. The names in @yielded are
 * left to other headers.
 */
int kernel_types__write(const char *path, const struct strpool *yielded, struct buf *out,
			struct error *err);
/* Adds the names that a compiler's @messages say are defined twice; false if none is new. */
bool kernel_types__find_clashes(const char *messages, struct strpool *yielded);

#endif
