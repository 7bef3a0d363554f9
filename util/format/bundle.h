/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Files kept inside a recording, in the private FEATURE_BUNDLE, which other readers skip.
 *
 * Always little-endian: "LPBUNDLE", u32 version (1), u32 0; then for each member u32 name size
 * with its NUL, u32 0, u64 data size, the name, and the data, each padded to 8 bytes. A later
 * member replaces an earlier one of the same name. Documentation/file-format.txt lists the names.
 */
#ifndef LIVEPERF_FORMAT_BUNDLE_H
#define LIVEPERF_FORMAT_BUNDLE_H

#include "base/buf.h"
#include "base/error.h"
#include "base/strpool.h"

#define BUNDLE_MAGIC "LPBUNDLE"

/* An empty member, which says that the processes of -p had children that were not recorded. */
#define CHILDREN_LEFT_OUT_MEMBER "children-left-out"

/* The names of a process's JIT files: by its pid and path, and of marks on such a member. */
#define JITDUMP_MEMBER_FORMAT  "jitdump/%d%s"
#define PERF_MAP_MEMBER_FORMAT "perf-map/%d"
#define GROWING_MEMBER_FORMAT  "growing/%s"
/* Any of those, with the time of the process's fork or exec, where its pid is not enough. */
#define DATED_MEMBER_FORMAT "%s@%" PRIu64

/*
 * One of several files at a path, by its device, inode and path. The times of its first and last
 * mapping follow.
 */
#define VERSION_MEMBER_PREFIX "version/"
#define VERSION_MEMBER_FORMAT VERSION_MEMBER_PREFIX "%u:%u/%" PRIu64 "%s"
#define VERSION_TIMES_FORMAT  "@%" PRIu64 "-%" PRIu64

/* A zeroed bundle is empty. It points into the bytes it was parsed from. */
struct bundle {
	struct strpool names;
	VEC(struct span) members; /* by the id of their name */
	bool is_on_heap;	  /* and not in a mapped file, whose pages could be released */
};

void bundle__exit(struct bundle *bundle);
/* Adds the members in @data, and keeps those before any damage. */
int bundle__parse(struct bundle *bundle, struct span data, struct error *err);
void bundle__set(struct bundle *bundle, const char *name, struct span data);
/* Finds the member called @name. @bundle may be NULL. */
bool bundle__find(const struct bundle *bundle, const char *name, struct span *data);

/* A writer emits the header once, then for each member its header, data and padding to 8. */
void bundle__encode_header(struct buf *out);
void bundle__encode_member_header(struct buf *out, const char *name, u64 size);

#endif
