/* SPDX-License-Identifier: GPL-2.0-only */
/* A line of /proc/PID/maps: "start-end perms offset major:minor inode path". */
#ifndef LIVEPERF_HOST_MAPS_LINE_H
#define LIVEPERF_HOST_MAPS_LINE_H

#include "format/sideband.h"

#define MAX_MAPS_SIZE ((size_t)1 << 30)

struct maps_line {
	u64 start, size, pgoff;
	u32 major, minor, prot, flags;
	u64 inode;
	const char *path; /* points into the line, or is "//anon" as in the kernel's records */
};

bool maps_line__parse(char *line, struct maps_line *map);
/* Appends each line of @text, which is changed, as the kernel would record it for @pid. */
void maps_text__parse(char *text, pid_t pid, mmap_records *mappings);

#endif
