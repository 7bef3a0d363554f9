// SPDX-License-Identifier: GPL-2.0-only
#include "rewrite/rewriter.h"

#include <byteswap.h>

struct copy {
	struct rewriter *rewriter;
	const struct recording *recording;
	struct writer writer;
	size_t next_insertion;
	struct buf edited;
};

/* perf refuses attributes that are larger than its own, even if all that it lacks is zero. */
static struct span shortest_attr(struct arena *arena, struct span attr, bool swap)
{
	u32 size = attr.size;
	u8 *copy;

	while (size > PERF_ATTR_SIZE_VER7 && size % sizeof(u64) == 0 &&
	       !load_u64(attr.data + size - sizeof(u64), false))
		size -= sizeof(u64);
	if (size == attr.size)
		return attr;
	copy = arena__memdup(arena, attr.data, size);
	attr = (struct span){ copy, size };
	size = load_u32(&size, swap);
	memcpy(copy + offsetof(struct perf_event_attr, size), &size, sizeof(size));
	return attr;
}

void rewriter__init(struct rewriter *rewriter, const struct session *session)
{
	const struct recording *recording = &session->recording;

	*rewriter = (struct rewriter){ .session = session };
	rewriter->attrs =
		arena__alloc(&rewriter->arena, recording->evsels.nr * sizeof(*rewriter->attrs));
	vec__for_each(evsel, &recording->evsels)
		rewriter->attrs[evsel->index] =
			shortest_attr(&rewriter->arena, evsel->raw_attr, recording->swap);
	for (u32 i = 0; i < recording->bundle.members.nr; i++)
		bundle__set(&rewriter->bundle, strpool__str(&recording->bundle.names, i),
			    recording->bundle.members.items[i]);
}

void rewriter__exit(struct rewriter *rewriter)
{
	bundle__exit(&rewriter->bundle);
	u64map__exit(&rewriter->dropped);
	vec__exit(&rewriter->build_ids);
	vec__exit(&rewriter->insertions);
	buf__exit(&rewriter->inserted);
	arena__exit(&rewriter->arena);
}

static void encode_build_id(const struct build_id_entry *entry, bool swap, struct buf *out)
{
	size_t start = out->len;
	u32 words[3];

	build_id_entry__encode(entry, out);
	if (!swap)
		return;
	/* The type, the two halves of misc and size, and the pid. */
	memcpy(words, out->data + start, sizeof(words));
	words[0] = bswap_32(words[0]);
	words[1] = bswap_32(words[1] << 16 | words[1] >> 16);
	words[2] = bswap_32(words[2]);
	memcpy(out->data + start, words, sizeof(words));
}

static void copy__add_events(struct copy *copy)
{
	const struct recording *recording = copy->recording;
	struct writer_event *events = xcalloc(recording->evsels.nr, sizeof(*events));
	struct buf desc = { 0 };

	vec__for_each(evsel, &recording->evsels) {
		events[evsel->index] =
			(struct writer_event){ .attr = copy->rewriter->attrs[evsel->index],
					       .ids = evsel->ids.items,
					       .nr_ids = evsel->ids.nr,
					       .name = evsel->name };
		writer__add_event(&copy->writer, &events[evsel->index]);
	}
	writer__encode_event_desc(&desc, events, recording->evsels.nr, recording->swap);
	writer__add_feature(&copy->writer, FEATURE_EVENT_DESC, buf__span(&desc));
	buf__exit(&desc);
	free(events);
}

static void copy__add_bundle(struct copy *copy)
{
	const struct bundle *bundle = &copy->rewriter->bundle;
	struct buf head = { 0 };

	bundle__encode_header(&head);
	for (u32 i = 0; i < bundle->members.nr; i++) {
		struct span data = bundle->members.items[i];

		if (!data.data)
			continue;
		bundle__encode_member_header(&head, strpool__str(&bundle->names, i), data.size);
		writer__add_feature(&copy->writer, FEATURE_BUNDLE, buf__span(&head));
		writer__borrow_feature(&copy->writer, FEATURE_BUNDLE, data);
		writer__add_feature(&copy->writer, FEATURE_BUNDLE,
				    (struct span){ (const u8 *)"\0\0\0\0\0\0\0", -data.size % 8 });
		head.len = 0;
	}
	buf__exit(&head);
}

