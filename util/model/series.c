// SPDX-License-Identifier: GPL-2.0-only
#include "model/series.h"

#include "base/parallel.h"

#define MAX_SEGMENTS BIT(64 - POSITION_BITS)
/* A mapping costs about as much as looking through so many samples. */
#define SAMPLES_PER_MAPPING 32

struct opening {
	struct recording *slice;
	struct u64map busy_pids;
	const char *path;
	int ret;
	struct error err;
};

struct opener {
	struct recording_options options;
	struct progress *progress;
	struct opening *openings;
};

/*
 * Every slice of a whole machine describes all of its processes, most of which have no sample.
 * In upstream's recordings, what one process maps can tell about the files of another.
 */
static bool slice__is_worth_sifting(const struct recording *slice)
{
	vec__for_each(evsel, &slice->evsels) {
		if (!evsel__has(evsel, PERF_SAMPLE_TID))
			return false;
	}
	return env__has(&slice->env, FEATURE_OWN_BOOT_ID) &&
	       slice->counts[PERF_RECORD_MMAP2] * SAMPLES_PER_MAPPING >
		       slice->counts[PERF_RECORD_SAMPLE];
}

/* Finds the processes that have samples, and those that pass their mappings on to a child. */
static void slice__find_busy_pids(const struct recording *slice, struct u64map *pids)
{
	struct task_record task;
	struct record record;
	struct sample sample;

	u64map__add(pids, 0);
	vec__for_each(chunk, &slice->chunks) {
		for (u64 at = chunk->start; at < chunk->end; at += record__extent(&record)) {
			record = recording__record(slice, at);
			if (record.type == PERF_RECORD_SAMPLE &&
			    recording__decode(slice, &record, &sample))
				u64map__add(pids, (u32)sample.pid);
			else if (record.type == PERF_RECORD_FORK &&
				 !fork_record__is_description(&record) &&
				 !task_record__decode(&record, &task))
				u64map__add(pids, (u32)task.ppid);
		}
		recording__release(slice, chunk);
	}
}

static void opener__open(void *ctx, unsigned int worker __maybe_unused, size_t index)
{
	struct opener *opener = ctx;
	struct opening *opening = &opener->openings[index];

	opening->slice = xmalloc(sizeof(*opening->slice));
	opening->ret =
		recording__open(opening->slice, opening->path, &opener->options, &opening->err);
	if (!opening->ret && slice__is_worth_sifting(opening->slice))
		slice__find_busy_pids(opening->slice, &opening->busy_pids);
	progress__advance(opener->progress, 1);
}

static int recording__open_slices(struct recording *recording, const struct series *series,
				  struct error *err)
{
	struct opener opener = {
		.options = { .force = recording->options.force, .diag = recording->options.diag },
		.progress = recording->options.progress,
		.openings = xcalloc(series->paths.nr, sizeof(*opener.openings)),
	};
	int ret = 0;

	for (size_t i = 0; i < series->paths.nr; i++)
		opener.openings[i].path = series->paths.items[i];
	progress__begin(opener.progress, "Reading slices", series->paths.nr);
	parallel__for(parallel__workers(), series->paths.nr, opener__open, &opener);
	progress__end(opener.progress);
	for (size_t i = 0; i < series->paths.nr; i++) {
		struct opening *opening = &opener.openings[i];
		bool leaves_some = recording->slices.nr || i + 1 < series->paths.nr;

		if (!opening->ret) {
			vec__push(&recording->slices,
				  (struct recording_slice){ .own = opening->slice,
							    .busy_pids = opening->busy_pids });
			continue;
		}
		if (!ret && !(opening->ret == -ENOENT && series->may_shrink && leaves_some))
			ret = error__set(err, opening->ret, "%s", opening->err.text);
		recording__close(opening->slice);
		free(opening->slice);
	}
	free(opener.openings);
	return ret;
}

/* A slice without samples has no better time than that of its last record. */
static u64 slice__time(const struct recording *slice)
{
	return slice->first_time ?: slice->sideband.nr ? vec__last(&slice->sideband)->key : 0;
}

static int compare_slices(const void *left, const void *right)
{
	const struct recording *a = ((const struct recording_slice *)left)->own;
	const struct recording *b = ((const struct recording_slice *)right)->own;

	return compare(slice__time(a), slice__time(b)) ?: strcmp(a->path, b->path);
}

static bool slices__have_same_bytes(const struct recording *a, const struct recording *b)
{
	for (size_t i = 0; i < min(a->segments.nr, b->segments.nr); i++) {
		struct span x = a->segments.items[i].bytes, y = b->segments.items[i].bytes;

		if (x.size != y.size || (x.size && memcmp(x.data, y.data, x.size)))
			return false;
	}
	return a->segments.nr == b->segments.nr;
}

