/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The pages of a dso's bytes that have been read or written. Bytes come from the backend when
 * first needed, and may have holes. Pages that were only read are dropped when there are many;
 * written ones stay. A zeroed cache is empty. The dso's lock guards it.
 */
#ifndef LIVEPERF_OBJECT_DSO_DSO_CACHE_H
#define LIVEPERF_OBJECT_DSO_DSO_CACHE_H

#include "base/hash.h"
#include "base/vec.h"

#define DSO_PAGE_SIZE	    4096
#define DSO_MAX_CLEAN_PAGES 256

struct dso;

struct dso_cache {
	struct u64map by_number;
	VEC(struct dso_page *) pages;
	size_t nr_clean;
};

void dso_cache__exit(struct dso_cache *cache);

/* Copies bytes to @out, or if that is NULL from @in. The result is as dso__read()'s. */
ssize_t dso_cache__transfer(struct dso *dso, u64 offset, u8 *out, const u8 *in, size_t size);

#endif
