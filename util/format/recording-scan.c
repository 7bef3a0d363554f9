// SPDX-License-Identifier: GPL-2.0-only
/*
 * The one walk over a recording's record headers. Each header's place depends on the last, so a
 * large file is cut where records seem to start, the parts are walked at once, and each counts
 * only if the one before it ends exactly there.
 */
#include "format/recording-scan.h"

#include <unistd.h>

#include "base/parallel.h"

/* A chunk is of about this size, or smaller if that is too few for many threads to share evenly. */
#define CHUNK_SIZE     (1 << 20)
#define MIN_CHUNK_SIZE (256 << 10)
#define FEW_CHUNKS     64
/* A few stack dumps are too little work for a chunk. */
#define MAX_CHUNK_SIZE	   (4 << 20)
#define FEW_SAMPLES	   512
#define MIN_PART_SIZE	   (4 << 20)
#define CONVINCING_RECORDS 16

u64 record__payload_size(const struct record *record)
{
	struct cursor cur = record__body(record);
	u64 size = 0;

	if (record->type == RECORD_AUXTRACE)
		size = cursor__u64(&cur);
	else if (record->type == RECORD_HEADER_TRACING_DATA)
		size = cursor__u32(&cur);
	return min(size, BIT(POSITION_BITS));
}

static int recording__take_attr(struct recording *recording, struct cursor *cur, struct error *err)
{
	u32 size = cursor__left(cur) >= 8 ? load_u32(cur->pos + 4, cur->swap) ?: ATTR_MIN_SIZE : 0;
	const u8 *attr = cursor__take(cur, size);

	return recording__add_event(recording, (struct span){ attr, attr ? size : 0 },
				    (struct span){ cur->pos, cursor__left(cur) }, err);
}

/* A piece moves its member in memory, which a reader of batches has to expect from the start. */
static bool recording__takes_pieces(const struct recording *recording)
{
	return !recording->stream.following || recording->stream.has_pieces;
}

/* The records that stand in for the header, above all in a pipe. */
static int recording__take_user_record(struct recording *recording, const struct record *record,
				       struct error *err)
{
	struct cursor cur = record__body(record);
	struct piece piece;
	u64 word;
	u32 index;

	switch (record->type) {
	case RECORD_HEADER_ATTR:
		return recording__take_attr(recording, &cur, err);
	case RECORD_HEADER_EVENT_TYPE:
		recording__name_event_type(recording, &cur);
		break;
	case RECORD_HEADER_TRACING_DATA:
		env__set_feature(
			&recording->env, FEATURE_TRACING_DATA,
			(struct span){ record->data + record->size, record__payload_size(record) });
		break;
	case RECORD_HEADER_BUILD_ID:
		env__add_build_id(&recording->env, (struct span){ record->data, record->size });
		break;
	case RECORD_HEADER_FEATURE:
		word = cursor__u64(&cur);
		/* Our own pipes end the list with domains of version 0, which say nothing. */
		if (word == FEATURE_CPU_DOMAIN_INFO && cursor__left(&cur) >= sizeof(u32) &&
		    !load_u32(cur.pos, false))
			break;
		/* The list ends with an empty feature, one past the last that its writer knows. */
		if (word && (cursor__left(&cur) || word <= FEATURE_STAT))
			env__set_feature(&recording->env, word,
					 (struct span){ cur.pos, cursor__left(&cur) });
		break;
	case RECORD_EVENT_UPDATE:
		if (recording__takes_pieces(recording) && piece__decode(record, &piece))
			pieces__add(&recording->pieces, &piece, &recording->bundle);
		word = cursor__u64(&cur);
		index = u64map__get(&recording->evsel_by_id, cursor__u64(&cur));
		if (word == EVENT_UPDATE_NAME && index != NO_ID)
			recording__name_event(recording, &recording->evsels.items[index],
					      (const char *)cur.pos, cursor__left(&cur));
		break;
	case RECORD_TIME_CONV:
		time_conv__decode(record, &recording->time_conv);
		break;
	default:
		break;
	}
	return 0;
}

/* Ends segment @index at @offset, and puts the rest of it, decompressed, in the next. */
static int recording__expand(struct recording *recording, size_t index, size_t offset,
			     struct error *err)
{
	struct segment *segment = &recording->segments.items[index],
		       expanded = { .mapped = true, .maybe_cut = segment->maybe_cut };
	struct span rest = { segment->bytes.data + offset, segment->bytes.size - offset };
	const char *problem = NULL;
	struct file_map map = { 0 };
	int fd = file__open_scratch();
	int ret = fd < 0 ? fd :
			   records__decompress(rest, recording->swap, fd,
					       recording->options.progress, &problem);

	if (!ret)
		ret = file_map__from_fd(&map, fd);
	if (fd >= 0)
		close(fd);
	if (ret == -ENOMEM)
		out_of_address_space(recording->path);
	if (problem)
		return error__set(err, ret, "%s: %s; record it again", recording->path, problem);
	if (ret)
		return error__set(err, ret,
				  "%s: cannot decompress it: %s; set TMPDIR to a place with room",
				  recording->path, strerror(-ret));
	if (segment->mapped)
		file_map__release(rest.data, rest.size);
	vec__push(&recording->maps, map);
	segment->bytes.size = offset;
	expanded.bytes = (struct span){ map.data, map.size };
	vec__add(&recording->segments);
	segment = &recording->segments.items[index + 1];
	memmove(segment + 1, segment, (recording->segments.nr - index - 2) * sizeof(*segment));
	*segment = expanded;
	return 0;
}

