// SPDX-License-Identifier: GPL-2.0-only
#include "profile/slices.h"

/* Growing buffers would leave as much in holes as they hold, so sums are kept in small pieces. */
#define PIECE_SIZE 960

/* Each sum is its row, twice its count plus whether its period follows, and perhaps that period. */
struct packed_slice {
	VEC(struct span) pieces;
	struct buf sums; /* those after the last piece */
	u64 unit;	 /* what a sample weighed in the last sum that has its period */
};

void slice_log__init(struct slice_log *log, const struct recording *recording, u32 nr_slices)
{
	*log = (struct slice_log){
		.slices = xcalloc(nr_slices, sizeof(*log->slices)),
		.nr_slices = nr_slices,
		.first_time = recording->first_time,
		.scale = nr_slices / ((double)(recording->last_time - recording->first_time) + 1),
	};
}

void slice_log__exit(struct slice_log *log)
{
	for (u32 i = 0; i < log->nr_slices; i++) {
		vec__exit(&log->slices[i].pieces);
		buf__exit(&log->slices[i].sums);
	}
	arena__exit(&log->arena);
	free(log->slices);
	vec__exit(&log->first_positions);
	vec__exit(&log->rows);
}

void slice_log__add(struct slice_log *log, u32 slice, struct slice_sum sum, u64 position)
{
	struct packed_slice *packed = &log->slices[slice];
	struct buf *sums = &packed->sums;
	bool has_period = sum.period != packed->unit * sum.count;

	if (sum.row == log->rows.nr) {
		vec__push(&log->rows, sum.row);
		vec__push(&log->first_positions, position);
	}
	log->first_positions.items[sum.row] = min(log->first_positions.items[sum.row], position);
	buf__uleb(sums, sum.row);
	buf__uleb(sums, 2 * sum.count + has_period);
	if (has_period) {
		buf__uleb(sums, sum.period);
		packed->unit = sum.period / sum.count;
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
			*unit = sum.period / sum.count;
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
