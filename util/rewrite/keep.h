/* SPDX-License-Identifier: GPL-2.0-only */
/* Making a recording's symbols outlive its machine: by build-id, or by carrying the files. */
#ifndef LIVEPERF_REWRITE_KEEP_H
#define LIVEPERF_REWRITE_KEEP_H

#include "rewrite/rewriter.h"

/*
 * Returns a flag for each of the machine's dsos, which says whether a sample, call chain or branch
 * is in it. The caller frees the array.
 */
bool *session__find_hits(const struct session *session);

/* Gives the files that were hit, or with @all every one, a build-id and a place in the cache. */
void rewriter__add_build_ids(struct rewriter *rewriter, bool all);

struct archive_totals {
	size_t files;
};

/* Puts all that is needed to name the samples in the rewriter's bundle. */
void rewriter__add_files(struct rewriter *rewriter, struct archive_totals *totals);

#endif
