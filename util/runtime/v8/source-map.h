/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Source maps (version 3, ECMA-426), which lead from a place in a generated script back to the
 * source that it was made from. source-map.c parses one, and source-map-find.c finds a script's.
 *
 * The caller owns a map, which keeps nothing of its input. It never changes, so it is safe across
 * threads. Input is untrusted: no error quotes it, except for the path of a map.
 */
#ifndef LIVEPERF_RUNTIME_V8_SOURCE_MAP_H
#define LIVEPERF_RUNTIME_V8_SOURCE_MAP_H

#include "base/error.h"

/* More JSON than this is refused with -EFBIG, as is a map that would swell in memory. */
#define SOURCE_MAP_MAX_MIB  64
#define SOURCE_MAP_MAX_SIZE ((size_t)SOURCE_MAP_MAX_MIB << 20)

struct source_map;

struct source_position {
	const char *file; /* an absolute path without "." or "..", or a URL such as webpack://a */
	u32 line, column; /* from 0 */
	const char *name; /* NULL unless a segment with a name starts exactly there */
};

/*
 * @directory is that of the map, and is absolute. If it is NULL, relative sources stay as they are.
 * Returns 0, or a negative errno with a clause in @err.
 */
int source_map__parse(struct span json, const char *directory, struct source_map **map,
		      struct error *err);

/*
 * Finds the map of a script of process @pid. @script is V8's name for it: an absolute path, a
 * file:// URL, or something else such as node:fs. @tail is the end of its text, from the last
 * "//# sourceMappingURL=" or "//@ sourceMappingURL=" on, or is empty.
 *
 * The comment may hold the map as a data: URL, or name a .map or .json file under the process's
 * root directory. Nothing else is fetched. Without a comment, the map is SCRIPT.map. Returns
 * -ENOENT if there is no map. Any error comes with a clause that names the file and the cause.
 */
int source_map__find(pid_t pid, const char *script, struct span tail, struct source_map **map,
		     struct error *err);

/* Adds a character of a script to a @sum. Only those of ASCII count, so its encoding does not. */
static inline u64 script_sum__add(u64 sum, u32 character)
{
	return character < 128 ? (sum ^ character) * 0x100000001b3 : sum;
}

/*
 * Returns whether the file of @script has another text than the one of @length characters with this
 * @sum. A map beside it is then of that other text. A file that cannot be read has not changed.
 */
bool script_file__has_changed(pid_t pid, const char *script, u64 length, u64 sum);

/* Takes NULL. */
void source_map__delete(struct source_map *map);
/* Returns the bytes that it holds. */
size_t source_map__weight(const struct source_map *map);

/*
 * @line and @column are of the generated script, from 0, in UTF-16 units. Takes the last segment on
 * that line at or before the column, or else the line's first. Returns false if the line has none,
 * or if that segment has no source. The strings live as long as the map.
 */
bool source_map__lookup(const struct source_map *map, u32 line, u32 column,
			struct source_position *position);

#endif