/* A stretch of a segment, and what was found in it. */
struct part {
	struct recording *recording;
	size_t segment;
	size_t start, limit; /* it takes the records that start between these */
	size_t end;
	bool alone;    /* no other thread is walking, so it may change the recording */
	bool expanded; /* compressed records in it are not to stop it */
	bool stopped, at_compressed;
	int ret;
	struct error *err;

	VEC(struct chunk) chunks;
	VEC(struct keyed) sideband;
	u64_vec user_records; /* for the recording to take in, unless it is alone */
	u64 counts[RECORD_TYPE_MAX], nr_unknown;
	u64 first_time, last_time;
	u8 sampled_modes;
};

/* The earlier of two times, of which 0 is none. */
static inline u64 earlier(u64 a, u64 b)
{
	return min(a - 1, b - 1) + 1;
}

static void part__end_chunk(struct part *part, struct chunk *chunk, u64 end)
{
	chunk->end = end;
	if (chunk->end > chunk->start) {
		vec__push(&part->chunks, *chunk);
		part->counts[PERF_RECORD_SAMPLE] += chunk->nr_samples;
		recording__release_in_turn(part->recording, chunk);
		progress__advance(part->recording->options.progress, chunk->end - chunk->start);
	}
	*chunk = (struct chunk){ .start = end };
}

static inline void part__take_sample(struct part *part, const struct record *record)
{
	const struct evsel *evsel = recording__evsel(part->recording, record);
	u64 time = evsel ? sample__peek_time(evsel, record) : 0;

	part->sampled_modes |= 1 << record__cpumode(record);
	part->first_time = earlier(part->first_time, time);
	part->last_time = max(part->last_time, time);
}

static void part__take_other(struct part *part, const struct record *record, u64 position)
{
	struct recording *recording = part->recording;

	if (!record_type__name(record->type)) {
		part->nr_unknown++;
		return;
	}
	part->counts[record->type]++;
	if (record->type < RECORD_USER_TYPE_START)
		vec__push(&part->sideband,
			  (struct keyed){ recording__key_of(recording, record), position });
	else if (part->alone)
		part->ret = recording__take_user_record(recording, record, part->err);
	else if (record->type != RECORD_FINISHED_ROUND)
		vec__push(&part->user_records, position);
}

static void part__walk(struct part *part)
{
	const struct span bytes = part->recording->segments.items[part->segment].bytes;
	struct chunk chunk = { .start = POSITION(part->segment, part->start) };
	size_t chunk_size = min(max(bytes.size / FEW_CHUNKS, MIN_CHUNK_SIZE), CHUNK_SIZE);
	size_t offset = part->start;
	bool swap = part->recording->swap;

	while (offset < part->limit && bytes.size - offset >= RECORD_HEADER_SIZE && !part->ret) {
		struct record record = record__at(bytes.data + offset, swap);
		u64 extent;

		if (unlikely(record.size < RECORD_HEADER_SIZE || record.size > bytes.size - offset))
			break;
		extent = record__extent(&record);
		if (likely(record.type == PERF_RECORD_SAMPLE)) {
			record__prefetch_following(&record);
			part__take_sample(part, &record);
			chunk.nr_samples++;
		} else {
			part->at_compressed = !part->expanded && record__is_compressed(&record);
			if (part->at_compressed || extent > bytes.size - offset)
				break;
			part__take_other(part, &record, POSITION(part->segment, offset));
		}
		offset += extent;
		if (POSITION(part->segment, offset) - chunk.start >=
		    (chunk.nr_samples < FEW_SAMPLES ? MAX_CHUNK_SIZE : chunk_size))
			part__end_chunk(part, &chunk, POSITION(part->segment, offset));
	}
	part__end_chunk(part, &chunk, POSITION(part->segment, offset));
	part->end = offset;
	part->stopped = offset < part->limit || offset == bytes.size || part->ret;
}

static void walk_part(void *parts, unsigned int worker __maybe_unused, size_t index)
{
	struct part part =
		((struct part *)parts)[index]; /* away from its neighbours' cache lines */

	part__walk(&part);
	((struct part *)parts)[index] = part;
}

static void part__exit(struct part *part)
{
	vec__exit(&part->chunks);
	vec__exit(&part->sideband);
	vec__exit(&part->user_records);
}

