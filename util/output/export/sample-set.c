// SPDX-License-Identifier: GPL-2.0-only
#include "output/export/sample-set.h"

#include "output/export/export.h"
#include "profile/order.h"

void sample_set__init(struct sample_set *set, const struct profile *profile,
		      const struct filter *filter)
{
	const struct recording *recording = &profile->session->recording;
	__autofree bool *sampled = xcalloc(profile->events.list.nr, sizeof(bool));

	*set = (struct sample_set){
		.profile = profile,
		.start = profile__start_time(profile),
		.duration = recording->last_time - recording__start_time(recording),
		.detail = DETAIL_THREADS,
	};
	vec__for_each(context, &profile->contexts)
		sampled[profile__event(profile, context)->index] = true;
	/* Slices of one recording can be merged only if they have the same values. */
	vec__for_each(event, &profile->events.list) {
		if ((sampled[event->index] || !evsel__is_dummy(event->evsel)) &&
		    filter__passes_evsel(filter, event->evsel->index))
			vec__push(&set->events, event->index);
	}
}

void sample_set__exit(struct sample_set *set)
{
	vec__for_each(labels, &set->sources)
		vec__exit(labels);
	vec__exit(&set->sources);
	vec__exit(&set->events);
	vec__exit(&set->samples);
	free(set->same_frames);
}

u32 sample_set__add_source(struct sample_set *set, label_vec labels)
{
	vec__push(&set->sources, labels);
	return set->sources.nr - 1;
}

void sample_set__add_rows(struct sample_set *set, const struct filter *filter,
			  u32 (*source_of)(void *ctx, const struct row *row), void *ctx)
{
	const struct profile *profile = set->profile;
	struct profile_order order;

	profile_order__init(&order, profile);
	for (size_t i = 0; i < profile->rows.nr; i++) {
		const struct row *row = &profile->rows.items[order.rows[i]];
		struct set_sample sample = { .context = row->context,
					     .frame = row->frame,
					     .stack = row->stack,
					     .count = row->count,
					     .period = row->period };

		if (!filter__passes(filter, profile, row->context, row->frame))
			continue;
		sample.source = source_of ? source_of(ctx, row) : 0;
		vec__push(&set->samples, sample);
	}
	profile_order__exit(&order);
	if (!set->sources.nr)
		sample_set__add_source(set, (label_vec){ 0 });
}

u32 sample_set__mapping(const struct sample_set *set, const struct frame *frame)
{
	const struct dso *dso = profile__dso(set->profile, frame->dso);

	if (dso && set->by_name && !dso__is_native_file(dso) && !dso__traits(dso)->in_kernel)
		return NO_ID;
	return frame->dso;
}

const char *sample_set__build_id(const struct sample_set *set, u32 index, char text[BUILD_ID_TEXT])
{
	struct dso *dso = profile__dso(set->profile, index);
	struct build_id id = dso->id.build_id;

	/* Records that are still being made have no header to list it. */
	if (!id.size && set->profile->session->machine.options.live &&
	    !dso__find_build_id(dso, &id))
		id.size = 0;
	return build_id__format(&id, text);
}

u64 sample_set__address(const struct sample_set *set, const struct frame *frame)
{
	return set->by_name ? 0 : frame->address - frame->is_return;
}

const char *sample_set__name(const struct sample_set *set, const struct site *site,
			     struct buf *made_up)
{
	const struct function *function = profile__function(set->profile, site);
	const struct dso *dso = profile__dso(set->profile, function->dso);

	if (profile__site_name(set->profile, site))
		return function->name ?: "";
	if (!set->by_name)
		return NULL;
	/* A server drops a frame without a name, and would show a call that did not happen. */
	if (function->is_hidden)
		return HIDDEN_NAME;
	if (!dso || !dso__is_native_file(dso))
		return "[unknown]";
	made_up->len = 0;
	buf__printf(made_up, *dso->short_name == '[' ? "%s" : "[%s]", dso->short_name);
	return buf__str(made_up);
}

static void sample_set__find_same_frames(struct sample_set *set)
{
	const struct profile *profile = set->profile;
	struct buf key = { 0 }, made_up = { 0 };
	struct strpool keys = { 0 };
	__autofree u32 *firsts = xcalloc(profile->table.frames.nr, sizeof(*firsts));

	set->same_frames = xcalloc(profile->table.frames.nr, sizeof(u32));
	for (u32 id = 0; id < profile->table.frames.nr; id++) {
		const struct frame *frame = profile__frame(profile, id);

		key.len = 0;
		buf__u32(&key, sample_set__mapping(set, frame));
		for (u32 i = 0; i < frame->nr_sites; i++) {
			const struct site *site = &profile->sites.items[frame->first_site + i];

			buf__puts(&key, sample_set__name(set, site, &made_up));
			buf__putc(&key, '\0');
			buf__puts(&key, site->file ?: "");
			buf__putc(&key, '\0');
			buf__u32(&key, site->line);
		}
		firsts[keys.strings.nr] = id;
		set->same_frames[id] = firsts[strpool__intern(&keys, key.data, key.len)];
	}
	strpool__exit(&keys);
	buf__exit(&key);
	buf__exit(&made_up);
}

