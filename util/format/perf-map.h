/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The perf-PID.map that a runtime writes: "START SIZE name" on each line, in hexadecimal. It has
 * no times, so where lines overlap the later one wins.
 */
#ifndef LIVEPERF_FORMAT_PERF_MAP_H
#define LIVEPERF_FORMAT_PERF_MAP_H

#include "base/vec.h"

#define PERF_MAP_PATH_FORMAT "/tmp/perf-%d.map"

struct perf_map_entry {
	u64 start, end;
	const char *line, *name; /* in the text, not terminated */
	u32 name_len;
};

/* A zeroed map is empty. It points into the text that it was parsed from. */
struct perf_map {
	VEC(struct perf_map_entry) entries; /* in the order of the file */
	size_t nr_bad_lines, first_bad_line;
};

/* Indexes @text. A last line with no newline may be unfinished, so it never counts as bad. */
void perf_map__parse(struct perf_map *map, struct span text);
void perf_map__exit(struct perf_map *map);

#endif
