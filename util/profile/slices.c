// SPDX-License-Identifier: GPL-2.0-only
#include "profile/slices.h"

#include "profile/filter.h"

/* The recorder writes a wait in pieces that are well shorter than this. */
#define LONGEST_SAMPLE_NS (10 * NSEC_PER_SEC)

/* Growing buffers would leave as much in holes as they hold, so sums are kept in small pieces. */
#define PIECE_SIZE 960

/* Each sum is its row, twice its count plus whether its period follows, and perhaps that period. */
struct packed_slice {
	VEC(struct span) pieces;
	struct buf sums; /* those after the last piece */
	u64 unit;	 /* what a sample weighed in the last sum that has its period */
};

/* Lowers @start to that of the chunk's samples. Returns whether a later chunk could lower it. */
static bool chunk__find_start(const struct chunk *chunk, const struct recording *recording,
			      u64 *start)
{
	bool is_early = !chunk->nr_samples;
	struct record record;

	for (u64 at = chunk->start; at < chunk->end; at += record__extent(&record)) {
		const struct evsel *evsel;
		struct sample sample;

		record = recording__record(recording, at);
		if (record.type != PERF_RECORD_SAMPLE)
			continue;
		evsel = recording__decode(recording, &record, &sample);
		if (!evsel || sample.time - recording->first_time > LONGEST_SAMPLE_NS)
			continue;
		is_early = true;
		if (evsel__is_wall(evsel))
			*start = min(*start, sample.time - min(sample.period, sample.time));
	}
	return is_early;
}

u64 recording__start_time(const struct recording *recording)
{
	u64 start = recording->first_time;

	if (!recording__has_wall(recording))
		return start;
	vec__for_each(chunk, &recording->chunks) {
		if (!chunk__find_start(chunk, recording, &start))
			break;
	}
	return start;
}

void slice_log__init(struct slice_log *log, const struct recording *recording, u32 nr_slices,
		     u64 nr_samples)
{
	u64 start = recording__start_time(recording), duration = recording->last_time - start;

	*log = (struct slice_log){
		.slices = xcalloc(nr_slices, sizeof(*log->slices)),
		.nr_slices = nr_slices,
		.first_time = start,
		.duration = duration,
		.scale = nr_slices / ((double)duration + 1),
	};
	span_log__init(&log->spans, nr_samples);
}

void slice_log__exit(struct slice_log *log)
{
	for (u32 i = 0; i < log->nr_slices; i++) {
		vec__exit(&log->slices[i].pieces);
		buf__exit(&log->slices[i].sums);
	}
	span_log__exit(&log->spans);
	arena__exit(&log->arena);
	free(log->slices);
	vec__exit(&log->rows);
}

u64 slice_log__last_part(const struct slice_log *log, u64 end, u64 length, u32 *slice)
{
	u64 width = log->duration / log->nr_slices + 1;
	u64 offset = end - min(end, log->first_time);

	*slice = offset ? min((offset - 1) / width, log->nr_slices - 1) : 0;
	return *slice ? min(length, offset - *slice * width) : length;
}

void slice_log__add(struct slice_log *log, u32 slice, struct slice_sum sum)
{
	struct packed_slice *packed = &log->slices[slice];
	struct buf *sums = &packed->sums;
	bool has_period = sum.period != packed->unit * sum.count;

	while (log->rows.nr <= sum.row) {
		u32 row = log->rows.nr;

		vec__push(&log->rows, row);
	}
	buf__uleb(sums, sum.row);
	buf__uleb(sums, 2 * sum.count + has_period);
	if (has_period) {
		buf__uleb(sums, sum.period);
		packed->unit = sum.period / max(sum.count, 1);
	}
	if (sums->len >= PIECE_SIZE) {
		vec__push(&packed->pieces,
			  (struct span){ arena__memdup(&log->arena, sums->data, sums->len),
					 sums->len });
		sums->len = 0;
	}
}

static void slice_log__read_piece(const struct slice_log *log, struct span piece, u64 *unit,
				  void (*fn)(void *ctx, struct slice_sum sum), void *ctx)
{
	struct cursor cur = cursor__make(piece.data, piece.size, false);

	while (cursor__left(&cur)) {
		struct slice_sum sum = { .row = log->rows.items[cursor__uleb(&cur)] };
		u64 count = cursor__uleb(&cur);

		sum.count = count / 2;
		if (count % 2) {
			sum.period = cursor__uleb(&cur);
			*unit = sum.period / max(sum.count, 1);
		} else {
			sum.period = *unit * sum.count;
		}
		if (sum.row != NO_ID)
			fn(ctx, sum);
	}
}

void slice_log__read(const struct slice_log *log, u32 slice,
		     void (*fn)(void *ctx, struct slice_sum sum), void *ctx)
{
	const struct packed_slice *packed = &log->slices[slice];
	u64 unit = 0;

	vec__for_each(piece, &packed->pieces)
		slice_log__read_piece(log, *piece, &unit, fn, ctx);
	slice_log__read_piece(log, buf__span(&packed->sums), &unit, fn, ctx);
}
