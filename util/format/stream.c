// SPDX-License-Identifier: GPL-2.0-only
#include "format/stream.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/recording.h"

#define READ_SIZE (1 << 18)
#define TICK_MS	  200
/* What has grown this large before it seems live is a file being copied. */
#define MAX_LIVE_BYTES (32 << 20)

/* Copies for @ms, or with -1 to the end. It gives up at once on what is no recording. */
static int stream__read(struct stream *stream, int ms)
{
	u64 deadline = clock__now_ns() + max(ms, 0) * NSEC_PER_MSEC, start = stream->size;
	struct pollfd input = { .fd = stream->in, .events = POLLIN };
	__autofree char *data = xmalloc(READ_SIZE);
	int ret = 0;

	while (!ret && !stream->ended) {
		u64 now = clock__now_ns();
		ssize_t got;

		if (ms >= 0 && (now >= deadline || stream->size - start >= MAX_LIVE_BYTES))
			break;
		if (poll(&input, 1, ms < 0 ? -1 : (int)((deadline - now) / NSEC_PER_MSEC) + 1) <= 0)
			continue;
		got = read(stream->in, data, READ_SIZE);
		if (got < 0 && (errno == EINTR || errno == EAGAIN))
			continue;
		if (got < 0)
			return error__errno();
		ret = file__write_all(stream->spool, data, got);
		stream->ended = !got || (!stream->size && data[0] != 'P' && data[0] != '2');
		stream->size += got;
	}
	file_map__close(&stream->map);
	if (ret)
		return ret;
	return file_map__from_fd(&stream->map, stream->spool);
}

/* False unless a whole record is at @offset. */
static bool stream__record(const struct stream *stream, u64 offset, bool swap,
			   struct record *record)
{
	u64 left = stream->map.size - offset;

	if (left < RECORD_HEADER_SIZE)
		return false;
	*record = record__at(stream->map.data + offset, swap);
	return record->size >= RECORD_HEADER_SIZE && record->size <= left &&
	       record__extent(record) <= left;
}

/* Whether it is in the pipe format and has got to its samples. */
static bool stream__find_header(struct stream *stream)
{
	struct cursor cur = cursor__make(stream->map.data, stream->map.size, false);
	struct record record;
	struct piece piece;

	cur.swap = cursor__u64(&cur) != PERF_MAGIC;
	if (cursor__u64(&cur) != PERF_PIPE_HEADER_SIZE)
		return false;
	for (u64 at = PERF_PIPE_HEADER_SIZE; stream__record(stream, at, cur.swap, &record);
	     at += record__extent(&record)) {
		if (record__is_compressed(&record))
			return false;
		if (record.type < RECORD_USER_TYPE_START && !stream->header_size)
			stream->header_size = stream->taken = stream->walked = at;
		stream->has_pieces |= piece__decode(&record, &piece);
		if (record.type == PERF_RECORD_SAMPLE)
			return true;
	}
	return false;
}

int stream__open(struct stream *stream, int fd, int follow_after_ms)
{
	bool may_follow = follow_after_ms > 0;
	int ret = 0;

	*stream = (struct stream){ .open = true, .in = fd, .spool = file__open_scratch() };
	if (stream->spool < 0)
		return stream->spool;
	for (int ms = follow_after_ms; may_follow; ms = TICK_MS) {
		ret = stream__read(stream, ms);
		may_follow = !ret && !stream->ended && stream->size < MAX_LIVE_BYTES;
		stream->following = may_follow && stream__find_header(stream);
		if (stream->following)
			return 0;
	}
	if (ret)
		return ret;
	return stream__read(stream, -1);
}

void stream__close(struct stream *stream)
{
	if (!stream->open)
		return;
	close(stream->in);
	if (stream->spool >= 0)
		close(stream->spool);
	file_map__close(&stream->map);
	buf__exit(&stream->batch);
	rounds__exit(&stream->rounds);
	stream->open = false;
}

