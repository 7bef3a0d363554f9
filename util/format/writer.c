// SPDX-License-Identifier: GPL-2.0-only
#include "format/writer.h"

#include <limits.h>
#include <unistd.h>
#include <zstd.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "format/pipe-features.h"

#define BUFFER_SIZE (256 << 10)
/* No compressed record inflates to more than this, which readers learn from the header. */
#define PACK_SIZE	   (512 << 10)
#define PACKED_RECORD_ROOM (RECORD_MAX_SIZE - RECORD_HEADER_SIZE - 7)
/* Given back on a full disk, so that the features have somewhere to go. */
#define FEATURE_ROOM (16 << 10)
/* A zstd block that holds nothing is three zero bytes. */
#define EMPTY_BLOCK_SIZE 3
#define SECTION_SIZE	 16

void writer__encode_u32(struct buf *out, u32 value, bool swap)
{
	buf__u32(out, load_u32(&value, swap));
}

void writer__encode_u64(struct buf *out, u64 value, bool swap)
{
	buf__u64(out, load_u64(&value, swap));
}

void writer__encode_string(struct buf *out, const char *str, bool swap)
{
	size_t len = strlen(str), padded = round_up(len + 1, 64);

	writer__encode_u32(out, padded, swap);
	buf__add(out, str, len);
	buf__fill(out, 0, padded - len);
}

static void encode_record_header(struct buf *out, u32 type, u16 size, bool swap)
{
	writer__encode_u32(out, type, swap);
	buf__u16(out, 0);
	buf__u16(out, load_u16(&size, swap));
}

static size_t common_attr_size(const struct writer_event *events, size_t nr)
{
	size_t size = PERF_ATTR_SIZE_VER0;

	for (size_t i = 0; i < nr; i++)
		size = max(size, events[i].attr.size);
	return size;
}

/* Readers find what follows an attr by its own size field, so that has to count the padding. */
static void encode_attr(struct buf *out, struct span attr, u32 size, bool swap)
{
	u32 stored = load_u32(&size, swap);

	buf__add(out, attr.data, attr.size);
	buf__fill(out, 0, size - attr.size);
	memcpy(out->data + out->len - size + offsetof(struct perf_event_attr, size), &stored, 4);
}

static void encode_ids(struct buf *out, const u64 *ids, size_t nr, bool swap)
{
	for (size_t i = 0; i < nr; i++)
		writer__encode_u64(out, ids[i], swap);
}

void writer__encode_event_desc(struct buf *out, const struct writer_event *events, size_t nr,
			       bool swap)
{
	size_t attr_size = common_attr_size(events, nr);

	writer__encode_u32(out, nr, swap);
	writer__encode_u32(out, attr_size, swap);
	for (size_t i = 0; i < nr; i++) {
		encode_attr(out, events[i].attr, attr_size, swap);
		writer__encode_u32(out, events[i].nr_ids, swap);
		writer__encode_string(out, events[i].name ?: "", swap);
		encode_ids(out, events[i].ids, events[i].nr_ids, swap);
	}
}

void writer__init(struct writer *writer, int fd, struct writer_options options)
{
	*writer = (struct writer){ .fd = fd, .options = options };
	if (!options.zstd_level)
		return;
	writer->zstd = ZSTD_createCCtx();
	if (!writer->zstd)
		out_of_memory();
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, options.zstd_level);
}

void writer__exit(struct writer *writer)
{
	for (unsigned int bit = 0; bit < FEATURE_MAX; bit++)
		writer__drop_feature(writer, bit);
	vec__exit(&writer->events);
	paged_file__exit(&writer->file);
	buf__exit(&writer->pending);
	buf__exit(&writer->unpacked);
	buf__exit(&writer->packed);
	arena__exit(&writer->arena);
	ZSTD_freeCCtx(writer->zstd);
	writer->zstd = NULL;
}

