/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Appends to a file in whole huge pages. The kernel caches a file in pieces no larger than the
 * writes that made it, and mapping small pieces takes a reader longer than unwinding the stack
 * dumps in them does.
 *
 * Functions return 0 or a negative errno; after a failure nothing is held, and the descriptor's
 * position says how much was written. One thread at a time may use it.
 */
#ifndef LIVEPERF_BASE_PAGED_FILE_H
#define LIVEPERF_BASE_PAGED_FILE_H

#include "base/buf.h"
#include "base/file.h"

/* A file that takes longer than this to fill a page is not worth keeping back. */
#define MAX_PAGE_WAIT_NS NSEC_PER_SEC

struct paged_file {
	int fd;
	u64 size; /* with what is held */
	struct buf held;
	u64 began_ns[2]; /* when the last page and this one were begun */
};

/* @fd, which the caller owns, is at the end of a file of @size. */
void paged_file__init(struct paged_file *file, int fd, u64 size);
void paged_file__exit(struct paged_file *file);

int paged_file__append(struct paged_file *file, struct span bytes, u64 now_ns);
int paged_file__flush(struct paged_file *file);
/* Whether what is held may wait for the rest of its page. */
bool paged_file__fills_soon(const struct paged_file *file, u64 now_ns);

#endif
