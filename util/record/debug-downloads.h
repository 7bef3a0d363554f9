/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * record --debuginfod: puts the debug files that this machine lacks into the build-id cache. They
 * are only listed while the recording runs, since a download would stall the draining of rings.
 * A zeroed list is empty. One thread at a time may use it.
 */
#ifndef LIVEPERF_RECORD_DEBUG_DOWNLOADS_H
#define LIVEPERF_RECORD_DEBUG_DOWNLOADS_H

#include "base/error.h"
#include "base/strpool.h"
#include "format/build-id.h"

/* Past this many, the list forgets the older ones. */
#define MAX_DEBUG_DOWNLOADS 4096

struct debug_downloads {
	const char *urls;
	struct diag *diag;
	struct strpool paths;	  /* each followed by a NUL and its build-id */
	VEC(struct build_id) ids; /* parallel to them */
};

/* @urls and @diag are borrowed. */
void debug_downloads__add(struct debug_downloads *downloads, const char *urls, struct diag *diag,
			  const char *path, const struct build_id *id);
/* Downloads what is listed, and frees the list. */
void debug_downloads__finish(struct debug_downloads *downloads);

#endif