static int recording__take_part(struct recording *recording, const struct part *part)
{
	int ret = part->ret;

	vec__for_each(chunk, &part->chunks)
		vec__push(&recording->chunks, *chunk);
	vec__for_each(item, &part->sideband)
		vec__push(&recording->sideband, *item);
	vec__for_each(position, &part->user_records) {
		struct record record = recording__record(recording, *position);

		if (!ret)
			ret = recording__take_user_record(recording, &record, part->err);
	}
	for (size_t type = 0; type < RECORD_TYPE_MAX; type++)
		recording->counts[type] += part->counts[type];
	recording->nr_unknown += part->nr_unknown;
	recording->sampled_modes |= part->sampled_modes;
	recording->first_time = earlier(recording->first_time, part->first_time);
	recording->last_time = max(recording->last_time, part->last_time);
	return ret;
}

/* The first place from @offset on where many records seem to follow each other; or 0. */
static size_t guess_record_start(struct span bytes, bool swap, size_t offset)
{
	for (size_t last = offset + RECORD_MAX_SIZE; offset < last; offset += sizeof(u64)) {
		size_t at = offset;
		int found = 0;

		for (; found < CONVINCING_RECORDS && at + RECORD_HEADER_SIZE <= bytes.size;
		     found++) {
			struct record record = record__at(bytes.data + at, swap);

			if (!record_type__name(record.type) || !record.size ||
			    record.size % sizeof(u64))
				break;
			at += record.size;
		}
		if (found == CONVINCING_RECORDS)
			return offset;
	}
	return 0;
}

/* Returns how many parts it made. A pipe's events come among its records, so it is one. */
static size_t part__split(const struct part *whole, struct part parts[MAX_WORKERS])
{
	const struct recording *recording = whole->recording;
	struct span bytes = recording->segments.items[whole->segment].bytes;
	size_t wanted = recording->is_pipe || bytes.size < 2 * MIN_PART_SIZE ?
				1 :
				min(parallel__workers(), bytes.size / MIN_PART_SIZE),
	       nr = 1;

	parts[0] = *whole;
	for (size_t i = 1; i < wanted; i++) {
		size_t start = guess_record_start(bytes, recording->swap,
						  round_up(bytes.size / wanted * i, sizeof(u64)));

		if (!start)
			continue;
		parts[nr] = *whole;
		parts[nr].start = parts[nr - 1].limit = start;
		nr++;
	}
	parts[0].alone = nr == 1;
	return nr;
}

/* What to make of the bytes from @offset on, which are no whole record. */
static int recording__check_tail(struct recording *recording, const struct segment *segment,
				 size_t offset, struct error *err)
{
	size_t left = segment->bytes.size - offset;
	bool too_small =
		left >= RECORD_HEADER_SIZE &&
		load_u16(segment->bytes.data + offset + 6, recording->swap) < RECORD_HEADER_SIZE;

	if (!left || segment->maybe_cut)
		return 0;
	/* Whoever saved the pipe may have caught perf's own messages with it. */
	if (recording->is_pipe && left >= RECORD_HEADER_SIZE &&
	    !memcmp(segment->bytes.data + offset, "[ perf r", RECORD_HEADER_SIZE))
		return 0;
	if (too_small)
		return error__set(
			err, -EINVAL,
			"%s: the record at offset %#" PRIx64
			" is shorter than its header; cut the file there to read what comes before",
			recording->path, segment->file_offset + offset);
	diag__warn(recording->options.diag, "%s is cut short: using its whole records",
		   recording->path);
	return 0;
}

/* Sets *@compressed if it stopped at a compressed record, which it does unless @expanded. */
static int recording__scan_segment(struct recording *recording, size_t index, bool expanded,
				   bool *compressed, struct error *err)
{
	const struct segment segment = recording->segments.items[index];
	struct part whole = { .recording = recording,
			      .segment = index,
			      .start = 0,
			      .limit = segment.bytes.size,
			      .expanded = expanded,
			      .err = err };
	struct part parts[MAX_WORKERS];
	size_t nr = part__split(&whole, parts), offset = 0;
	bool stopped = false;
	int ret = 0;

	parallel__for(nr, nr, walk_part, parts);
	for (size_t i = 0; i < nr; i++) {
		if (!stopped && !ret && parts[i].start != offset) {
			whole.start = offset;
			whole.limit = parts[i].limit;
			part__exit(&parts[i]);
			parts[i] = whole;
			part__walk(&parts[i]);
		}
		if (!stopped && !ret) {
			ret = recording__take_part(recording, &parts[i]);
			offset = parts[i].end;
			stopped = parts[i].stopped;
			*compressed = parts[i].at_compressed;
		}
		part__exit(&parts[i]);
	}
	if (segment.mapped)
		file_map__release(segment.bytes.data, segment.bytes.size);
	if (ret)
		return ret;
	if (*compressed)
		return recording__expand(recording, index, offset, err);
	return recording__check_tail(recording, &segment, offset, err);
}

int recording__scan(struct recording *recording, struct error *err)
{
	bool compressed = false;
	u64 total = 0;
	int ret = 0;

	vec__for_each(segment, &recording->segments)
		total += segment->bytes.size;
	progress__begin(recording->options.progress, "Reading records", total);
	for (size_t i = 0; !ret && i < recording->segments.nr; i++)
		ret = recording__scan_segment(recording, i, compressed, &compressed, err);
	progress__end(recording->options.progress);
	keyed__sort(recording->sideband.items, recording->sideband.nr);
	return ret;
}
