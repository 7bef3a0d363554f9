/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Records that the kernel would have written, had it been asked in time, and perf's own. Each
 * function appends to @out.
 */
#ifndef LIVEPERF_RECORD_SYNTHESIZE_H
#define LIVEPERF_RECORD_SYNTHESIZE_H

#include "format/build-id.h"
#include "format/sample.h"
#include "record/ring.h"

struct synthetic_mmap {
	u16 cpumode;
	s32 pid;
	u64 start, size, pgoff;
	u32 major, minor, prot, flags;
	u64 inode;
	struct build_id id; /* if it has a size, it stands in for the device and inode */
	const char *path;
	u64 time; /* 0 for what was there from the start */
};

/* An MMAP for the kernel's own mappings without a build-id, as perf writes them; else an MMAP2. */
void synthesize__mmap(struct buf *out, const struct evlist *list, const struct synthetic_mmap *map);
void synthesize__comm(struct buf *out, const struct evlist *list, pid_t pid, pid_t tid,
		      const char *name);
void synthesize__exit(struct buf *out, const struct evlist *list, pid_t pid, pid_t tid, u64 time);
/* The threads of a running process, and its mappings if wanted; false if it is gone. */
bool synthesize__process(struct buf *out, const struct evlist *list, pid_t pid, bool mappings,
			 struct diag *diag);

void synthesize__id_index(struct buf *out, const struct evlist *list, const struct rings *rings);
/* How the CPU's time-stamp counter relates to the clock of @attr, if that is known. */
void synthesize__time_conv(struct buf *out, const struct perf_event_mmap_page *page,
			   const struct perf_event_attr *attr);

#endif
