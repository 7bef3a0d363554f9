// SPDX-License-Identifier: GPL-2.0-only
#include "profile/session.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "format/perf-map.h"
#include "host/process.h"
#include "object/buildid-cache.h"
#include "profile/origin.h"

static const char *find_root(s32 pid, struct arena *arena)
{
	__autofree char *root = process__is_contained(pid) ? process__root_path(pid) : NULL;

	return root ? arena__strdup(arena, root) : NULL;
}

static s64 date_perf_map(s32 pid)
{
	char path[40];
	struct stat st;

	snprintf(path, sizeof(path), PERF_MAP_PATH_FORMAT, pid);
	return stat(path, &st) ? 0 : st.st_mtime;
}

static void session__init_machine(struct session *session, const struct session_options *options)
{
	const struct env *env = &session->recording.env;
	struct locator *locator = &session->locator;
	char *dir = options->buildid_dir  ? xstrdup(options->buildid_dir) :
		    options->machine.live ? buildid_cache__default_dir() :
		    buildid_cache__dir_beside(session->recording.path) ?:
									 buildid_cache__default_dir();
	struct machine_options machine = options->machine;
	struct utsname host;

	if (dir) {
		buf__puts(&session->buildid_dir, dir);
		locator->buildid_dir = buf__str(&session->buildid_dir);
	}
	free(dir);
	locator->no_source_maps = options->no_source_maps;
	locator->symfs = options->symfs && *options->symfs && strcmp(options->symfs, "/") ?
				 options->symfs :
				 NULL;
	locator->live = session->recording.stream.following;
	locator->debuginfod = options->debuginfod;
	locator->bundle = &session->recording.bundle;
	locator->progress = options->recording.progress;
	machine.origin = recording__find_origin(&session->recording, machine.live);
	machine.find_root = find_root;
	machine.date_perf_map = date_perf_map;
	machine__init(&session->machine, &session->recording, locator, &machine);
	locator->foreign = !machine.origin.same_boot &&
			   (uname(&host) || strcmp(host.release, env->os_release) ||
			    strcmp(host.machine, env->arch));
}

static void session__init_slice_locators(struct session *session)
{
	const struct recording *recording = &session->recording;

	session->slice_locators = xcalloc(recording->slices.nr, sizeof(*session->slice_locators));
	for (size_t i = 0; i < recording->slices.nr; i++) {
		struct locator *locator = &session->slice_locators[i];

		*locator = session->locator;
		debuginfod__init(&locator->downloads);
		locator->bundle = &recording->slices.items[i].own->bundle;
	}
}

static void session__note_cgroup(struct session *session, struct cursor *cur)
{
	u64 id = cursor__u64(cur);
	const char *path = cursor__str(cur);

	if (!cur->overrun)
		*u64map__slot(&session->cgroup_by_id, id) =
			strpool__intern(&session->cgroups, path, strlen(path));
}

void session__add_cgroup(const struct session *session, u64 id, struct buf *out)
{
	u32 index = u64map__get(&session->cgroup_by_id, id);
	const char *path = index == NO_ID ? "unknown" : strpool__str(&session->cgroups, index);

	buf__add_printable(out, path, strlen(path));
}

static void session__note_record(struct session *session, const struct record *record, size_t index)
{
	struct cursor cur = record__body(record);
	struct sample id;

	switch (record->type) {
	case PERF_RECORD_LOST:
		cursor__u64(&cur);
		session->lost_records += cursor__u64(&cur);
		session->lost_chunks++;
		break;
	case PERF_RECORD_LOST_SAMPLES:
		session->lost_samples += cursor__u64(&cur);
		break;
	case PERF_RECORD_CGROUP:
		session__note_cgroup(session, &cur);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		if (recording__decode(&session->recording, record, &id))
			*u64map__slot(&session->deferred,
				      hash_pair(cursor__u64(&cur), (u32)id.tid)) = index;
		break;
	default:
		break;
	}
}

/* A sample that reads counters has their totals, so each must be set against the one before. */
static void session__find_deltas(struct session *session, size_t first_chunk, size_t end_chunk)
{
	const struct recording *recording = &session->recording;
	VEC(struct keyed) order = { 0 };
	struct read_value read;
	struct sample sample;

	for (size_t i = first_chunk; i < end_chunk; i++) {
		const struct chunk *chunk = &recording->chunks.items[i];
		struct record record;

		for (u64 position = chunk->start; position < chunk->end;
		     position += record__extent(&record)) {
			record = recording__record(recording, position);
			if (record.type == PERF_RECORD_SAMPLE &&
			    recording__decode(recording, &record, &sample) && sample.read.size)
				vec__push(&order, (struct keyed){ recording__order_key(recording,
										       sample.time),
								  position });
		}
	}
	keyed__sort(order.items, order.nr);
	vec__for_each(item, &order) {
		struct record record = recording__record(recording, item->value);
		const struct evsel *evsel = recording__decode(recording, &record, &sample);

		*u64map__slot(&session->deltas_by_position, item->value) = session->deltas.nr;
		for (size_t i = 0; sample__read_value(evsel, &sample, i, &read); i++)
			vec__push(&session->deltas,
				  read_totals__advance(&session->counters, &read, evsel, &sample));
	}
	vec__exit(&order);
}

