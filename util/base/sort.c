// SPDX-License-Identifier: GPL-2.0-only
#include "base/sort.h"

#include "base/vec.h"

#define DIGIT_BITS	   11
#define NR_BUCKETS	   (1 << DIGIT_BITS)
#define MIN_RUN		   8
#define MAX_INSERTION_SORT 24

/* Merges the ascending runs [0, middle) and [middle, nr), moving only the part that overlaps. */
static void merge(struct keyed *items, size_t middle, size_t nr, struct keyed *spare)
{
	size_t to = count_at_most(&items->key, middle, sizeof(*items), items[middle].key);
	size_t nr_left = middle - to, left = 0, right = middle;

	memcpy(spare, items + to, nr_left * sizeof(*items));
	while (left < nr_left && right < nr) {
		bool take_right = items[right].key < spare[left].key;

		items[to++] = *(take_right ? &items[right] : &spare[left]);
		right += take_right;
		left += !take_right;
	}
	memcpy(items + to, spare + left, (nr_left - left) * sizeof(*items));
}

static void merge_runs(struct keyed *items, const u64_vec *starts, struct keyed *spare)
{
	size_t nr_runs = starts->nr - 1;

	for (size_t width = 1; width < nr_runs; width *= 2) {
		for (size_t i = 0; i + width < nr_runs; i += 2 * width) {
			size_t first = starts->items[i];

			merge(items + first, starts->items[i + width] - first,
			      starts->items[min(i + 2 * width, nr_runs)] - first, spare);
		}
	}
}

static void radix_sort(struct keyed *items, size_t nr, struct keyed *spare)
{
	struct keyed *from = items, *to = spare, *swap;
	u64 varying = 0;

	for (size_t i = 1; i < nr; i++)
		varying |= items[i].key ^ items[0].key;
	while (varying) {
		int shift = __builtin_ctzll(varying);
		size_t next[NR_BUCKETS] = { 0 }, total = 0;

		for (size_t i = 0; i < nr; i++)
			next[(from[i].key >> shift) % NR_BUCKETS]++;
		for (size_t i = 0; i < NR_BUCKETS; i++) {
			total += next[i];
			next[i] = total - next[i];
		}
		for (size_t i = 0; i < nr; i++)
			to[next[(from[i].key >> shift) % NR_BUCKETS]++] = from[i];
		swap = from;
		from = to;
		to = swap;
		varying &= ~((u64)(NR_BUCKETS - 1) << shift);
	}
	if (from != items)
		memcpy(items, from, nr * sizeof(*items));
}

static void insertion_sort(struct keyed *items, size_t nr)
{
	for (size_t i = 1; i < nr; i++) {
		struct keyed item = items[i];
		size_t to = i;

		for (; to && items[to - 1].key > item.key; to--)
			items[to] = items[to - 1];
		items[to] = item;
	}
}

void keyed__sort(struct keyed *items, size_t nr)
{
	size_t most_runs = nr / MIN_RUN / MIN_RUN + 64;
	u64_vec starts = { 0 };
	struct keyed *spare;

	if (nr <= MAX_INSERTION_SORT) {
		insertion_sort(items, nr);
		return;
	}
	vec__push(&starts, 0);
	for (size_t i = 1; i < nr && starts.nr <= most_runs; i++) {
		if (items[i].key < items[i - 1].key)
			vec__push(&starts, i);
	}
	if (starts.nr > 1) {
		spare = xmalloc_large(nr, sizeof(*spare));
		if (starts.nr > most_runs) {
			radix_sort(items, nr, spare);
		} else {
			vec__push(&starts, nr);
			merge_runs(items, &starts, spare);
		}
		free(spare);
	}
	vec__exit(&starts);
}

int keyed__compare(const void *left, const void *right)
{
	const struct keyed *a = left, *b = right;

	return compare(a->key, b->key) ?: compare(a->value, b->value);
}
