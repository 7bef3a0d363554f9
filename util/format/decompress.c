// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compressed records. All those of one file are a single zstd stream that is never ended, and
 * the records inside straddle the ones outside.
 */
#include <zstd.h>

#include "format/recording-scan.h"

#define STEP ((size_t)1 << 18)
/* Stack dumps of an idle thread shrink several hundredfold; nothing real comes near this. */
#define MAX_RATIO   4000
#define RATIO_SLACK ((u64)64 << 20)

struct decompressor {
	ZSTD_DCtx *zstd;
	struct buf out; /* whole records up to ->whole, then the start of another */
	size_t whole;
	u64 budget;
	bool swap;
	int fd;
	const char *problem;
};

static int decompressor__flush(struct decompressor *state, size_t size)
{
	int ret = file__write_all(state->fd, state->out.data, size);

	state->out.len -= size;
	if (state->out.len)
		memmove(state->out.data, state->out.data + size, state->out.len);
	state->whole = 0;
	return ret;
}

static int decompressor__fail(struct decompressor *state, const char *problem)
{
	state->problem = problem;
	return -EINVAL;
}

static int decompressor__feed(struct decompressor *state, const struct record *record)
{
	struct cursor cur = record__body(record);
	ZSTD_inBuffer in;
	ZSTD_outBuffer out;
	int ret = 0;

	if (record->type == RECORD_COMPRESSED2)
		cur = cursor__sub(&cur, cursor__u64(&cur));
	if (cur.overrun)
		return decompressor__fail(state, "a compressed record is shorter than its data");
	in = (ZSTD_inBuffer){ cur.pos, cursor__left(&cur), 0 };
	state->budget += in.size * MAX_RATIO;
	do {
		out = (ZSTD_outBuffer){ buf__reserve(&state->out, STEP), STEP, 0 };
		if (ZSTD_isError(ZSTD_decompressStream(state->zstd, &out, &in)))
			return decompressor__fail(state, "its compressed data is damaged");
		if (out.pos > state->budget)
			return decompressor__fail(
				state,
				"its compressed data expands more than the limit of 4000 times");
		state->budget -= out.pos;
		state->out.len += out.pos;
		while (state->out.len - state->whole >= RECORD_HEADER_SIZE) {
			u16 size = load_u16(state->out.data + state->whole + 6, state->swap);

			if (size < RECORD_HEADER_SIZE)
				return decompressor__fail(
					state, "a compressed record is shorter than its header");
			if (size > state->out.len - state->whole)
				break;
			state->whole += size;
		}
		if (state->whole >= STEP)
			ret = decompressor__flush(state, state->whole);
	} while (!ret && (in.pos < in.size || out.pos == out.size));
	return ret;
}

/* A plain record goes before the inner one that is still incomplete. */
static int decompressor__pass(struct decompressor *state, const u8 *data, size_t size)
{
	char *at;

	buf__reserve(&state->out, size);
	at = state->out.data + state->whole;
	memmove(at + size, at, state->out.len - state->whole);
	memcpy(at, data, size);
	state->out.len += size;
	state->whole += size;
	return state->whole >= STEP ? decompressor__flush(state, state->whole) : 0;
}

int records__decompress(struct span input, bool swap, int fd, struct progress *progress,
			const char **problem)
{
	struct decompressor state = {
		.zstd = ZSTD_createDCtx(), .budget = RATIO_SLACK, .swap = swap, .fd = fd
	};
	struct cursor cur = cursor__make(input.data, input.size, swap);
	int ret = 0;

	if (!state.zstd)
		out_of_memory();
	while (!ret && cursor__left(&cur) >= RECORD_HEADER_SIZE) {
		struct record record = record__at(cur.pos, swap);

		if (record.size < RECORD_HEADER_SIZE || record.size > cursor__left(&cur) ||
		    record__extent(&record) > cursor__left(&cur))
			break;
		if (record__is_compressed(&record))
			ret = decompressor__feed(&state, &record);
		else
			ret = decompressor__pass(&state, record.data, record__extent(&record));
		cursor__take(&cur, record__extent(&record));
		progress__advance(progress, record.size);
	}
	/* Whatever is incomplete stays so, for the scan to find and say. */
	if (!ret && state.whole == state.out.len)
		buf__add(&state.out, cur.pos, min(cursor__left(&cur), RECORD_HEADER_SIZE));
	if (!ret)
		ret = decompressor__flush(&state, state.out.len);
	*problem = state.problem;
	ZSTD_freeDCtx(state.zstd);
	buf__exit(&state.out);
	return ret;
}
