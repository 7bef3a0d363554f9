/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one place that turns a name from a recording into bytes: from the files kept in the
 * recording, the path itself (under symfs or a container's root), the build-id cache, or
 * debuginfod. The settings are fixed before the first use; then it is safe across threads.
 */
#ifndef LIVEPERF_OBJECT_LOCATOR_H
#define LIVEPERF_OBJECT_LOCATOR_H

#include "base/file.h"
#include "base/progress.h"
#include "format/bundle.h"
#include "object/dso.h"

struct locator {
	const char *symfs;	     /* NULL for none */
	const char *buildid_dir;     /* NULL to leave the cache alone */
	const char *debuginfod;	     /* server URLs; NULL unless the user asked */
	const struct bundle *bundle; /* may be NULL */
	bool foreign; /* recorded on another machine or kernel: our own vdso is not its vdso */
	struct diag *diag;
	struct progress *progress;
};

/* A file that was found. It keeps no descriptor. */
struct located {
	struct span bytes;
	char *path; /* where it was found; NULL when it came from the recording */
	s64 mtime;  /* in seconds; 0 when unknown */
	uid_t owner;
	struct file_map map; /* what to unmap, if anything */
};

void locator__init(struct locator *locator, struct diag *diag);
void locator__exit(struct locator *locator);

/*
 * A file with no build-id to check, such as a jitdump or perf map: the bundle's @member if there
 * is one (it may be NULL), else @id's path. Returns 0 or a negative errno.
 */
int locator__open_plain(struct locator *locator, const char *member, const struct dso_id *id,
			struct located *file);

/* The ELF file that @id describes and no other; failing that, the reason. */
enum dso_status locator__open_elf(struct locator *locator, const struct dso_id *id,
				  struct located *file);

void located__close(struct located *file);

#endif
