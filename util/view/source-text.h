/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The lines of source files, each file read once. A zeroed cache is empty; one thread may use it.
 */
#ifndef LIVEPERF_VIEW_SOURCE_TEXT_H
#define LIVEPERF_VIEW_SOURCE_TEXT_H

#include "base/strpool.h"
#include "object/locator.h"

/* A line is shown up to this many bytes. */
#define MAX_SOURCE_WIDTH 400

struct source_file {
	struct located file;
	u32_vec starts; /* of each line, and the end; empty if the file was not found */
};

/*
 * Where sources are that were built elsewhere: under ->dir, less their first ->strip directories.
 */
struct source_prefix {
	const char *dir; /* or NULL */
	int strip;
};

struct source_cache {
	struct source_prefix prefix;
	struct strpool paths;
	VEC(struct source_file) files;
};

void source_cache__exit(struct source_cache *cache);

/* Returns a note which says where the file that a dso names as @path was looked for in vain. */
const char *source_prefix__say_missing(const struct source_prefix *prefix, const char *path,
				       struct arena *arena);
/* Returns a line as a listing shows it: printable, without tabs, and not too long. */
const char *source_text__printable(struct span text, struct arena *arena);

/* Line @number of a file that @dso names, without its end. It lives as long as the cache. */
bool source_cache__line(struct source_cache *cache, const struct dso *dso, const char *path,
			u32 number, struct span *text);
/* Whether a file that has been read was written after @time. Those under a prefix are copies, so
 * never. */
bool source_cache__is_newer(const struct source_cache *cache, const char *path, s64 time);

#endif
