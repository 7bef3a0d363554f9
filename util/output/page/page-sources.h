/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The lines of source that the page carries. Each is there once, whichever listings show it, and
 * their size in all is limited. A zeroed one is empty; one thread may use it.
 */
#ifndef LIVEPERF_OUTPUT_PAGE_PAGE_SOURCES_H
#define LIVEPERF_OUTPUT_PAGE_PAGE_SOURCES_H

#include "base/buf.h"
#include "base/strpool.h"

struct page_sources {
	struct strpool paths;
	struct u64map index;	 /* in ->texts, by file and line */
	VEC(struct keyed) lines; /* the same, as a list */
	str_vec texts;
	struct arena arena;
	size_t size;
};

void page_sources__exit(struct page_sources *sources);

/* Returns the number by which listings refer to the file at @path, which is printable. */
u32 page_sources__file(struct page_sources *sources, const char *path);
/* Keeps @text as a line of @file. Returns false if there is no more room. */
bool page_sources__keep(struct page_sources *sources, u32 file, u32 line, struct span text);

/* Appends them as a JSON array with {path, lines} for each file. Nothing may be kept afterwards. */
void page_sources__add_json(struct page_sources *sources, struct buf *out);

#endif
