/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The scripts that functions come from. V8 knows a place in one by its number of characters, so
 * each is read once for its lines, and for its source map. A zeroed table is empty.
 */
#ifndef LIVEPERF_RUNTIME_V8_SCRIPT_H
#define LIVEPERF_RUNTIME_V8_SCRIPT_H

#include "runtime/v8/heap.h"
#include "runtime/v8/source-map.h"

struct v8_script {
	char *name; /* a path or a URL; empty for code from eval() */
	char *path; /* that of a file: URL, or NULL */
	u32_vec line_starts;
	s32 first_line, first_column; /* where it starts in its file, from 0 */
	struct source_map *map;	      /* or NULL */
};

struct v8_scripts {
	struct u64map by_identity;
	VEC(struct v8_script *) all;
	size_t weight; /* in bytes */
};

void v8_scripts__exit(struct v8_scripts *scripts);
/* Returns NULL if @value is no script. The result lives as long as the table. */
const struct v8_script *v8_scripts__get(struct v8_scripts *scripts, struct v8_heap *heap,
					u64 value);

/* Both count from 0. This one says where a character is in the script that runs. */
struct source_position v8_script__generated(const struct v8_script *script, u32 offset);
/* And this one what that was made from, or else the same. */
struct source_position v8_script__original(const struct v8_script *script, u32 offset);

#endif
