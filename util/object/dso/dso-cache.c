// SPDX-License-Identifier: GPL-2.0-only
#include "object/dso/dso-cache.h"

#include <limits.h>

#include "object/dso/dso.h"

struct dso_page {
	u64 number;
	bool written;
	u64 present[DSO_PAGE_SIZE / 64]; /* a bit for each byte */
	u8 data[DSO_PAGE_SIZE];
};

void dso_cache__exit(struct dso_cache *cache)
{
	vec__for_each(page, &cache->pages)
		free(*page);
	vec__exit(&cache->pages);
	u64map__exit(&cache->by_number);
	*cache = (struct dso_cache){ 0 };
}

static void dso_cache__insert(struct dso_cache *cache, struct dso_page *page)
{
	*u64map__slot(&cache->by_number, page->number) = cache->pages.nr;
	vec__push(&cache->pages, page);
	cache->nr_clean += !page->written;
}

static void dso_cache__drop_clean(struct dso_cache *cache)
{
	struct dso_cache kept = { 0 };

	vec__for_each(page, &cache->pages) {
		if ((*page)->written) {
			dso_cache__insert(&kept, *page);
			*page = NULL;
		}
	}
	dso_cache__exit(cache);
	*cache = kept;
}

static struct dso_page *dso_cache__page(struct dso_cache *cache, u64 number)
{
	u32 index = u64map__get(&cache->by_number, number);
	struct dso_page *page;

	if (index != NO_ID)
		return cache->pages.items[index];
	if (cache->nr_clean >= DSO_MAX_CLEAN_PAGES)
		dso_cache__drop_clean(cache);
	page = xcalloc(1, sizeof(*page));
	page->number = number;
	dso_cache__insert(cache, page);
	return page;
}

/* Where the run of bytes from @start that are all @present, or all not, ends; at most @limit. */
static size_t dso_page__run(const struct dso_page *page, size_t start, size_t limit, bool present)
{
	while (start < limit) {
		u64 others = (present ? ~page->present[start / 64] : page->present[start / 64]) >>
			     start % 64;

		if (others)
			return min(start + __builtin_ctzll(others), limit);
		start += 64 - start % 64;
	}
	return limit;
}

/* How many of the @size bytes from @start the page has or can get, or a negative errno. */
static ssize_t dso_page__fill(struct dso_page *page, struct dso *dso, size_t start, size_t size)
{
	size_t end = dso_page__run(page, start, start + size, true), gap;
	ssize_t got;

	if (end > start)
		return end - start;
	gap = dso_page__run(page, start, DSO_PAGE_SIZE, false) - start;
	got = dso->ops->read(dso, page->number * DSO_PAGE_SIZE + start, page->data + start, gap);
	for (ssize_t i = start; i < (ssize_t)start + got; i++)
		page->present[i / 64] |= BIT(i % 64);
	return min(got, (ssize_t)size);
}

ssize_t dso_cache__transfer(struct dso *dso, u64 offset, u8 *out, const u8 *in, size_t size)
{
	size_t done = 0;

	if (size > SSIZE_MAX || offset + size < offset)
		return -EOVERFLOW;
	if (!dso->ops->read)
		return -ENODATA;
	while (done < size) {
		struct dso_page *page =
			dso_cache__page(&dso->cache, (offset + done) / DSO_PAGE_SIZE);
		size_t start = (offset + done) % DSO_PAGE_SIZE;
		ssize_t nr =
			dso_page__fill(page, dso, start, min(size - done, DSO_PAGE_SIZE - start));

		if (nr <= 0)
			return done ? (ssize_t)done : nr;
		if (out) {
			memcpy(out + done, page->data + start, nr);
		} else {
			memcpy(page->data + start, in + done, nr);
			dso->cache.nr_clean -= !page->written;
			page->written = true;
		}
		done += nr;
	}
	return done;
}