/* A sample without a time comes after all that is before it in the file. */
static void session__place_untimed(struct session *session)
{
	const struct recording *recording = &session->recording;
	bool mixed = false;

	vec__for_each(evsel, &recording->evsels)
		mixed |= recording->timed && !evsel__has(evsel, PERF_SAMPLE_TIME);
	session->untimed.nr = 0;
	for (size_t i = 0; mixed && i < recording->sideband.nr; i++)
		vec__push(&session->untimed,
			  (struct keyed){ recording->sideband.items[i].value, i + 1 });
	keyed__sort(session->untimed.items, session->untimed.nr);
	for (size_t i = 1; i < session->untimed.nr; i++)
		session->untimed.items[i].value =
			max(session->untimed.items[i].value, session->untimed.items[i - 1].value);
}

struct when session__when_untimed(const struct session *session, u64 position)
{
	size_t before = vec__count_at_most(&session->untimed, key, position);
	u32 nr = before ? session->untimed.items[before - 1].value : 0;

	return (struct when){ session->first_moment + nr,
			      nr ? session->recording.sideband.items[nr - 1].key : 0 };
}

/* Applies the side-band records from @first to @end, and returns how many were malformed. */
static size_t session__apply_records(struct session *session, size_t first, size_t end,
				     size_t first_chunk)
{
	const struct recording *recording = &session->recording;
	size_t malformed = 0, released = first_chunk;

	for (size_t i = first; i < end; i++) {
		const struct keyed *item = &recording->sideband.items[i];
		struct record record = recording__record(recording, item->value);
		size_t chunk = vec__count_at_most(&recording->chunks, start, item->value);

		malformed +=
			machine__apply(&session->machine, &record, item->key, item->value) != 0;
		session__note_record(session, &record, i);
		/* Each record that is touched brings its neighbouring pages in. */
		for (; released + 8 < chunk; released++)
			recording__release(recording, &recording->chunks.items[released]);
	}
	return malformed;
}

static size_t session__apply_slices(struct session *session)
{
	const struct recording *recording = &session->recording;
	size_t malformed = 0;

	for (size_t i = 0; i < recording->slices.nr; i++) {
		const struct recording_slice *slice = &recording->slices.items[i];
		u64 lost_records = session->lost_records, lost_samples = session->lost_samples;
		size_t start = slice->first_sideband;

		session__apply_records(session, start, start + 1, slice->first_chunk);
		machine__begin_slice(&session->machine, slice, &session->slice_locators[i]);
		malformed += session__apply_records(session, start + 1, slice->end_sideband,
						    slice->first_chunk);
		session->lost_in_slices += max(session->lost_records - lost_records,
					       session->lost_samples - lost_samples);
		for (size_t chunk = slice->first_chunk; chunk < slice->end_chunk; chunk++)
			recording__release(recording, &recording->chunks.items[chunk]);
	}
	return malformed;
}

/* Each slice counts from 0. */
static void session__find_all_deltas(struct session *session)
{
	const struct recording *recording = &session->recording;

	if (!recording->slices.nr)
		session__find_deltas(session, 0, recording->chunks.nr);
	vec__for_each(slice, &recording->slices) {
		read_totals__exit(&session->counters);
		session__find_deltas(session, slice->first_chunk, slice->end_chunk);
	}
}

static void session__apply_sideband(struct session *session, bool wants_names)
{
	const struct recording *recording = &session->recording;
	size_t malformed;

	session->first_moment = session->machine.now.moment;
	malformed = recording->slices.nr ?
			    session__apply_slices(session) :
			    session__apply_records(session, 0, recording->sideband.nr, 0);
	if (wants_names)
		head_start__begin(&session->head_start, &session->machine);
	machine__freeze(&session->machine);
	session__place_untimed(session);
	if (malformed)
		diag__warn(
			recording->options.diag,
			"%s: skipped %zu malformed records about mappings and threads, so some names may be missing",
			recording->path, malformed);
	if (recording__any_event_has(recording, PERF_SAMPLE_READ))
		session__find_all_deltas(session);
}

/* Builds the machine of a recording that has just been opened. */
static int session__load(struct session *session, const struct session_options *options,
			 struct error *err)
{
	const struct recording *recording = &session->recording;
	const char *path = recording->path;

	if (!recording->evsels.nr &&
	    (recording->sideband.nr || recording->counts[PERF_RECORD_SAMPLE]))
		return error__set(err, -EINVAL,
				  "%s: it has records but describes no event; record it again",
				  path);
	if (recording->sideband.nr >= UINT32_MAX / 2)
		return error__set(err, -E2BIG,
				  "%s: more than 2^31 records that are not samples; record less",
				  path);
	session->recipe = recording__recipe(recording);
	session__init_machine(session, options);
	if (recording->slices.nr)
		session__init_slice_locators(session);
	session__apply_sideband(session, options->wants_names);
	if (recording->nr_unknown)
		diag__note(options->recording.diag,
			   "%s: skipped %" PRIu64
			   " records of types that this version does not know",
			   path, recording->nr_unknown);
	return 0;
}