static void copy__add_features(struct copy *copy)
{
	const struct env *env = &copy->recording->env;
	static const u8 no_entries[sizeof(u64)];

	for (int bit = 1; bit < FEATURE_MAX; bit++) {
		if (!env__has(env, bit) || bit == FEATURE_BUILD_ID || bit == FEATURE_EVENT_DESC ||
		    bit == FEATURE_COMPRESSED || bit == FEATURE_DIR_FORMAT || bit == FEATURE_BUNDLE)
			continue;
		if (!env->swap && (bit == FEATURE_BPF_PROG_INFO || bit == FEATURE_BPF_BTF))
			continue;
		/* The index of AUX data holds file offsets; without it a reader finds the data
		 * itself. */
		writer__borrow_feature(&copy->writer, bit,
				       bit == FEATURE_AUXTRACE ?
					       (struct span){ no_entries, sizeof(no_entries) } :
					       env->features[bit]);
	}
	copy__add_bundle(copy);
}

static int copy__begin(struct copy *copy)
{
	const struct recording *recording = copy->recording;
	struct buf ids = { 0 };
	int ret;

	vec__for_each(entry, &recording->env.build_ids)
		encode_build_id(entry, recording->swap, &ids);
	vec__for_each(entry, &copy->rewriter->build_ids)
		encode_build_id(entry, recording->swap, &ids);
	copy__add_events(copy);
	copy__add_features(copy);
	if (ids.len && !copy->writer.options.pipe)
		writer__add_feature(&copy->writer, FEATURE_BUILD_ID, buf__span(&ids));
	ret = writer__begin(&copy->writer);
	bpf_store__write(recording->env.bpf, &copy->writer);
	if (ids.len && copy->writer.options.pipe) {
		writer__add_feature(&copy->writer, FEATURE_BUILD_ID, buf__span(&ids));
		ret = writer__send_features(&copy->writer);
	}
	buf__exit(&ids);
	return ret;
}

/* Whether the new header, or the edited samples, say what this record did. */
static bool copy__is_superseded(const struct copy *copy, const struct record *record)
{
	switch (record->type) {
	case RECORD_HEADER_ATTR:
	case RECORD_HEADER_EVENT_TYPE:
	case RECORD_HEADER_TRACING_DATA:
	case RECORD_HEADER_BUILD_ID:
	case RECORD_HEADER_FEATURE:
		return true;
	case RECORD_FINISHED_ROUND: /* one thread's rounds say nothing about another's records */
		return copy->recording->is_directory;
	case RECORD_CALLCHAIN_DEFERRED:
		return copy->rewriter->edit_sample;
	default:
		return false;
	}
}

static bool copy__is_due(const struct copy *copy, u64 key)
{
	return copy->next_insertion < copy->rewriter->insertions.nr &&
	       copy->rewriter->insertions.items[copy->next_insertion].key <= key;
}

static void copy__insert(struct copy *copy, u64 key)
{
	for (; copy__is_due(copy, key); copy->next_insertion++) {
		const struct insertion *insertion =
			&copy->rewriter->insertions.items[copy->next_insertion];

		writer__write(&copy->writer, copy->rewriter->inserted.data + insertion->offset,
			      insertion->size);
	}
}

static u64 copy__key(const struct copy *copy, const struct record *record, u64 position)
{
	struct sample sample;

	if (!copy->recording->timed)
		return position;
	if (record->type > RECORD_CALLCHAIN_DEFERRED || !copy__is_due(copy, UINT64_MAX) ||
	    !recording__decode(copy->recording, record, &sample))
		return 0;
	return recording__order_key(copy->recording, sample.time);
}

