/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines of source files, each file read once. A zeroed cache is empty; one thread may use it.
 */
#ifndef LIVEPERF_PROFILE_SOURCE_TEXT_H
#define LIVEPERF_PROFILE_SOURCE_TEXT_H

#include "base/strpool.h"
#include "object/locator.h"

struct source_file {
	struct located file;
	u32_vec starts; /* of each line, and the end; empty if the file was not found */
};

struct source_cache {
	struct strpool paths;
	VEC(struct source_file) files;
};

void source_cache__exit(struct source_cache *cache);

/* Line @number of a file that @dso names, without its end. It lives as long as the cache. */
bool source_cache__line(struct source_cache *cache, const struct dso *dso, const char *path,
			u32 number, struct span *text);

#endif
