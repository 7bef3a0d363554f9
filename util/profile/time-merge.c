// SPDX-License-Identifier: GPL-2.0-only
#include "profile/time-merge.h"

/*
 * One late record makes its chunk due long before the rest of that chunk is. So while the sources
 * hold more positions than MAX_HELD, a chunk keeps only its quota of them, and is read again for
 * the next. The quota grows each time, so that no chunk is read more than a few times.
 */
#define MAX_HELD     (1 << 19)
#define FIRST_QUOTA  64
#define QUOTA_GROWTH 8

/* If a window has more chunks than this, the others do not stay resident once they are sorted. */
#define MAX_RESIDENT_CHUNKS 8

/* What is left of one chunk. */
struct merge_source {
	struct keyed *held; /* positions by their keys, ascending; NULL if it must be read */
	u32 next, nr;
	u32 quota;
	bool scattered;	   /* its samples are in no order, so each window may need all its pages */
	u32 last_window;   /* the last that has it among its chunks */
	struct keyed rest; /* the first sample after those that are held */
};

static inline bool keyed__precedes(struct keyed a, struct keyed b)
{
	return a.key < b.key || (a.key == b.key && a.value < b.value);
}

static void time_merge__sift_down(struct time_merge *merge, size_t parent)
{
	struct keyed *heap = merge->heap.items, moved = heap[parent];

	for (size_t child; (child = 2 * parent + 1) < merge->heap.nr; parent = child) {
		if (child + 1 < merge->heap.nr && keyed__precedes(heap[child + 1], heap[child]))
			child++;
		if (keyed__precedes(moved, heap[child]))
			break;
		heap[parent] = heap[child];
	}
	heap[parent] = moved;
}

void time_merge__init(struct time_merge *merge, const struct recording *recording,
		      const u64 *first_keys)
{
	*merge = (struct time_merge){
		.recording = recording,
		.sources = xcalloc(recording->chunks.nr, sizeof(*merge->sources)),
	};
	for (size_t i = 0; i < recording->chunks.nr; i++) {
		merge->sources[i].quota = FIRST_QUOTA;
		merge->sources[i].rest.key = first_keys[i];
		if (first_keys[i] != NO_ORDER_KEY)
			vec__push(&merge->heap, (struct keyed){ first_keys[i], i });
	}
	for (size_t i = merge->heap.nr / 2; i--;)
		time_merge__sift_down(merge, i);
}

void time_merge__exit(struct time_merge *merge)
{
	vec__for_each(entry, &merge->heap)
		free(merge->sources[entry->value].held);
	free(merge->sources);
	vec__exit(&merge->heap);
	vec__exit(&merge->scratch);
}

/* Fills ->scratch with the samples of @chunk from @first on. Returns how often time goes back. */
static size_t time_merge__list_chunk(struct time_merge *merge, const struct chunk *chunk,
				     struct keyed first)
{
	const struct recording *recording = merge->recording;
	size_t nr_descents = 0;
	struct record record;
	u64 last = 0;

	merge->scratch.nr = 0;
	for (u64 position = chunk->start; position < chunk->end;
	     position += record__extent(&record)) {
		const struct evsel *evsel;
		struct keyed sample;

		record = recording__record(recording, position);
		evsel = record.type == PERF_RECORD_SAMPLE ? recording__evsel(recording, &record) :
							    NULL;
		if (!evsel)
			continue;
		record__prefetch_following(&record);
		sample.key = recording__order_key(recording, sample__peek_time(evsel, &record));
		sample.value = position;
		nr_descents += sample.key < last;
		last = sample.key;
		if (!keyed__precedes(sample, first))
			vec__push(&merge->scratch, sample);
	}
	return nr_descents;
}

static void time_merge__read(struct time_merge *merge, struct merge_source *source,
			     const struct chunk *chunk)
{
	size_t nr, nr_untimed;

	source->scattered =
		time_merge__list_chunk(merge, chunk, source->rest) > chunk->nr_samples / 8;
	keyed__sort(merge->scratch.items, merge->scratch.nr);
	/* Samples without a time are all due at the start, and the others are not. */
	nr_untimed = vec__count_at_most(&merge->scratch, key, 0);
	nr = nr_untimed ?: merge->scratch.nr;
	if (!nr_untimed && merge->nr_held + nr > MAX_HELD && nr > source->quota) {
		nr = source->quota;
		source->quota *= QUOTA_GROWTH;
	}
	source->held = xmemdup(merge->scratch.items, nr * sizeof(*source->held));
	source->next = 0;
	source->nr = nr;
	source->rest = nr < merge->scratch.nr ? merge->scratch.items[nr] :
						(struct keyed){ NO_ORDER_KEY, 0 };
	merge->nr_held += nr;
}

/* The heap's second entry, or one that comes after all samples. */
static struct keyed time_merge__runner_up(const struct time_merge *merge)
{
	struct keyed least = { NO_ORDER_KEY, 0 };

	for (size_t i = 1; i < min(merge->heap.nr, 3); i++) {
		if (keyed__precedes(merge->heap.items[i], least))
			least = merge->heap.items[i];
	}
	return least;
}

/* Takes the first chunk's samples, until another chunk's turn comes or @window has @nr. */
static void time_merge__take(struct time_merge *merge, size_t nr, struct merge_window *window)
{
	struct keyed *first = merge->heap.items, rival = time_merge__runner_up(merge);
	const struct chunk *chunk = &merge->recording->chunks.items[first->value];
	struct merge_source *source = &merge->sources[first->value];
	u64 *positions = window->positions.items;
	size_t taken = window->positions.nr, next;

	if (source->last_window != merge->nr_windows && !source->scattered)
		vec__push(&window->chunks, first->value);
	source->last_window = merge->nr_windows;
	if (!source->held) {
		time_merge__read(merge, source, chunk);
		if (window->chunks.nr > MAX_RESIDENT_CHUNKS)
			recording__release(merge->recording, chunk);
	}
	for (next = source->next;
	     next < source->nr && taken < nr &&
	     keyed__precedes((struct keyed){ source->held[next].key, first->value }, rival);
	     next++)
		positions[taken++] = source->held[next].value;
	window->positions.nr = taken;
	source->next = next;

	if (next < source->nr) {
		first->key = source->held[next].key;
	} else {
		first->key = source->rest.key;
		merge->nr_held -= source->nr;
		free(source->held);
		source->held = NULL;
	}
	if (first->key == NO_ORDER_KEY) {
		if (source->scattered)
			vec__push(&window->chunks, first->value);
		*first = merge->heap.items[--merge->heap.nr];
	}
	time_merge__sift_down(merge, 0);
}

void time_merge__next(struct time_merge *merge, size_t nr, struct merge_window *window)
{
	merge->nr_windows++;
	window->positions.nr = window->chunks.nr = 0;
	vec__reserve(&window->positions, nr);
	while (merge->heap.nr && window->positions.nr < nr)
		time_merge__take(merge, nr, window);
}

void merge_window__exit(struct merge_window *window)
{
	vec__exit(&window->positions);
	vec__exit(&window->chunks);
}