static void copy__range(struct copy *copy, u64 from, u64 to)
{
	if (from < to)
		writer__write(&copy->writer, recording__bytes(copy->recording, from), to - from);
}

static void copy__chunk(struct copy *copy, const struct chunk *chunk)
{
	const struct rewriter *rewriter = copy->rewriter;
	u64 copied = chunk->start;
	struct record record;

	for (u64 position = chunk->start; position < chunk->end;
	     position += record__extent(&record)) {
		bool replaced;
		u64 key;

		record = recording__record(copy->recording, position);
		key = copy__key(copy, &record, position);
		copy->edited.len = 0;
		if (record.type == PERF_RECORD_SAMPLE)
			replaced = rewriter->edit_sample &&
				   rewriter->edit_sample(rewriter->ctx, &record, position,
							 &copy->edited);
		else
			replaced = copy__is_superseded(copy, &record) ||
				   u64map__get(&rewriter->dropped, position) != NO_ID;
		if (!replaced && record.size % 8 && record.type >= RECORD_USER_TYPE_START &&
		    record.type != RECORD_AUXTRACE) {
			writer__encode_padded(&copy->edited,
					      (struct span){ record.data, record.size },
					      record.swap);
			replaced = true;
		}
		if (!replaced && !copy__is_due(copy, key) && record.type != RECORD_AUXTRACE)
			continue;
		copy__range(copy, copied, position);
		copy__insert(copy, key);
		copied = position +
			 (replaced || record.type == RECORD_AUXTRACE ? record__extent(&record) : 0);
		if (copy->edited.len)
			writer__write(&copy->writer, copy->edited.data, copy->edited.len);
		if (record.type == RECORD_AUXTRACE)
			writer__write_plain(&copy->writer, record.data, record__extent(&record));
	}
	copy__range(copy, copied, chunk->end);
	recording__release(copy->recording, chunk);
}

int rewriter__check_output(const struct recording *recording, const char *path, struct error *err)
{
	__autofree char *header =
		xasprintf(recording->is_directory ? "%s/data" : "%s",
			  strcmp(recording->path, "-") ? recording->path : "/dev/stdin");
	struct stat in, out;

	vec__for_each(slice, &recording->slices) {
		if (rewriter__check_output(slice->own, path, err))
			return -EINVAL;
	}
	if (!stat(header, &in) && !stat(strcmp(path, "-") ? path : "/dev/stdout", &out) &&
	    S_ISREG(in.st_mode) && in.st_dev == out.st_dev && in.st_ino == out.st_ino)
		return error__set(err, -EINVAL,
				  "%s: the output would replace the input; give it another name",
				  path);
	return 0;
}

int rewriter__write(struct rewriter *rewriter, const char *path, struct error *err)
{
	const struct recording *recording = &rewriter->session->recording;
	struct progress *progress = recording->options.progress;
	struct copy copy = { .rewriter = rewriter, .recording = recording };
	struct out_file out;
	int ret = rewriter__check_output(recording, path, err);

	if (ret)
		return ret;
	ret = out_file__open(&out, path, 0600, err);
	if (ret)
		return ret;
	writer__init(&copy.writer, out.fd,
		     (struct writer_options){ .pipe = !out.temp,
					      .swap = recording->swap,
					      .zstd_level = rewriter->zstd_level });
	ret = copy__begin(&copy);
	progress__begin(progress, "Writing records", recording->chunks.nr);
	for (size_t i = 0; i < recording->chunks.nr && !copy.writer.error; i++) {
		copy__chunk(&copy, &recording->chunks.items[i]);
		progress__advance(progress, 1);
	}
	progress__end(progress);
	copy__insert(&copy, UINT64_MAX);
	if (!ret)
		ret = copy.writer.error;
	if (!ret)
		ret = writer__finish(&copy.writer);
	writer__exit(&copy.writer);
	buf__exit(&copy.edited);
	if (!ret)
		return out_file__commit(&out, err);
	out_file__abort(&out);
	return error__set(err, ret, "%s: cannot write: %s; choose another output or make room",
			  path, strerror(-ret));
}