/* How many of the first @limit bytes are whole records. */
static size_t whole_records(const u8 *records, size_t limit, bool swap)
{
	size_t done = 0;

	while (limit - done >= RECORD_HEADER_SIZE) {
		size_t size = load_u16(records + done + 6, swap);

		if (size < RECORD_HEADER_SIZE || size > limit - done)
			break;
		done += size;
	}
	return done;
}

/*
 * After a failed write, keeps the whole records that end before the room for the features, or all
 * if there is no such room. They are read again from a known boundary.
 */
static void writer__give_back_room(struct writer *writer)
{
	off_t end = lseek(writer->fd, 0, SEEK_CUR) - (off_t)writer->data_offset;
	off_t from = (off_t)writer->boundaries[0];
	struct file_map map;

	if (end - FEATURE_ROOM > from)
		end -= FEATURE_ROOM;
	writer->data_size = from;
	if (end <= from || file_map__from_fd(&map, writer->fd))
		return;
	if (writer->data_offset + end <= map.size)
		writer->data_size += whole_records(map.data + writer->data_offset + from,
						   end - from, writer->options.swap);
	file_map__close(&map);
}

static void writer__check_output(struct writer *writer, int ret)
{
	writer->error = ret;
	if (ret && !writer->options.pipe)
		writer__give_back_room(writer);
}

static void writer__output(struct writer *writer, const void *records, size_t size)
{
	if (writer->error || !size)
		return;
	writer__check_output(writer, writer->options.pipe ?
					     file__write_all(writer->fd, records, size) :
					     paged_file__append(&writer->file,
								(struct span){ records, size },
								clock__now_ns()));
	if (writer->error)
		return;
	writer->data_size += size;
	if (writer->data_size - writer->boundaries[1] > FILE_PAGE_SIZE + FEATURE_ROOM) {
		writer->boundaries[0] = writer->boundaries[1];
		writer->boundaries[1] = writer->data_size;
	}
}

static void writer__output_pending(struct writer *writer)
{
	writer__output(writer, writer->pending.data, writer->pending.len);
	writer->pending.len = 0;
}

/*
 * All compressed records together are one zstd stream, flushed but never ended. Such a record has
 * no room for padding, so the stream itself is padded to keep later records aligned.
 */
static void writer__pack(struct writer *writer, const void *data, size_t size)
{
	ZSTD_inBuffer in = { data, size, 0 };
	struct buf *packed = &writer->packed;
	size_t left = size;

	writer->raw_size += size;
	packed->len = 0;
	while (left && !writer->error) {
		ZSTD_outBuffer out = { buf__reserve(packed, BUFFER_SIZE), BUFFER_SIZE, 0 };

		left = ZSTD_compressStream2(writer->zstd, &out, &in, ZSTD_e_flush);
		if (ZSTD_isError(left))
			writer->error = -ENOMEM;
		packed->len += out.pos;
	}
	while (packed->len % 8)
		buf__fill(packed, 0, EMPTY_BLOCK_SIZE);
	for (size_t done = 0, part; !writer->error && done < packed->len; done += part) {
		part = min(packed->len - done, PACKED_RECORD_ROOM);
		encode_record_header(&writer->pending, RECORD_COMPRESSED, RECORD_HEADER_SIZE + part,
				     writer->options.swap);
		buf__add(&writer->pending, packed->data + done, part);
		writer->packed_size += RECORD_HEADER_SIZE + part;
	}
}

static void writer__pack_buffered(struct writer *writer)
{
	struct buf *unpacked = &writer->unpacked;

	for (size_t done = 0; done < unpacked->len; done += PACK_SIZE)
		writer__pack(writer, unpacked->data + done, min(unpacked->len - done, PACK_SIZE));
	unpacked->len = 0;
}