static u32 sample_set__stand_in(const struct sample_set *set, u32 frame)
{
	return set->same_frames ? set->same_frames[frame] : frame;
}

void sample_set__frames(const struct sample_set *set, const struct set_sample *sample,
			u32_vec *frames)
{
	const struct stack *stacks = set->profile->stacks.items;
	size_t depth = set->max_depth ?: SIZE_MAX;

	frames->nr = 0;
	if (sample->stack == NO_ID)
		vec__push(frames, sample_set__stand_in(set, sample->frame));
	for (u32 id = sample->stack; id != NO_ID && frames->nr < depth; id = stacks[id].caller)
		vec__push(frames, sample_set__stand_in(set, stacks[id].frame));
}

static void sample_set__add_key(const struct sample_set *set, const struct set_sample *sample,
				struct buf *key)
{
	const struct context *context = sample_set__context(set, sample);

	buf__u32(key, sample->source);
	buf__u32(key, context->evsel);
	buf__u32(key, context->state);
	if (set->detail >= DETAIL_THREAD_NAMES)
		buf__u32(key, context->comm);
	if (set->detail >= DETAIL_THREADS)
		buf__u64(key, id_pair(context->pid, context->tid));
}

static void sample_set__merge(struct sample_set *set)
{
	struct set_sample *samples = set->samples.items;
	struct strpool keys = { 0 };
	u32_vec frames = { 0 };
	struct buf key = { 0 };
	size_t kept = 0;

	vec__for_each(sample, &set->samples) {
		u32 index;

		key.len = 0;
		sample_set__add_key(set, sample, &key);
		sample_set__frames(set, sample, &frames);
		buf__add(&key, frames.items, frames.nr * sizeof(*frames.items));
		index = strpool__intern(&keys, key.data, key.len);
		if (index == kept) {
			samples[kept++] = *sample;
		} else {
			samples[index].count += sample->count;
			samples[index].period += sample->period;
		}
	}
	set->samples.nr = kept;
	strpool__exit(&keys);
	vec__exit(&frames);
	buf__exit(&key);
}

/* Within a source they keep their order. */
static void sample_set__sort(struct sample_set *set)
{
	__autofree size_t *next = xcalloc(set->sources.nr + 1, sizeof(*next));
	struct set_sample *sorted = xcalloc(set->samples.cap, sizeof(*sorted));

	vec__for_each(sample, &set->samples)
		next[sample->source + 1]++;
	for (size_t i = 1; i < set->sources.nr; i++)
		next[i] += next[i - 1];
	vec__for_each(sample, &set->samples)
		sorted[next[sample->source]++] = *sample;
	free(set->samples.items);
	set->samples.items = sorted;
}

void sample_set__finish(struct sample_set *set)
{
	if (set->by_name) {
		sample_set__find_same_frames(set);
		sample_set__merge(set);
	}
	if (set->sources.nr > 1)
		sample_set__sort(set);
}

struct sample_range sample_set__first_source(const struct sample_set *set,
					     struct sample_range range)
{
	const struct set_sample *samples = set->samples.items + range.first;
	size_t nr = 0;

	while (nr < range.nr && samples[nr].source == samples->source)
		nr++;
	return (struct sample_range){ range.first, nr };
}

u64 sample_set__period(const struct sample_set *set, struct sample_range range, u32 event)
{
	u64 period = 0, count = 0;

	for (size_t i = range.first; i < range.first + range.nr; i++) {
		const struct set_sample *sample = &set->samples.items[i];
		const struct context *context = sample_set__context(set, sample);

		/* The length of a wait says nothing of how often samples are taken. */
		if (profile__event(set->profile, context)->index != event ||
		    (context->state && context->state != STATE_RUNNING))
			continue;
		period += sample->period;
		count += sample->count;
	}
	return count ? period / count : 0;
}

struct value_type sample_set__value_type(const struct sample_set *set, u32 index)
{
	const struct view_event *event = &set->profile->events.list.items[index];
	const struct evsel *evsel = event->evsel;
	bool is_clock = evsel__is_clock(evsel);
	struct value_type value = { event->name, is_clock || evsel__is_off_cpu(evsel) ?
							 "nanoseconds" :
							 "count" };

	if (evsel__is_wall(evsel))
		value.type = "wall";
	else if (is_clock && index == set->events.items[0])
		value.type = "cpu";
	return value;
}

bool frame__is_go(const struct frame *frame, const struct profile *profile)
{
	struct dso *dso = profile__dso(profile, frame->dso);
	struct go_frame go;

	return dso && dso__is_native_file(dso) &&
	       dso__find_go_frame(dso, frame->offset - frame->is_return, &go);
}
