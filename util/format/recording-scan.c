// SPDX-License-Identifier: GPL-2.0-only
/* The one serial walk over a recording's record headers. */
#include "format/recording-scan.h"

#include <unistd.h>

#define CHUNK_SIZE	  (1 << 20)
#define PREFETCH_RECORDS  8
#define EVENT_UPDATE_NAME 2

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

/* The records that stand in for the header, above all in a pipe. */
static int recording__take_user_record(struct recording *recording, const struct record *record,
				       struct error *err)
{
	struct cursor cur = record__body(record);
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
		/* The list ends with an empty feature, one past the last that its writer knows. */
		if (word && (cursor__left(&cur) || word <= FEATURE_STAT))
			env__set_feature(&recording->env, word,
					 (struct span){ cur.pos, cursor__left(&cur) });
		break;
	case RECORD_EVENT_UPDATE:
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

	ret = ret ?: file_map__from_fd(&map, fd);
	if (fd >= 0)
		close(fd);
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

static void recording__end_chunk(struct recording *recording, struct chunk *chunk, u64 end)
{
	chunk->end = end;
	if (chunk->end > chunk->start) {
		vec__push(&recording->chunks, *chunk);
		recording->counts[PERF_RECORD_SAMPLE] += chunk->nr_samples;
		recording__release(recording, chunk);
		progress__advance(recording->options.progress, chunk->end - chunk->start);
	}
	*chunk = (struct chunk){ .start = end };
}

static inline void recording__note_sample_time(struct recording *recording,
					       const struct record *record)
{
	const struct evsel *evsel = recording__evsel(recording, record);
	u64 type = evsel ? evsel->attr.sample_type : 0, time;
	size_t offset = RECORD_HEADER_SIZE +
			sizeof(u64) * (!!(type & PERF_SAMPLE_IDENTIFIER) +
				       !!(type & PERF_SAMPLE_IP) + !!(type & PERF_SAMPLE_TID));

	if (!(type & PERF_SAMPLE_TIME) || offset + sizeof(u64) > record->size)
		return;
	time = load_u64(record->data + offset, record->swap);
	/* Less one, so that the zero that it starts from is never the least. */
	recording->first_time = min(recording->first_time - 1, time - 1) + 1;
	recording->last_time = max(recording->last_time, time);
}

static int recording__take_other(struct recording *recording, const struct record *record,
				 u64 position, struct error *err)
{
	struct sample id;

	if (!record_type__name(record->type)) {
		recording->nr_unknown++;
		return 0;
	}
	recording->counts[record->type]++;
	if (record->type >= RECORD_USER_TYPE_START)
		return recording__take_user_record(recording, record, err);
	vec__push(&recording->sideband,
		  (struct keyed){ recording__decode(recording, record, &id) ?
					  recording__order_key(recording, id.time) :
					  0,
				  position });
	return 0;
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
	struct chunk chunk = { .start = POSITION(index, 0) };
	size_t offset = 0, size = segment.bytes.size;
	int ret = 0;

	*compressed = false;
	while (!ret && size - offset >= RECORD_HEADER_SIZE) {
		struct record record = record__at(segment.bytes.data + offset, recording->swap);
		u64 extent;

		if (unlikely(record.size < RECORD_HEADER_SIZE || record.size > size - offset))
			break;
		extent = record__extent(&record);
		if (likely(record.type == PERF_RECORD_SAMPLE)) {
			/* Each header's place depends on the last, but samples tend to be alike. */
			__builtin_prefetch(record.data +
					   min(PREFETCH_RECORDS * extent + 1024 * (extent < 1024),
					       size - offset));
			recording__note_sample_time(recording, &record);
			recording->sampled_modes |= 1 << record__cpumode(&record);
			chunk.nr_samples++;
		} else {
			*compressed = !expanded && (record.type == RECORD_COMPRESSED ||
						    record.type == RECORD_COMPRESSED2);
			if (*compressed || extent > size - offset)
				break;
			ret = recording__take_other(recording, &record, POSITION(index, offset),
						    err);
		}
		offset += extent;
		if (POSITION(index, offset) - chunk.start >= CHUNK_SIZE)
			recording__end_chunk(recording, &chunk, POSITION(index, offset));
	}
	recording__end_chunk(recording, &chunk, POSITION(index, offset));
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