static bool slices__are_the_same(const struct recording *a, const struct recording *b)
{
	if (a->counts[PERF_RECORD_SAMPLE] != b->counts[PERF_RECORD_SAMPLE])
		return false;
	/* The slices of an idle process are all alike. */
	if (!a->counts[PERF_RECORD_SAMPLE])
		return !strcmp(a->path, b->path);
	/* An archive of a slice has its samples, and may have other bytes. */
	if (a->first_time)
		return a->first_time == b->first_time && a->last_time == b->last_time;
	return slices__have_same_bytes(a, b);
}

/* Returns an earlier slice that is the same as the one at @index, or NULL. They are sorted. */
static const struct recording *recording__find_twin(const struct recording *recording, size_t index)
{
	const struct recording *slice = recording->slices.items[index].own;

	while (index--) {
		const struct recording *earlier = recording->slices.items[index].own;

		if (slice__time(earlier) != slice__time(slice))
			break;
		if (slices__are_the_same(earlier, slice))
			return earlier;
	}
	return NULL;
}

/* Returns what decides how its samples are read, and what they mean. */
static struct perf_event_attr evsel__essence(const struct evsel *evsel)
{
	struct perf_event_attr attr = evsel->attr;

	attr.size = attr.wakeup_events = 0;
	attr.disabled = attr.enable_on_exec = attr.watermark = 0;
	if (!evsel__has(evsel, PERF_SAMPLE_READ))
		attr.inherit = 0;
	if (evsel__has(evsel, PERF_SAMPLE_PERIOD))
		attr.sample_period = attr.freq = 0;
	return attr;
}

static bool slices__have_same_events(const struct recording *a, const struct recording *b)
{
	if (a->evsels.nr != b->evsels.nr || a->swap != b->swap)
		return false;
	for (size_t i = 0; i < a->evsels.nr; i++) {
		struct perf_event_attr x = evsel__essence(&a->evsels.items[i]);
		struct perf_event_attr y = evsel__essence(&b->evsels.items[i]);

		if (memcmp(&x, &y, sizeof(x)))
			return false;
	}
	return true;
}

static bool known_to_differ(const char *a, const char *b)
{
	return *a && *b && strcmp(a, b);
}

/* Returns why two slices cannot be one profile, or NULL. */
static const char *slices__conflict(const struct recording *a, const struct recording *b)
{
	/* Containers give one machine many names. */
	bool is_same_boot = *a->env.boot_id && !strcmp(a->env.boot_id, b->env.boot_id);

	if (!is_same_boot && (known_to_differ(a->env.hostname, b->env.hostname) ||
			      known_to_differ(a->env.arch, b->env.arch)))
		return "are from different machines";
	if (known_to_differ(a->env.boot_id, b->env.boot_id) ||
	    known_to_differ(a->env.os_release, b->env.os_release))
		return "are from different boots of the machine";
	if (!slices__have_same_events(a, b))
		return "were recorded with different events or options";
	return NULL;
}

static int slices__refuse(const struct recording *a, const struct recording *b, const char *why,
			  struct error *err)
{
	return error__set(
		err, -EINVAL,
		"%s and %s %s, so they cannot be one profile; read them apart, or compare them with diff",
		a->path, b->path, why);
}

/* The first that has its header whole stands for all. */
static const struct recording *recording__model_slice(const struct recording *recording)
{
	vec__for_each(slice, &recording->slices) {
		if (env__has(&slice->own->env, FEATURE_HOSTNAME))
			return slice->own;
	}
	return recording->slices.items->own;
}

static int recording__check_slices(const struct recording *recording, const struct recording *model,
				   struct error *err)
{
	size_t nr_segments = 0;

	vec__for_each(slice, &recording->slices) {
		const char *conflict = slices__conflict(model, slice->own);
		const struct recording *twin =
			recording__find_twin(recording, slice - recording->slices.items);

		if (conflict)
			return slices__refuse(model, slice->own, conflict, err);
		if (twin)
			return error__set(err, -EINVAL,
					  "%s and %s are the same slice; name each slice once",
					  twin->path, slice->own->path);
		nr_segments += 1 + slice->own->segments.nr;
	}
	if (nr_segments > MAX_SEGMENTS)
		return error__set(err, -E2BIG, "%s: too many slices; name fewer", recording->path);
	return 0;
}

