// SPDX-License-Identifier: GPL-2.0-only
#include "profile/slices.h"

#define PIECE_SIZE     (64 << 10)
#define MAX_PACKED_SUM 32

void slice_log__init(struct slice_log *log, const struct recording *recording, u32 nr_slices)
{
	*log = (struct slice_log){
		.first_time = recording->first_time,
		.scale = nr_slices / ((double)(recording->last_time - recording->first_time) + 1),
		.last_slice = nr_slices - 1,
	};
}

void slice_log__exit(struct slice_log *log)
{
	vec__exit(&log->first_positions);
	vec__exit(&log->rows);
	vec__exit(&log->open);
	vec__for_each(piece, &log->packed)
		buf__exit(piece);
	vec__exit(&log->packed);
}

/* The period is left out where each sample weighs what one did in the last sum that had its own. */
void slice_log__close_sum(struct slice_log *log, u32 row)
{
	struct slice_sum *sum = &log->open.items[row];
	bool has_period = sum->period != log->unit * sum->count;
	struct buf *piece;

	if (!log->packed.nr || vec__last(&log->packed)->len > PIECE_SIZE - MAX_PACKED_SUM)
		buf__reserve(vec__add(&log->packed), PIECE_SIZE);
	piece = vec__last(&log->packed);
	buf__uleb(piece, row);
	buf__uleb(piece, sum->slice);
	buf__uleb(piece, 2 * (u64)sum->count + has_period);
	if (has_period) {
		buf__uleb(piece, sum->period);
		log->unit = sum->period / sum->count;
	}
	*sum = (struct slice_sum){ 0 };
}

void slice_log__finish(struct slice_log *log)
{
	vec__reserve(&log->rows, log->open.nr);
	for (u32 row = 0; row < log->open.nr; row++) {
		slice_log__close_sum(log, row);
		vec__push(&log->rows, row);
	}
	vec__exit(&log->open);
}

static struct slice_sum unpack_sum(struct cursor *cur, u64 *unit)
{
	struct slice_sum sum = { .slice = cursor__uleb(cur) };
	u64 count = cursor__uleb(cur);

	sum.count = count / 2;
	if (count % 2) {
		sum.period = cursor__uleb(cur);
		*unit = sum.period / sum.count;
	} else {
		sum.period = *unit * sum.count;
	}
	return sum;
}

void slice_log__read(const struct slice_log *log,
		     void (*fn)(void *ctx, u32 row, const struct slice_sum *sum), void *ctx)
{
	u64 unit = 0;

	vec__for_each(piece, &log->packed) {
		struct cursor cur = cursor__make(piece->data, piece->len, false);

		while (cursor__left(&cur)) {
			u32 row = log->rows.items[cursor__uleb(&cur)];
			struct slice_sum sum = unpack_sum(&cur, &unit);

			if (row != NO_ID)
				fn(ctx, row, &sum);
		}
	}
}
