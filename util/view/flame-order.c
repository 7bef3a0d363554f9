// SPDX-License-Identifier: GPL-2.0-only
#include "view/flame-order.h"

#include "base/sort.h"

/* How much later than it was due a sample may come. */
#define MOST_JITTER_NS NSEC_PER_MSEC

/* Lays one track's spans end to end. */
struct layout {
	const struct flame *flame;
	void (*fn)(void *ctx, u32 track, const struct flame_run *run);
	void *ctx;
	u32 track;
	struct flame_run run; /* the last one, which may still grow */
};

/* By series: the first that has the same thread and event. */
static u32 *flame__find_tracks(const struct flame *flame)
{
	u32 *tracks = xcalloc(flame->series.nr, sizeof(*tracks));
	struct u64map firsts = { 0 };

	for (u32 i = 0; i < flame->series.nr; i++) {
		const struct flame_series *series = &flame->series.items[i];
		u32 *first = u64map__slot(&firsts, id_pair(series->event, series->tid));

		if (*first == NO_ID)
			*first = i;
		tracks[i] = *first;
	}
	u64map__exit(&firsts);
	return tracks;
}

static void layout__flush(struct layout *layout)
{
	if (layout->run.count)
		layout->fn(layout->ctx, layout->track, &layout->run);
}

static void layout__place(struct layout *layout, const struct flame_span *span, u64 start, u64 end)
{
	struct flame_run *run = &layout->run;

	if (!run->count || run->end != start || run->node != span->node ||
	    run->series != span->series) {
		layout__flush(layout);
		*run = (struct flame_run){ start, end, span->node, span->series, 0 };
	}
	run->end = end;
	run->count++;
}

static const struct flame_span *layout__span(const struct layout *layout, const struct keyed *item)
{
	return &layout->flame->spans.items[item->value];
}

/* A sleep comes before the wait for a CPU that follows it, and has the higher series. */
static int compare_simultaneous(const void *left, const void *right, void *layout)
{
	const struct flame_span *a = layout__span(layout, left), *b = layout__span(layout, right);

	return compare(b->series, a->series)	 ?:
		       compare(a->node, b->node) ?:
						   compare(a->start, b->start);
}

/* Whether no sample is missing between the last run and a span. Thinned ones are never late. */
static bool layout__is_followed(const struct layout *layout, u64 start, u64 end)
{
	u64 slack = layout->flame->span_stride > 1 ? 0 : min((end - start) / 2, MOST_JITTER_NS);

	return start <= layout->run.end || start - layout->run.end <= slack;
}

/* Places spans that end together. They share the room that the one before has left them. */
static void layout__add(struct layout *layout, struct keyed *items, size_t nr)
{
	u64 end = items->key, length = 0, done = 0, start, at;

	if (nr > 1)
		qsort_r(items, nr, sizeof(*items), compare_simultaneous, layout);
	for (size_t i = 0; i < nr; i++)
		length += min(end - layout__span(layout, &items[i])->start, UINT64_MAX - length);
	start = end - min(length, end);
	if (layout->run.count && layout__is_followed(layout, start, end))
		start = layout->run.end;
	at = start;
	for (size_t i = 0; i < nr; i++) {
		const struct flame_span *span = layout__span(layout, &items[i]);
		u64 until = end;

		done += min(end - span->start, length - done);
		if (done < length)
			until = start + min(saturate_u64((double)(end - start) * done / length),
					    end - start);
		layout__place(layout, span, at, until);
		at = until;
	}
}

static void layout__add_track(struct layout *layout, struct keyed *items, size_t nr)
{
	keyed__sort(items, nr);
	layout->run = (struct flame_run){ 0 };
	for (size_t first = 0, next; first < nr; first = next) {
		for (next = first + 1; next < nr && items[next].key == items[first].key;)
			next++;
		layout__add(layout, items + first, next - first);
	}
	layout__flush(layout);
}

void flame__for_each_run(const struct flame *flame,
			 void (*fn)(void *ctx, u32 track, const struct flame_run *run), void *ctx)
{
	struct layout layout = { .flame = flame, .fn = fn, .ctx = ctx };
	__autofree u32 *tracks = flame__find_tracks(flame);
	__autofree size_t *next = xcalloc(flame->series.nr + 1, sizeof(*next));
	__autofree struct keyed *items = xmalloc_large(flame->spans.nr, sizeof(*items));
	size_t first = 0;

	vec__for_each(span, &flame->spans)
		next[tracks[span->series] + 1]++;
	for (size_t i = 0; i < flame->series.nr; i++)
		next[i + 1] += next[i];
	vec__for_each(span, &flame->spans)
		items[next[tracks[span->series]]++] =
			(struct keyed){ span->end, span - flame->spans.items };
	for (; layout.track < flame->series.nr; first = next[layout.track++])
		layout__add_track(&layout, items + first, next[layout.track] - first);
}
