// SPDX-License-Identifier: GPL-2.0-only
/* The containers of perf.data, and the events in them. */
#include "format/recording.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/str.h"
#include "format/recording-scan.h"

#define SECTION_SIZE	     16
#define OLD_HEADER_SIZE	     72
#define EVENT_TYPE_NAME_SIZE 64
#define SWEEP_SIZE	     (8 << 20)
/* How far behind the first of many threads the last may be. */
#define SWEEP_REACH	   (128 << 20)
#define BOOT_ID_LENGTH	   36
#define BOOT_ID_FIELD_SIZE 64

void recording__init(struct recording *recording, const char *name,
		     const struct recording_options *options)
{
	*recording = (struct recording){ .options = *options };
	recording->path = arena__strdup(&recording->arena, name);
	env__init(&recording->env, false);
}

void recording__drop_pieces(struct recording *recording)
{
	bundle__exit(&recording->bundle);
	recording->bundle = (struct bundle){ 0 };
	pieces__exit(&recording->pieces);
}

void recording__close(struct recording *recording)
{
	vec__for_each(evsel, &recording->evsels)
		vec__exit(&evsel->ids);
	vec__for_each(map, &recording->maps)
		file_map__close(map);
	vec__for_each(slice, &recording->slices) {
		recording__close(slice->own);
		free(slice->own);
		u64map__exit(&slice->busy_pids);
	}
	stream__close(&recording->stream);
	vec__exit(&recording->slices);
	vec__exit(&recording->evsels);
	vec__exit(&recording->maps);
	vec__exit(&recording->segments);
	vec__exit(&recording->chunks);
	vec__exit(&recording->sideband);
	u64map__exit(&recording->evsel_by_id);
	recording__drop_pieces(recording);
	env__exit(&recording->env);
	arena__exit(&recording->arena);
}

static int recording__damaged(const struct recording *recording, const char *what,
			      struct error *err)
{
	return error__set(err, -EINVAL, "%s: %s; the file is damaged, so record it again",
			  recording->path, what);
}

int recording__add_event(struct recording *recording, struct span attr, struct span ids,
			 struct error *err)
{
	struct cursor cur = cursor__make(ids.data, ids.size, recording->swap);
	struct evsel *evsel;

	if (attr.size < ATTR_MIN_SIZE || attr.size > 4096)
		return recording__damaged(recording,
					  "an event's attributes have an impossible size", err);
	if (recording->evsels.nr == MAX_EVENTS ||
	    recording->evsel_by_id.nr + ids.size / 8 > MAX_EVENT_IDS)
		return error__set(err, -E2BIG,
				  "%s: more than %d events or %d event ids; record fewer",
				  recording->path, MAX_EVENTS, MAX_EVENT_IDS);
	evsel = vec__add(&recording->evsels);
	evsel->index = evsel->leader = recording->evsels.nr - 1;
	evsel->raw_attr =
		(struct span){ arena__memdup(&recording->arena, attr.data, attr.size), attr.size };
	attr__decode(attr, recording->swap, &evsel->attr);
	evsel->name = attr__name(&evsel->attr, &recording->arena);
	while (cursor__left(&cur) >= sizeof(u64)) {
		u64 id = cursor__u64(&cur);
		u32 *slot = u64map__slot(&recording->evsel_by_id, id);

		if (*slot == NO_ID)
			vec__push(&evsel->ids, id);
		*slot = evsel->index;
	}
	if (!evsel->index || evsel->attr.mmap)
		recording->timed |=
			evsel->attr.sample_id_all && evsel__has(evsel, PERF_SAMPLE_TIME);
	return 0;
}

int recording__add_evsel(struct recording *recording, const struct evsel *evsel, struct error *err)
{
	struct span attr = { (const u8 *)&evsel->attr, sizeof(evsel->attr) };
	struct span ids = { (const u8 *)evsel->ids.items, evsel->ids.nr * sizeof(u64) };
	int ret = recording__add_event(recording, attr, ids, err);
	struct evsel *copy;

	if (ret)
		return ret;
	copy = vec__last(&recording->evsels);
	copy->name = evsel->name;
	copy->leader = evsel->leader;
	copy->nr_members = evsel->nr_members > 1 ? evsel->nr_members : 0;
	copy->group_name = evsel->group_name;
	return 0;
}

