/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Downloads by build-id, through libdebuginfod and into its cache. All requests of one client
 * share one allowance of time. Safe across threads; requests take turns.
 */
#ifndef LIVEPERF_OBJECT_DEBUGINFOD_H
#define LIVEPERF_OBJECT_DEBUGINFOD_H

#include "base/error.h"
#include "base/progress.h"
#include "format/build-id.h"

/* The allowance in seconds, unless $LIVEPERF_DEBUGINFOD_DEADLINE gives another. */
#define DEBUGINFOD_DEADLINE 60

enum debuginfod_item {
	DEBUGINFOD_EXECUTABLE,
	DEBUGINFOD_DEBUGINFO,
};

struct debuginfod {
	pthread_mutex_t lock;
	u64 spent_ns;
};

void debuginfod__init(struct debuginfod *client);
void debuginfod__exit(struct debuginfod *client);

/*
 * Downloads a file and returns its path, for the caller to free. Returns NULL if none of the
 * servers at @urls gave it in time.
 */
char *debuginfod__fetch(struct debuginfod *client, const char *urls, enum debuginfod_item item,
			const struct build_id *id, struct diag *diag, struct progress *progress);

#endif
