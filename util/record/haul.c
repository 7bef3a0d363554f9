// SPDX-License-Identifier: GPL-2.0-only
#include "record/haul.h"

#include "format/recording.h"

/* One ring on its way into a haul. */
struct load {
	struct haul *haul;
	const struct ring *ring;
	const struct recording *layout;
	enum dump_handling handling;
};

void hauls__delete(struct haul *haul)
{
	for (struct haul *next; haul; haul = next) {
		next = haul->next;
		buf__exit(&haul->records);
		vec__exit(&haul->ends);
		vec__exit(&haul->gaps);
		free(haul);
	}
}

void haul__clear(struct haul *haul)
{
	haul->records.len = haul->ends.nr = haul->gaps.nr = 0;
	*haul = (struct haul){ .records = haul->records, .ends = haul->ends, .gaps = haul->gaps };
}

/* A record that wraps around is shown from a copy, which does not last. */
static bool load__may_leave(const struct load *load, struct span dump)
{
	return load->handling == DUMPS_LEFT && dump.size >= MIN_LEFT_DUMP &&
	       (uintptr_t)dump.data - (uintptr_t)load->ring->data < load->ring->size;
}

static void load__add_trimmed(struct load *load, const struct record *record,
			      const struct sample *sample)
{
	struct span dump = { sample->stack.data, round_up(sample->stack.size, sizeof(u64)) };
	struct buf *out = &load->haul->records;
	size_t start = out->len;

	buf__add(out, record->data, dump.data - sizeof(u64) - record->data);
	buf__u64(out, dump.size);
	if (load__may_leave(load, dump)) {
		vec__push(&load->haul->gaps, (struct gap){ start, *record, dump });
		buf__reserve(out, dump.size);
		out->len += dump.size;
	} else {
		buf__add(out, dump.data, dump.size);
	}
	buf__u64(out, sample->stack.size);
	buf__add(out, sample->user_dump_end, record->data + record->size - sample->user_dump_end);
	record__end(out, start, NULL, NULL);
}

static void load__take(void *ctx, struct span records)
{
	struct load *load = ctx;
	struct record record;
	struct sample sample;

	while (load->handling != DUMPS_WHOLE && records__next(&records, &record)) {
		record__prefetch_following(&record);
		if (record.type == PERF_RECORD_SAMPLE &&
		    recording__decode(load->layout, &record, &sample) && sample.stack.size)
			load__add_trimmed(load, &record, &sample);
		else
			buf__add(&load->haul->records, record.data, record.size);
	}
	buf__add(&load->haul->records, records.data, records.size);
}

void haul__add_ring(struct haul *haul, struct ring *ring, const struct recording *layout,
		    enum dump_handling handling)
{
	struct load load = { haul, ring, layout, handling };
	size_t size = haul->records.len;

	ring__read(ring, load__take, &load);
	if (haul->records.len > size)
		vec__push(&haul->ends, haul->records.len);
}

const struct gap *haul__find_gap(const struct haul *haul, const struct record *record)
{
	u64 offset = (uintptr_t)record->data - (uintptr_t)haul->records.data;
	size_t nr = vec__count_at_most(&haul->gaps, offset, offset);

	return nr && haul->gaps.items[nr - 1].offset == offset ? &haul->gaps.items[nr - 1] : NULL;
}

void haul__fill_gaps(struct haul *haul)
{
	vec__for_each(gap, &haul->gaps)
		memcpy(haul->records.data + gap->offset + (gap->dump.data - gap->original.data),
		       gap->dump.data, gap->dump.size);
}