static int recording__take_header(struct recording *recording, const struct recording *model,
				  struct error *err)
{
	recording->swap = recording->env.swap = model->swap;
	recording->time_conv = model->time_conv;
	recording->data_offset = model->data_offset;
	for (size_t bit = 0; bit < FEATURE_MAX; bit++) {
		if (bit != FEATURE_BUILD_ID && env__has(&model->env, bit))
			env__set_feature(&recording->env, bit, model->env.features[bit]);
	}
	recording->env.features[FEATURE_BUILD_ID] = model->env.features[FEATURE_BUILD_ID];
	for (u32 i = 0; i < model->bundle.members.nr; i++)
		bundle__set(&recording->bundle, strpool__str(&model->bundle.names, i),
			    model->bundle.members.items[i]);
	vec__for_each(evsel, &model->evsels) {
		int ret = recording__add_event(recording, evsel->raw_attr, (struct span){ 0 }, err);
		struct evsel *copy;

		if (ret)
			return ret;
		copy = vec__last(&recording->evsels);
		copy->name = evsel->name;
		copy->leader = evsel->leader;
		copy->nr_members = evsel->nr_members;
		copy->group_name = evsel->group_name;
	}
	return 0;
}

/* A recorder that was started again has new ids. Returns false if one stands for two events. */
static bool recording__take_ids(struct recording *recording, const struct recording *slice)
{
	vec__for_each(evsel, &slice->evsels) {
		vec__for_each(id, &evsel->ids) {
			u32 *owner = u64map__slot(&recording->evsel_by_id, *id);

			if (*owner == NO_ID)
				vec__push(&recording->evsels.items[evsel->index].ids, *id);
			else if (*owner != evsel->index)
				return false;
			*owner = evsel->index;
		}
	}
	return true;
}

static void recording__mark_start(struct recording *recording, u32 slice)
{
	u16 size = recording->swap ? __builtin_bswap16(RECORD_HEADER_SIZE) : RECORD_HEADER_SIZE;
	const struct perf_event_header start = { .type = RECORD_SLICE_START, .size = size };

	vec__push(&recording->sideband, (struct keyed){ 0, POSITION(recording->segments.nr, 0) });
	vec__push(&recording->segments,
		  (struct segment){
			  .bytes = { arena__memdup(&recording->arena, &start, sizeof(start)),
				     sizeof(start) },
			  .slice = slice });
}

static void recording__take_records(struct recording *recording, u32 index)
{
	struct recording_slice *slice = &recording->slices.items[index];
	struct recording *own = slice->own;
	u64 shift;

	slice->first_sideband = recording->sideband.nr;
	slice->first_chunk = recording->chunks.nr;
	recording__mark_start(recording, index);
	shift = POSITION(recording->segments.nr, 0);
	vec__for_each(segment, &own->segments) {
		vec__push(&recording->segments, *segment);
		vec__last(&recording->segments)->slice = index;
	}
	vec__for_each(chunk, &own->chunks)
		vec__push(&recording->chunks,
			  (struct chunk){ chunk->start + shift, chunk->end + shift,
					  chunk->nr_samples });
	vec__for_each(item, &own->sideband)
		vec__push(&recording->sideband, (struct keyed){ item->key, item->value + shift });
	slice->end_sideband = recording->sideband.nr;
	slice->end_chunk = recording->chunks.nr;
	vec__exit(&own->chunks);
	vec__exit(&own->sideband);
}

static void recording__take_totals(struct recording *recording, const struct recording *slice)
{
	for (size_t type = 0; type < RECORD_TYPE_MAX; type++)
		recording->counts[type] += slice->counts[type];
	recording->nr_unknown += slice->nr_unknown;
	recording->data_size += slice->data_size;
	recording->sampled_modes |= slice->sampled_modes;
	recording->first_time = recording->first_time ?: slice->first_time;
	recording->last_time = max(recording->last_time, slice->last_time);
	recording->mtime = max(recording->mtime, slice->mtime);
	vec__for_each(entry, &slice->env.build_ids)
		vec__push(&recording->env.build_ids, *entry);
}

static void recording__update_sample_time(struct recording *recording)
{
	const u64 times[] = { load_u64(&recording->first_time, recording->swap),
			      load_u64(&recording->last_time, recording->swap) };

	env__set_feature(&recording->env, FEATURE_SAMPLE_TIME,
			 (struct span){ arena__memdup(&recording->arena, times, sizeof(times)),
					sizeof(times) });
}

int recording__open_series(struct recording *recording, const struct series *series,
			   const struct recording_options *options, struct error *err)
{
	const struct recording *model;
	int ret;

	recording__init(recording, series->name, options);
	ret = recording__open_slices(recording, series, err);
	if (ret)
		return ret;
	vec__sort(&recording->slices, compare_slices);
	model = recording__model_slice(recording);
	ret = recording__check_slices(recording, model, err) ?:
		      recording__take_header(recording, model, err);
	if (ret)
		return ret;
	for (u32 i = 0; i < recording->slices.nr; i++) {
		const struct recording *slice = recording->slices.items[i].own;

		if (!recording__take_ids(recording, slice))
			return slices__refuse(model, slice, "number their events differently", err);
		recording__take_records(recording, i);
		recording__take_totals(recording, slice);
	}
	recording__update_sample_time(recording);
	return 0;
}