int session__open(struct session *session, const char *path, const struct session_options *options,
		  struct error *err)
{
	*session = (struct session){ 0 };
	locator__init(&session->locator, options->recording.diag);
	return recording__open(&session->recording, path, &options->recording, err) ?:
		       session__load(session, options, err);
}

int session__open_series(struct session *session, const struct series *series,
			 const struct session_options *options, struct error *err)
{
	if (series->paths.nr == 1)
		return session__open(session, series->paths.items[0], options, err);
	*session = (struct session){ 0 };
	locator__init(&session->locator, options->recording.diag);
	return recording__open_series(&session->recording, series, &options->recording, err) ?:
		       session__load(session, options, err);
}

int session__open_live(struct session *session, const struct recording *layout,
		       const struct session_options *options, struct error *err)
{
	struct session_options live = *options;

	*session = (struct session){ 0 };
	live.machine.live = true;
	locator__init(&session->locator, options->recording.diag);
	recording__init(&session->recording, "the recording", &options->recording);
	session__init_machine(session, &live);
	vec__for_each(evsel, &layout->evsels) {
		int ret = recording__add_evsel(&session->recording, evsel, err);

		if (ret)
			return ret;
	}
	return 0;
}

void session__apply_batch(struct session *session)
{
	u64map__exit(&session->deferred);
	u64map__exit(&session->deltas_by_position);
	session->deltas.nr = 0;
	session__apply_sideband(session, false);
}

void session__renew_machine(struct session *session, const struct machine_options *options)
{
	struct machine_options copy = *options;

	head_start__wait(&session->head_start);
	machine__exit(&session->machine);
	machine__init(&session->machine, &session->recording, &session->locator, &copy);
	u64map__exit(&session->cgroup_by_id);
	strpool__exit(&session->cgroups);
	session->cgroups = (struct strpool){ 0 };
}

void session__reset_totals(struct session *session)
{
	struct recording *recording = &session->recording;

	memset(recording->counts, 0, sizeof(recording->counts));
	recording->first_time = recording->last_time = 0;
	session->lost_samples = session->lost_records = session->lost_chunks = 0;
	read_totals__exit(&session->counters);
}

void session__close(struct session *session)
{
	head_start__wait(&session->head_start);
	machine__exit(&session->machine);
	locator__exit(&session->locator);
	for (size_t i = 0; session->slice_locators && i < session->recording.slices.nr; i++)
		locator__exit(&session->slice_locators[i]);
	free(session->slice_locators);
	recording__close(&session->recording);
	u64map__exit(&session->deferred);
	u64map__exit(&session->deltas_by_position);
	u64map__exit(&session->cgroup_by_id);
	strpool__exit(&session->cgroups);
	vec__exit(&session->untimed);
	vec__exit(&session->deltas);
	waits__exit(&session->waits);
	read_totals__exit(&session->counters);
	buf__exit(&session->buildid_dir);
}

u32 session__search_moment(const struct session *session, u64 key, u64 position)
{
	const struct recording *recording = &session->recording;
	const struct keyed *sideband = recording->sideband.items;
	size_t low = 0, high = recording->sideband.nr;

	if (recording->slices.nr) {
		low = recording__slice_at(recording, position)->first_sideband;
		high = recording__slice_at(recording, position)->end_sideband;
	}
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (sideband[middle].key < key ||
		    (sideband[middle].key == key && sideband[middle].value < position))
			low = middle + 1;
		else
			high = middle;
	}
	return session->first_moment + low;
}

u32 session__moment_in_series(const struct session *session, u64 key, u64 position, u32 hint)
{
	const struct recording_slice *slice = recording__slice_at(&session->recording, position);
	const struct keyed *sideband = session->recording.sideband.items;
	size_t index = hint - session->first_moment;

	if (index > slice->first_sideband && index <= slice->end_sideband &&
	    sideband[index - 1].key < key &&
	    (index == slice->end_sideband || sideband[index].key > key))
		return hint;
	return session__search_moment(session, key, position);
}

struct words session__deferred_chain(const struct session *session, s32 tid, u64 cookie)
{
	u32 index = u64map__get(&session->deferred, hash_pair(cookie, (u32)tid));
	struct record record;

	if (index == NO_ID)
		return (struct words){ 0 };
	record = recording__record(&session->recording,
				   session->recording.sideband.items[index].value);
	return deferred_record__chain(&record);
}

const u64 *session__deltas(const struct session *session, u64 position)
{
	u32 first = u64map__get(&session->deltas_by_position, position);

	return first == NO_ID || !session->deltas.nr ? NULL : session->deltas.items + first;
}
