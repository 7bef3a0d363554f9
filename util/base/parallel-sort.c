// SPDX-License-Identifier: GPL-2.0-only
#include "base/parallel-sort.h"

#include "base/alloc.h"
#include "base/parallel.h"

/* Fewer items than this are not worth a thread. */
#define MIN_RUN 256

struct sorting {
	void **from, **to;
	size_t nr, run; /* each ->run items are in order, or are about to be */
	int (*order)(const void *, const void *, void *);
	void *ctx;
};

static void sorting__sort_run(void *ctx, unsigned int worker __maybe_unused, size_t index)
{
	const struct sorting *sorting = ctx;
	size_t first = index * sorting->run;

	qsort_r(sorting->from + first, min(sorting->run, sorting->nr - first), sizeof(void *),
		sorting->order, sorting->ctx);
}

static void sorting__merge_runs(void *ctx, unsigned int worker __maybe_unused, size_t pair)
{
	const struct sorting *sorting = ctx;
	size_t left = 2 * pair * sorting->run, middle = min(left + sorting->run, sorting->nr);
	size_t right = middle, end = min(middle + sorting->run, sorting->nr);
	void **from = sorting->from;

	for (size_t to = left; to < end; to++) {
		bool takes_right = left == middle ||
				   (right < end &&
				    sorting->order(&from[right], &from[left], sorting->ctx) < 0);

		sorting->to[to] = from[takes_right ? right++ : left++];
	}
}

static size_t count_runs(size_t nr, size_t run)
{
	return (nr + run - 1) / run;
}

void parallel__sort(void **items, size_t nr, int (*order)(const void *, const void *, void *),
		    void *ctx)
{
	unsigned int workers = nr < 2 * MIN_RUN ? 1 : min(parallel__workers(), nr / MIN_RUN);
	struct sorting sorting = { items, NULL, nr, count_runs(nr, workers), order, ctx };
	void **spare;

	if (workers == 1) {
		qsort_r(items, nr, sizeof(*items), order, ctx);
		return;
	}
	spare = sorting.to = xreallocarray(NULL, nr, sizeof(*items));
	parallel__for(workers, count_runs(nr, sorting.run), sorting__sort_run, &sorting);
	for (; sorting.run < nr; sorting.run *= 2) {
		parallel__for(workers, count_runs(nr, 2 * sorting.run), sorting__merge_runs,
			      &sorting);
		SWAP(sorting.from, sorting.to);
	}
	if (sorting.from != items)
		memcpy(items, sorting.from, nr * sizeof(*items));
	free(spare);
}
