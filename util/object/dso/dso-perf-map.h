/* SPDX-License-Identifier: GPL-2.0-only */
/* A perf-PID.map as a dso. Its offsets are addresses, and it has names only. */
#ifndef LIVEPERF_OBJECT_DSO_DSO_PERF_MAP_H
#define LIVEPERF_OBJECT_DSO_DSO_PERF_MAP_H

#include "object/dso/dso.h"

struct perf_map_source {
	s32 pid;
	const char *member; /* that the recording may hold; it is copied, and may be NULL */
	bool is_live;	    /* that member is growing, and no file is looked for */
	s64 not_before;	    /* a file last written before this second is another process's */
	bool any_owner;
};

struct dso *dso_perf_map__new(const struct perf_map_source *source, struct locator *locator);
/* Takes in what has been added to its member. It needs the dso alone, and ends its names. */
void dso_perf_map__refresh(struct dso *dso);

#endif