/* Every event of a recording keeps the id in the same place. */
const struct evsel *recording__find_evsel(const struct recording *recording,
					  const struct record *record)
{
	const struct evsel *first = recording->evsels.items;
	size_t words = (record->size - RECORD_HEADER_SIZE) / sizeof(u64), index;
	u64 type, id;
	u32 found;

	if (!recording->evsels.nr)
		return NULL;
	type = first->attr.sample_type;
	if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ||
	    (record->type != PERF_RECORD_SAMPLE && !first->attr.sample_id_all))
		return first;
	if (type & PERF_SAMPLE_IDENTIFIER)
		type = 0;
	if (record->type == PERF_RECORD_SAMPLE)
		index = __builtin_popcountll(type & (PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						     PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
	else
		index = words - 1 -
			__builtin_popcountll(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	if (index >= words)
		return NULL;
	id = load_u64(record->data + RECORD_HEADER_SIZE + index * sizeof(u64), record->swap);
	found = u64map__get(&recording->evsel_by_id, id);
	if (found != NO_ID)
		return &recording->evsels.items[found];
	/* Synthesized records have id 0, and a side-band event may not be listed. */
	return !id || record->type != PERF_RECORD_SAMPLE ? first : NULL;
}

const struct evsel *recording__decode(const struct recording *recording,
				      const struct record *record, struct sample *sample)
{
	const struct evsel *evsel = recording__evsel(recording, record);

	if (!evsel)
		return NULL;
	if (record->type == PERF_RECORD_SAMPLE)
		return sample__decode(evsel, record, sample) ? NULL : evsel;
	return sample_id__decode(evsel, record, sample) ? NULL : evsel;
}

void recording__name_event(struct recording *recording, struct evsel *evsel, const char *name,
			   size_t len)
{
	struct buf text = { 0 };

	buf__add_printable(&text, name, strnlen(name, len));
	if (text.len)
		evsel->name = arena__strndup(&recording->arena, text.data, text.len);
	buf__exit(&text);
}

void recording__name_event_type(struct recording *recording, struct cursor *entry)
{
	u64 config = cursor__u64(entry);
	size_t len = min(cursor__left(entry), EVENT_TYPE_NAME_SIZE);
	const char *name = (const char *)cursor__take(entry, len);

	vec__for_each(evsel, &recording->evsels) {
		if (evsel->attr.type == PERF_TYPE_TRACEPOINT && evsel->attr.config == config)
			recording__name_event(recording, evsel, name, len);
	}
}

static void recording__apply_event_desc(struct recording *recording)
{
	struct cursor cur = env__feature(&recording->env, FEATURE_EVENT_DESC);
	u32 nr = cursor__u32(&cur), attr_size = cursor__u32(&cur);

	for (u32 i = 0; i < nr && !cur.overrun; i++) {
		const char *name;
		const u8 *ids;
		u32 nr_ids, index = i;

		cursor__take(&cur, attr_size);
		nr_ids = cursor__u32(&cur);
		name = cursor__header_str(&cur);
		ids = cursor__take_array(&cur, nr_ids, sizeof(u64));
		if (ids && nr_ids &&
		    u64map__get(&recording->evsel_by_id, load_u64(ids, cur.swap)) != NO_ID)
			index = u64map__get(&recording->evsel_by_id, load_u64(ids, cur.swap));
		if (ids && index < recording->evsels.nr)
			recording__name_event(recording, &recording->evsels.items[index], name,
					      strlen(name));
	}
}

static void recording__apply_group_desc(struct recording *recording)
{
	struct cursor cur = env__feature(&recording->env, FEATURE_GROUP_DESC);
	u64 next_free = 0;

	for (u32 nr = cursor__u32(&cur); nr && !cur.overrun; nr--) {
		const char *name = cursor__header_str(&cur);
		u64 leader = cursor__u32(&cur), nr_members = cursor__u32(&cur);

		if (cur.overrun || !nr_members || leader < next_free ||
		    leader + nr_members > recording->evsels.nr)
			return;
		next_free = leader + nr_members;
		recording->evsels.items[leader].nr_members = nr_members;
		recording->evsels.items[leader].group_name = name;
		for (u64 i = leader; i < next_free; i++)
			recording->evsels.items[i].leader = leader;
	}
}

/* Reads an (offset, size) pair; false if that lies outside @file. */
static bool take_section(struct cursor *cur, struct span file, struct span *section)
{
	u64 offset = cursor__u64(cur), size = cursor__u64(cur);

	if (cur->overrun || (size && (offset > file.size || size > file.size - offset)))
		return false;
	*section = (struct span){ file.data + (size ? offset : 0), size };
	return true;
}

static int recording__read_attrs(struct recording *recording, struct span file, struct span attrs,
				 u64 entry_size, struct error *err)
{
	struct cursor cur = cursor__make(attrs.data, attrs.size, recording->swap);
	u64 id_bytes = 0;

	if (attrs.size && entry_size < ATTR_MIN_SIZE + SECTION_SIZE)
		return recording__damaged(recording, "the header gives an impossible attr_size",
					  err);
	while (cursor__left(&cur)) {
		struct span ids, attr = { .size = entry_size - SECTION_SIZE };
		int ret;

		attr.data = cursor__take(&cur, attr.size);
		if (!take_section(&cur, file, &ids) || (id_bytes += ids.size) > file.size)
			return recording__damaged(recording, "an event's ids lie outside it", err);
		ret = recording__add_event(recording, attr, ids, err);
		if (ret)
			return ret;
	}
	return 0;
}

/* Returns false if some are missing. *@end becomes the offset after the last. */
static bool recording__read_features(struct recording *recording, struct span file,
				     const u8 *bitmap, u64 *end)
{
	u64 table = recording->data_offset + recording->data_size;
	struct cursor cur = cursor__make(file.data + table, file.size - table, recording->swap);
	/* The bitmap is an array of the writer's longs, and every writer sets the hostname. */
	bool narrow = recording->swap != HOST_BIG_ENDIAN &&
		      !(load_u64(bitmap, recording->swap) & BIT(FEATURE_HOSTNAME)) &&
		      (load_u32(bitmap, recording->swap) & BIT(FEATURE_HOSTNAME));
	bool whole = true;

	for (size_t bit = 0; bit < FEATURE_BITS; bit++) {
		struct span data;

		if (narrow ? !(load_u32(bitmap + bit / 32 * 4, recording->swap) & BIT(bit % 32)) :
			     !(load_u64(bitmap + bit / 64 * 8, recording->swap) & BIT(bit % 64)))
			continue;
		if (take_section(&cur, file, &data)) {
			env__set_feature(&recording->env, bit, data);
			*end = max(*end, (u64)(data.data + data.size - file.data));
		} else {
			whole = false;
		}
	}
	return whole;
}

/* Takes the trailer whose magic is at @magic, unless that is only a part of some kept file. */
static bool recording__take_trailer(struct recording *recording, struct span file, u64 magic)
{
	const size_t entry_size = sizeof(u64) + SECTION_SIZE;
	u64 room = magic - recording->data_offset - recording->data_size, nr, table;
	bool is_last = magic + strlen(TRAILER_MAGIC) == file.size;
	struct cursor cur;
	struct span data;

	if (room < sizeof(u64) + entry_size)
		return false;
	nr = min(load_u64(file.data + magic - sizeof(u64), recording->swap),
		 (room - sizeof(u64)) / entry_size);
	table = magic - sizeof(u64) - nr * entry_size;
	/* The data of the last feature ends where the table begins. */
	cur = cursor__make(file.data + magic - sizeof(u64) - SECTION_SIZE, SECTION_SIZE,
			   recording->swap);
	if (!is_last &&
	    (!take_section(&cur, file, &data) || data.data + data.size != file.data + table))
		return false;
	cur = cursor__make(file.data + table, nr * entry_size, recording->swap);
	while (cursor__left(&cur)) {
		u64 number = cursor__u64(&cur);

		if (take_section(&cur, file, &data) && number >= FEATURE_BITS)
			env__set_feature(&recording->env, number, data);
	}
	return true;
}

/* Our own features begin with the boot id, or else with the bundle. */
static bool recording__begins_own_features(const struct recording *recording, struct span rest)
{
	struct cursor cur = cursor__make(rest.data, rest.size, recording->swap);

	if (rest.size < sizeof(u64))
		return false;
	if (!memcmp(rest.data, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)))
		return true;
	if (cursor__u32(&cur) != BOOT_ID_FIELD_SIZE)
		return false;
	for (size_t i = 0; i < BOOT_ID_LENGTH && cursor__left(&cur); i++) {
		u8 c = cursor__u8(&cur);

		if (c != '-' && hex_digit(c) < 0)
			return false;
	}
	return true;
}

/*
 * Returns false if a trailer was begun at @start, which follows the header's sections, and is not
 * whole. Other writers leave padding there, and anybody may append to a file.
 */
static bool recording__read_trailer(struct recording *recording, struct span file, u64 start)
{
	const size_t size = strlen(TRAILER_MAGIC);
	const u8 *end = file.data + file.size, *at = file.data + start;

	if (file.size - start >= size && !memcmp(end - size, TRAILER_MAGIC, size) &&
	    recording__take_trailer(recording, file, file.size - size))
		return true;
	if (!recording__begins_own_features(recording, (struct span){ at, end - at }))
		return true;
	for (; (at = memmem(at, end - at, TRAILER_MAGIC, size)); at += size) {
		if (recording__take_trailer(recording, file, at - file.data))
			return true;
	}
	return false;
}

static int recording__read_file_header(struct recording *recording, struct span file,
				       struct cursor *cur, struct error *err)
{
	u64 entry_size = cursor__u64(cur);
	struct span attrs, types = { 0 };
	const char *loss = NULL;
	struct cursor names;
	const u8 *bitmap;
	u64 end;
	int ret;

	if (!take_section(cur, file, &attrs))
		return recording__damaged(recording, "it ends before its events are described",
					  err);
	recording->data_offset = cursor__u64(cur);
	recording->data_size = cursor__u64(cur);
	take_section(cur, file, &types);
	if (cur->overrun || recording->data_offset > file.size)
		return recording__damaged(recording, "it ends before its first record", err);
	bitmap = cursor__take(cur, FEATURE_BITS / 8);
	ret = recording__read_attrs(recording, file, attrs, entry_size, err);
	if (ret)
		return ret;
	names = cursor__make(types.data, min(types.size, (size_t)1 << 20), recording->swap);
	while (cursor__left(&names))
		recording__name_event_type(recording, &names);

	/* Events that were added late are described after the features. */
	end = max(recording->data_offset + recording->data_size,
		  (u64)(attrs.data + attrs.size - file.data));
	if (recording->data_size > file.size - recording->data_offset)
		loss = "is cut short";
	else if (!recording->data_size)
		loss = "was not finished by its writer";
	if (loss) {
		recording->data_size = file.size - recording->data_offset;
		diag__warn(
			recording->options.diag,
			"%s %s: using its whole records, without the header's build-ids and descriptions",
			recording->path, loss);
	} else if (bitmap && !recording__read_features(recording, file, bitmap, &end)) {
		diag__warn(
			recording->options.diag,
			"%s is cut short: every record is there, but not all of the header's build-ids and descriptions",
			recording->path);
	} else if (!recording__read_trailer(recording, file, end)) {
		diag__warn(
			recording->options.diag,
			"%s is cut short: every record is there, but not the files that were kept with it; copy it again",
			recording->path);
	}
	vec__push(&recording->segments,
		  (struct segment){
			  .bytes = { file.data + recording->data_offset, recording->data_size },
			  .file_offset = recording->data_offset,
			  .mapped = true,
			  .maybe_cut = loss });
	return 0;
}

static int recording__read_header(struct recording *recording, struct span file, struct error *err)
{
	struct cursor cur = cursor__make(file.data, file.size, false);
	u64 magic = cursor__u64(&cur), size;

	if (!file.size)
		return error__set(err, -EINVAL, "%s: it is empty; make a recording with 'record'",
				  recording->path);
	if (magic != PERF_MAGIC && magic != __builtin_bswap64(PERF_MAGIC))
		return error__set(err, -EINVAL,
				  "%s: not a perf.data file; name a recording with -i",
				  recording->path);
	cur.swap = recording->swap = recording->env.swap = magic != PERF_MAGIC;
	size = cursor__u64(&cur);
	if (size == PERF_PIPE_HEADER_SIZE) {
		recording->is_pipe = true;
		vec__push(&recording->segments,
			  (struct segment){ .bytes = { cur.pos, cursor__left(&cur) },
					    .file_offset = size,
					    .mapped = true });
		return 0;
	}
	if (size < OLD_HEADER_SIZE || size > file.size)
		return recording__damaged(recording, "its header is incomplete", err);
	cur = cursor__sub(&cur, size - PERF_PIPE_HEADER_SIZE);
	return recording__read_file_header(recording, file, &cur, err);
}

/* Takes @fd over. Of a stream that is followed, *@bytes is just the header. */
static int recording__map_stream(struct recording *recording, int fd, struct file_map *map,
				 struct span *bytes)
{
	struct stream *stream = &recording->stream;
	int ret = stream__open(stream, fd, recording->options.follow_after_ms);

	recording->mtime = time(NULL);
	if (!ret)
		ret = file_map__from_fd(map, stream->spool);
	*bytes = (struct span){ map->data, stream->following ? stream->header_size : map->size };
	if (!stream->following)
		stream__close(stream);
	return ret;
}

static int recording__map(struct recording *recording, const char *path, bool may_stream,
			  struct span *bytes, struct error *err)
{
	struct file_map map = { 0 };
	struct stat st;
	int ret, fd;

	if (!strcmp(path, "-"))
		fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
	else if (may_stream && !stat(path, &st) && S_ISFIFO(st.st_mode))
		fd = open(path, O_RDONLY | O_CLOEXEC);
	else if ((fd = file__open_regular(path, NULL)) < 0)
		errno = -fd;
	if (fd < 0 || fstat(fd, &st)) {
		ret = error__errno();
		return error__set(err, ret, "%s: %s; %s", path,
				  ret == -ENODEV ? "not a regular file" : strerror(-ret),
				  ret == -EACCES ?
					  "read it as its owner" :
					  "make a recording with 'record', or name another");
	}
	if (S_ISREG(st.st_mode) && !recording->options.force && st.st_uid &&
	    st.st_uid != geteuid()) {
		close(fd);
		return error__set(
			err, -EPERM,
			"%s: not owned by the current user or root; use -f to read it anyway",
			path);
	}
	if (!recording->mtime)
		recording->mtime = st.st_mtime;
	if (S_ISREG(st.st_mode) || isatty(fd)) {
		ret = S_ISREG(st.st_mode) ? file_map__from_fd(&map, fd) : -ENOTTY;
		file_map__expect_reading(&map);
		*bytes = (struct span){ map.data, map.size };
		close(fd);
	} else {
		ret = recording__map_stream(recording, fd, &map, bytes);
	}
	if (ret == -ENOMEM)
		out_of_address_space(path);
	if (ret)
		return error__set(err, ret, "%s: cannot read it: %s; a pipe needs room in $TMPDIR",
				  path, strerror(-ret));
	vec__push(&recording->maps, map);
	return 0;
}

/* Beside the header in "data" lie a file of records for each thread, and the kernel's text. */
static int recording__add_directory(struct recording *recording, struct error *err)
{
	static const char *const kernel_files[] = { "kallsyms", "modules", "kcore" };
	struct span bytes;
	int ret;

	for (size_t i = 0; i < ARRAY_SIZE(kernel_files); i++) {
		const char *path = arena__printf(&recording->arena, "%s/kcore_dir/%s",
						 recording->path, kernel_files[i]);

		if (!recording__map(recording, path, false, &bytes, NULL))
			bundle__set(&recording->bundle, kernel_files[i], bytes);
	}
	for (unsigned int i = 0;; i++) {
		const char *path =
			arena__printf(&recording->arena, "%s/data.%u", recording->path, i);

		ret = recording__map(recording, path, false, &bytes, err);
		if (ret)
			return ret == -ENOENT ? 0 : ret;
		vec__push(&recording->segments,
			  (struct segment){ .bytes = bytes,
					    .mapped = true,
					    .maybe_cut = recording->segments.items[0].maybe_cut });
	}
}

int recording__open(struct recording *recording, const char *path,
		    const struct recording_options *options, struct error *err)
{
	struct error problem;
	struct span file;
	struct stat st;
	int ret;

	recording__init(recording, path, options);
	recording->is_directory = strcmp(path, "-") && !stat(path, &st) && S_ISDIR(st.st_mode);
	if (recording->is_directory)
		path = arena__printf(&recording->arena, "%s/data", path);
	ret = recording__map(recording, path, !recording->is_directory, &file, err);
	if (ret)
		return ret;
	ret = recording__read_header(recording, file, err);
	if (!ret && recording->is_directory)
		ret = recording__add_directory(recording, err);
	if (!ret && (recording->is_pipe || !options->header_only))
		ret = recording__scan(recording, err);
	if (ret)
		return ret;

	if (recording->stream.following)
		recording->last_time = stream__peek_time(&recording->stream, recording);
	recording__apply_event_desc(recording);
	recording__apply_group_desc(recording);
	if (env__has(&recording->env, FEATURE_BUNDLE) &&
	    bundle__parse(&recording->bundle, recording->env.features[FEATURE_BUNDLE], &problem))
		diag__warn(options->diag, "%s: %s", recording->path, problem.text);
	return 0;
}

int recording__set_batch(struct recording *recording, struct span records, struct error *err)
{
	recording->segments.nr = recording->chunks.nr = recording->sideband.nr = 0;
	vec__push(&recording->segments,
		  (struct segment){ .bytes = records,
				    .file_offset = recording->stream.batch_offset });
	return recording__scan(recording, err);
}

void recording__release(const struct recording *recording, const struct chunk *chunk)
{
	const struct segment *segment = &recording->segments.items[chunk->start >> POSITION_BITS];
	u64 start = chunk->start % BIT(POSITION_BITS), end = start + (chunk->end - chunk->start);

	if (!segment->mapped)
		return;
	file_map__release(segment->bytes.data + start, end - start);
	/* Touching a chunk maps pages of its released neighbours too, so a sweep follows behind. */
	if (start / SWEEP_SIZE != end / SWEEP_SIZE && end / SWEEP_SIZE >= 3)
		file_map__release(segment->bytes.data + (end / SWEEP_SIZE - 3) * SWEEP_SIZE,
				  SWEEP_SIZE);
}

void recording__release_in_turn(const struct recording *recording, const struct chunk *chunk)
{
	const struct segment *segment = &recording->segments.items[chunk->start >> POSITION_BITS];
	u64 start = chunk->start % BIT(POSITION_BITS), end = start + (chunk->end - chunk->start);
	bool is_last = end == segment->bytes.size;

	/* What a slow thread leaves behind at the end of each of many segments would add up. */
	if (segment != vec__last(&recording->segments))
		recording__release(recording, chunk);
	else if (segment->mapped && (is_last || start / SWEEP_SIZE != end / SWEEP_SIZE))
		file_map__release_passed(segment->bytes, start - min(start, SWEEP_REACH),
					 is_last ? end + FILE_PAGE_SIZE : end);
}