u64 stream__peek_time(const struct stream *stream, const struct recording *recording)
{
	u64 latest = stream->rounds.latest;
	struct record record;

	for (u64 at = stream->walked; stream__record(stream, at, recording->swap, &record);
	     at += record__extent(&record))
		latest = max(latest, recording__key_of(recording, &record));
	return latest;
}

/* The recording keeps pointers into these, or cannot take them a few at a time. */
static bool record__must_last(const struct record *record)
{
	return record->type == RECORD_HEADER_ATTR || record->type == RECORD_HEADER_TRACING_DATA ||
	       record->type == RECORD_HEADER_BUILD_ID || record->type == RECORD_HEADER_FEATURE ||
	       record__is_compressed(record);
}

static bool stream__must_wait_for_names(const struct stream *stream, const struct record *record)
{
	struct mmap_record mmap;
	struct piece piece;

	if (stream->patience == WAIT_FOR_LATE_NAMES)
		return piece__decode(record, &piece) && piece.kind == PIECE_LATE;
	return stream->patience == WAIT_FOR_ALL_NAMES &&
	       (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
	       !mmap_record__decode(record, &mmap) && mmap_record__may_hold_jit_code(&mmap);
}

/* No record to come is older than the latest of the round before the one that has just ended. */
static void stream__take_round(struct stream *stream, const struct recording *recording)
{
	rounds__add(
		&stream->rounds, recording,
		(struct span){ stream->map.data + stream->taken, stream->walked - stream->taken });
	rounds__release(&stream->rounds, recording, stream->latest_of_round, records__append,
			&stream->batch);
	stream->latest_of_round = stream->rounds.latest;
	stream->taken = stream->walked;
}

static void stream__walk(struct stream *stream, const struct recording *recording)
{
	struct record record;

	while (!stream->held && stream__record(stream, stream->walked, recording->swap, &record)) {
		stream->held_by_jit = stream__must_wait_for_names(stream, &record);
		stream->held = stream->held_by_jit || record__must_last(&record);
		stream->walked += record__extent(&record);
		if (record.type == RECORD_FINISHED_ROUND)
			stream__take_round(stream, recording);
	}
	fallocate(stream->spool, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
		  (off_t)stream->header_size, (off_t)(stream->taken - stream->header_size));
}

/* What is unsettled came out of the file, so it fits back in before the rest. */
static int stream__take_rest(struct stream *stream, struct span *batch)
{
	const struct buf *unsettled = &stream->rounds.held;
	u64 start = stream->taken - unsettled->len;
	int ret = stream__read(stream, -1);

	stream->batch_offset = start;
	if (ret)
		return ret;
	if (lseek(stream->spool, (off_t)start, SEEK_SET) < 0)
		return error__errno();
	ret = file__write_all(stream->spool, unsettled->data, unsettled->len);
	if (ret)
		return ret;
	ret = stream__read(stream, -1);
	if (ret)
		return ret;
	*batch = (struct span){ stream->map.data + start, stream->map.size - start };
	return 0;
}

void stream__hold_for_names(struct stream *stream)
{
	struct buf unsettled = stream->rounds.held;

	buf__add(&stream->batch, unsettled.data, unsettled.len);
	stream->rounds.held = stream->batch;
	stream->rounds.runs.nr = 0;
	buf__exit(&unsettled);
	stream->batch = unsettled;
	stream->held = stream->held_by_jit = true;
}

int stream__next(struct stream *stream, const struct recording *recording, struct span *batch)
{
	stream->batch.len = 0;
	while (!stream->held && !stream->ended) {
		int ret;

		stream__walk(stream, recording);
		if (stream->held_by_jit)
			stream__hold_for_names(stream);
		*batch = buf__span(&stream->batch);
		if (batch->size || stream->held)
			return 0;
		ret = stream__read(stream, TICK_MS);
		if (ret)
			return ret;
	}
	return stream__take_rest(stream, batch);
}