int writer__write_plain(struct writer *writer, const void *records, size_t size)
{
	writer__pack_buffered(writer);
	if (writer->pending.len + size > BUFFER_SIZE)
		writer__output_pending(writer);
	if (size >= BUFFER_SIZE / 4) {
		writer__output_pending(writer);
		writer__output(writer, records, size);
	} else {
		buf__add(&writer->pending, records, size);
	}
	return writer->error;
}

int writer__write(struct writer *writer, const void *records, size_t size)
{
	if (!writer->zstd)
		return writer__write_plain(writer, records, size);
	buf__add(&writer->unpacked, records, size);
	return writer->unpacked.len < BUFFER_SIZE ? writer->error : writer__flush_soon(writer);
}

/* Starts a record of the container's own in the buffer; the caller adds the body. */
static void writer__start_record(struct writer *writer, u32 type, size_t body_size)
{
	writer__pack_buffered(writer);
	encode_record_header(&writer->pending, type, RECORD_HEADER_SIZE + body_size,
			     writer->options.swap);
}

void writer__encode_padded(struct buf *out, struct span record, bool swap)
{
	size_t start = out->len;
	u16 size = min(round_up(record.size, 8), RECORD_MAX_SIZE);

	buf__add(out, record.data, record.size);
	buf__fill(out, 0, size - record.size);
	size = load_u16(&size, swap);
	memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

int writer__finish_round(struct writer *writer)
{
	writer__start_record(writer, RECORD_FINISHED_ROUND, 0);
	return writer->error;
}

int writer__flush(struct writer *writer)
{
	writer__pack_buffered(writer);
	writer__output_pending(writer);
	if (!writer->error)
		writer__check_output(writer, paged_file__flush(&writer->file));
	return writer->error;
}

int writer__flush_soon(struct writer *writer)
{
	writer__pack_buffered(writer);
	writer__output_pending(writer);
	return paged_file__fills_soon(&writer->file, clock__now_ns()) ? writer->error :
									writer__flush(writer);
}

/* perf 7 names an event as soon as it meets it in a pipe, and only this record renames it. */
static void writer__send_name(struct writer *writer, const struct writer_event *event)
{
	size_t len = strnlen(event->name, PATH_MAX), padded = round_up(len + 1, 8);

	if (!len || !event->nr_ids)
		return;
	writer__start_record(writer, RECORD_EVENT_UPDATE, 2 * sizeof(u64) + padded);
	writer__encode_u64(&writer->pending, EVENT_UPDATE_NAME, writer->options.swap);
	writer__encode_u64(&writer->pending, event->ids[0], writer->options.swap);
	buf__add(&writer->pending, event->name, len);
	buf__fill(&writer->pending, 0, padded - len);
}

/* Keeps @ret as the writer's error, unless an earlier failure is there. */
static void writer__keep_error(struct writer *writer, int ret)
{
	if (!writer->error)
		writer->error = ret;
}

/* An event with more ids than a record holds cannot be told to a pipe. */
static void writer__send_events(struct writer *writer)
{
	for (; writer->events_written < writer->events.nr; writer->events_written++) {
		const struct writer_event *event = &writer->events.items[writer->events_written];
		size_t attr_size = round_up(common_attr_size(event, 1), 8);
		size_t size = attr_size + event->nr_ids * sizeof(u64);

		if (size > RECORD_MAX_SIZE - RECORD_HEADER_SIZE) {
			writer__keep_error(writer, -E2BIG);
			continue;
		}
		writer__start_record(writer, RECORD_HEADER_ATTR, size);
		encode_attr(&writer->pending, event->attr, attr_size, writer->options.swap);
		encode_ids(&writer->pending, event->ids, event->nr_ids, writer->options.swap);
		writer__send_name(writer, event);
	}
}

void writer__add_event(struct writer *writer, const struct writer_event *event)
{
	struct writer_event copy = *event;

	copy.attr.data = arena__memdup(&writer->arena, event->attr.data, event->attr.size);
	copy.ids = event->nr_ids ?
			   arena__memdup(&writer->arena, event->ids, event->nr_ids * sizeof(u64)) :
			   NULL;
	copy.name = arena__strdup(&writer->arena, event->name ?: "");
	vec__push(&writer->events, copy);
	if (writer->begun && writer->options.pipe)
		writer__send_events(writer);
}

void writer__borrow_feature(struct writer *writer, unsigned int bit, struct span piece)
{
	writer->features[bit].present = true;
	if (piece.size)
		vec__push(&writer->features[bit].pieces, piece);
}

void writer__add_feature(struct writer *writer, unsigned int bit, struct span piece)
{
	if (piece.size)
		piece.data = arena__memdup(&writer->arena, piece.data, piece.size);
	writer__borrow_feature(writer, bit, piece);
}

void writer__drop_feature(struct writer *writer, unsigned int bit)
{
	writer->features[bit].present = false;
	vec__exit(&writer->features[bit].pieces);
}

static void writer__describe_compression(struct writer *writer)
{
	u64 packed = writer->packed_size;
	u32 ratio = packed ? (writer->raw_size + packed / 2) / packed : 0;
	/* Version, algorithm, level, ratio, and the most that one record inflates to. */
	u32 fields[] = { 0, 1, writer->options.zstd_level, ratio, PACK_SIZE + BUFFER_SIZE };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = load_u32(&fields[i], writer->options.swap);
	writer__drop_feature(writer, FEATURE_COMPRESSED);
	writer__add_feature(writer, FEATURE_COMPRESSED,
			    (struct span){ (u8 *)fields, sizeof(fields) });
}

void writer__join_feature(const struct writer *writer, unsigned int bit, struct buf *out)
{
	vec__for_each(piece, &writer->features[bit].pieces)
		buf__add(out, piece->data, piece->size);
}

/* Each entry is a record once it has a type, and a size that is a multiple of 8. */
static void writer__send_build_ids(struct writer *writer)
{
	bool swap = writer->options.swap;
	u32 type = load_u32(&(u32){ RECORD_HEADER_BUILD_ID }, swap);
	struct buf entries = { 0 };
	size_t end, size;

	writer__join_feature(writer, FEATURE_BUILD_ID, &entries);
	writer__pack_buffered(writer);
	end = whole_records((u8 *)entries.data, entries.len, swap);
	for (size_t at = 0; at < end; at += size) {
		size = load_u16(entries.data + at + offsetof(struct perf_event_header, size), swap);
		memcpy(entries.data + at, &type, sizeof(type));
		writer__encode_padded(&writer->pending,
				      (struct span){ (u8 *)entries.data + at, size }, swap);
	}
	buf__exit(&entries);
}

static void writer__send_feature(struct writer *writer, unsigned int bit)
{
	const struct writer_feature *feature = &writer->features[bit];
	bool swap = writer->options.swap;
	size_t size = 0, padded;

	vec__for_each(piece, &feature->pieces)
		size += piece->size;
	padded = round_up(size, 8);
	if (bit == FEATURE_BUILD_ID) {
		writer__send_build_ids(writer);
		return;
	}
	if (bit == FEATURE_TRACING_DATA) {
		/* The contents follow the record and are not counted in its size. */
		writer__start_record(writer, RECORD_HEADER_TRACING_DATA, 8);
		writer__encode_u32(&writer->pending, padded, swap);
		buf__u32(&writer->pending, 0);
	} else if (padded <= RECORD_MAX_SIZE - RECORD_HEADER_SIZE - 8) {
		writer__start_record(writer, RECORD_HEADER_FEATURE, 8 + padded);
		writer__encode_u64(&writer->pending, bit, swap);
	} else {
		return;
	}
	vec__for_each(piece, &feature->pieces)
		buf__add(&writer->pending, piece->data, piece->size);
	buf__fill(&writer->pending, 0, padded - size);
}

int writer__send_features(struct writer *writer)
{
	for (unsigned int bit = 1; writer->options.pipe && bit < PIPE_FEATURE_END; bit++) {
		if (writer->features[bit].present)
			writer__send_feature(writer, bit);
		writer__drop_feature(writer, bit);
	}
	return writer->error;
}

static int writer__put(struct writer *writer, u64 offset, struct span bytes)
{
	if (lseek(writer->fd, offset, SEEK_SET) < 0)
		return error__errno();
	return file__write_all(writer->fd, bytes.data, bytes.size);
}

/* Writes the ids and the attrs at *@offset, and advances it. */
static int writer__put_events(struct writer *writer, u64 *offset)
{
	size_t attr_size = common_attr_size(writer->events.items, writer->events.nr), ids_size;
	bool swap = writer->options.swap;
	struct buf out = { 0 };
	u64 ids = *offset;
	int ret;

	vec__for_each(event, &writer->events)
		encode_ids(&out, event->ids, event->nr_ids, swap);
	ids_size = out.len;
	vec__for_each(event, &writer->events) {
		encode_attr(&out, event->attr, attr_size, swap);
		writer__encode_u64(&out, ids, swap);
		writer__encode_u64(&out, event->nr_ids * sizeof(u64), swap);
		ids += event->nr_ids * sizeof(u64);
	}
	ret = writer__put(writer, *offset, buf__span(&out));
	if (!ret) {
		writer->attr_size = attr_size + SECTION_SIZE;
		writer->attrs_offset = *offset + ids_size;
		writer->events_written = writer->events.nr;
		*offset += out.len;
	}
	buf__exit(&out);
	return ret;
}

static int writer__put_header(struct writer *writer, const u64 bits[FEATURE_BITS / 64])
{
	u64 header[] = { PERF_MAGIC,
			 PERF_FILE_HEADER_SIZE,
			 writer->attr_size,
			 writer->attrs_offset,
			 writer->attr_size * writer->events_written,
			 writer->data_offset,
			 writer->data_size,
			 0,
			 0,
			 bits[0],
			 bits[1],
			 bits[2],
			 bits[3] };

	for (size_t i = 0; i < ARRAY_SIZE(header); i++)
		header[i] = load_u64(&header[i], writer->options.swap);
	return writer__put(writer, 0, (struct span){ (u8 *)header, sizeof(header) });
}

static int writer__begin_file(struct writer *writer)
{
	static const u64 no_features[FEATURE_BITS / 64];
	int ret;

	writer->data_offset = PERF_FILE_HEADER_SIZE;
	ret = writer__put_events(writer, &writer->data_offset);
	if (ret)
		return ret;
	ret = writer__put_header(writer, no_features);
	if (ret)
		return ret;
	paged_file__init(&writer->file, writer->fd, writer->data_offset);
	return writer__put(writer, writer->data_offset, (struct span){ 0 });
}

int writer__begin(struct writer *writer)
{
	bool swap = writer->options.swap;

	writer->begun = true;
	if (!writer->options.pipe) {
		writer->error = writer__begin_file(writer);
		return writer->error;
	}
	writer__encode_u64(&writer->pending, PERF_MAGIC, swap);
	writer__encode_u64(&writer->pending, PERF_PIPE_HEADER_SIZE, swap);
	writer__send_events(writer);
	if (writer->zstd)
		writer__describe_compression(writer);
	writer__fit_features_to_pipe(writer);
	/* Readers stop at the end mark to print the header, and look for tracing data after it. */
	for (unsigned int bit = FEATURE_HOSTNAME; bit <= PIPE_FEATURE_END; bit++) {
		if (writer->features[bit].present)
			writer__send_feature(writer, bit);
		writer__drop_feature(writer, bit);
	}
	writer__send_features(writer);
	return writer__flush(writer);
}

static int writer__put_pieces(struct writer *writer, const struct writer_feature *feature,
			      u64 offset)
{
	int ret = feature->pieces.nr ? writer__put(writer, offset, (struct span){ 0 }) : 0;
	struct paged_file file;

	paged_file__init(&file, writer->fd, offset);
	vec__for_each(piece, &feature->pieces)
		ret = ret ?: paged_file__append(&file, *piece, 0);
	ret = ret ?: paged_file__flush(&file);
	paged_file__exit(&file);
	return ret;
}

/* Writes a feature at *@end, if it is present and fits, and adds its offset and size to @table. */
static bool writer__put_feature(struct writer *writer, unsigned int bit, u64 *end,
				struct buf *table)
{
	int ret = writer__put_pieces(writer, &writer->features[bit], *end);
	u64 size = 0;

	vec__for_each(piece, &writer->features[bit].pieces)
		size += piece->size;
	writer__keep_error(writer, ret);
	if (ret || !writer->features[bit].present)
		return false;
	if (bit >= FEATURE_BITS)
		writer__encode_u64(table, bit, writer->options.swap);
	writer__encode_u64(table, *end, writer->options.swap);
	writer__encode_u64(table, size, writer->options.swap);
	*end += size;
	return true;
}

static void writer__put_trailer(struct writer *writer, u64 *end)
{
	struct buf table = { 0 };
	u64 nr = 0;
	int ret;

	for (unsigned int bit = FEATURE_BITS; bit < FEATURE_MAX; bit++)
		nr += writer__put_feature(writer, bit, end, &table);
	if (!nr)
		return;
	writer__encode_u64(&table, nr, writer->options.swap);
	buf__puts(&table, TRAILER_MAGIC);
	ret = writer__put(writer, *end, buf__span(&table));
	*end += ret ? 0 : table.len;
	writer__keep_error(writer, ret);
	buf__exit(&table);
}

/* Writes the features that fit after the data, notes them in @bits, and yields the file's end. */
static u64 writer__put_features(struct writer *writer, u64 bits[FEATURE_BITS / 64])
{
	u64 table_offset = writer->data_offset + writer->data_size, end = table_offset;
	struct buf table = { 0 };
	int ret;

	for (unsigned int bit = 0; bit < FEATURE_BITS; bit++)
		buf__fill(&table, 0, writer->features[bit].present ? SECTION_SIZE : 0);
	ret = writer__put(writer, table_offset, buf__span(&table));
	end += ret ? 0 : table.len;
	table.len = 0;
	for (unsigned int bit = 0; !ret && bit < FEATURE_BITS; bit++) {
		if (writer__put_feature(writer, bit, &end, &table))
			bits[bit / 64] |= BIT(bit % 64);
	}
	if (!ret)
		ret = writer__put(writer, table_offset, buf__span(&table));
	if (ret) {
		memset(bits, 0, FEATURE_BITS / 8);
		writer__keep_error(writer, ret);
	}
	buf__exit(&table);
	return end;
}

int writer__finish(struct writer *writer)
{
	u64 bits[FEATURE_BITS / 64] = { 0 }, end;

	if (!writer->begun && writer__begin(writer))
		return writer->error;
	if (writer->options.pipe) {
		writer__send_features(writer);
		return writer__flush(writer);
	}
	/* A data size of 0 would say that the writer was killed. */
	if (!writer__flush(writer) && !writer->data_size) {
		writer__finish_round(writer);
		writer__flush(writer);
	}
	if (writer->zstd)
		writer__describe_compression(writer);
	end = writer__put_features(writer, bits);
	if (writer->events_written < writer->events.nr)
		writer__keep_error(writer, writer__put_events(writer, &end));
	/* A bundle can take a while, and the recording is whole without it. */
	writer__put_header(writer, bits);
	writer__put_trailer(writer, &end);
	/* Only a failure leaves bytes past the end, and a device cannot be cut. */
	if (writer->error && ftruncate(writer->fd, end) && errno != EINVAL)
		writer->error = error__errno();
	writer__keep_error(writer, writer__put_header(writer, bits));
	return writer->error;
}
