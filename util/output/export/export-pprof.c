// SPDX-License-Identifier: GPL-2.0-only
/* pprof's profile.proto. Field numbers are given where they are used. */
#include "output/export/export.h"
#include "output/export/protobuf.h"

struct encoder {
	const struct sample_set *set;
	const struct profile *profile;
	bool labels_sources;
	struct strpool strings;
	struct u64map function_ids, mapping_ids;
	u32 *location_ids; /* by frame; 0 for one that is not used */
	u32_vec locations; /* frames, by their id less one */
	u32_vec frames;
	struct buf *out, message, inner, text;
};

static void encoder__string(struct encoder *encoder, struct buf *out, int field, const char *text)
{
	protobuf__index(out, field, &encoder->strings, text);
}

static void encoder__value_type(struct encoder *encoder, int field, struct value_type value)
{
	encoder__string(encoder, &encoder->message, 1, value.type);
	encoder__string(encoder, &encoder->message, 2, value.unit);
	protobuf__message(encoder->out, field, &encoder->message);
}

static bool profile__has_samples_of(const struct profile *profile, u32 event)
{
	vec__for_each(context, &profile->contexts) {
		if (profile__event(profile, context)->index == event)
			return true;
	}
	return false;
}

static void encoder__value_types(struct encoder *encoder)
{
	const u32_vec *events = &encoder->set->events;
	const char *shown = NULL;

	encoder__value_type(encoder, 1, (struct value_type){ "samples", "count" });
	vec__for_each(event, events) {
		struct value_type value = sample_set__value_type(encoder->set, *event);

		encoder__value_type(encoder, 1, value);
		if (event == events->items)
			encoder__value_type(encoder, 11, value);
		if (!shown && profile__has_samples_of(encoder->profile, *event))
			shown = value.type;
	}
	encoder__string(encoder, encoder->out, 14, shown);
}

/* A comment for each event that sums several PMUs. */
static void encoder__comments(struct encoder *encoder)
{
	const struct view_events *events = &encoder->profile->events;
	struct buf *text = &encoder->text;

	vec__for_each(index, &encoder->set->events) {
		const struct view_event *event = &events->list.items[*index];

		if (event->nr_parts == 1)
			continue;
		text->len = 0;
		buf__printf(text, "PMUs of %s: ", event->name);
		view_events__add_shares(events, event, text);
		encoder__string(encoder, encoder->out, 13, buf__str(text));
	}
}

static void encoder__label(struct encoder *encoder, const char *key, const char *text, u64 number)
{
	encoder__string(encoder, &encoder->inner, 1, key);
	encoder__string(encoder, &encoder->inner, 2, text);
	protobuf__number(&encoder->inner, 3, number);
	protobuf__message(&encoder->message, 3, &encoder->inner);
}

static void encoder__labels(struct encoder *encoder, const struct set_sample *sample)
{
	const struct sample_set *set = encoder->set;
	const struct profile *profile = encoder->profile;
	const struct context *context = sample_set__context(set, sample);
	const struct view_event *event = profile__event(profile, context);

	if (set->detail >= DETAIL_THREAD_NAMES) {
		encoder->text.len = 0;
		profile__add_comm(profile, context->comm, context->tid, 0, &encoder->text);
		encoder__label(encoder, "thread", buf__str(&encoder->text), 0);
	}
	if (set->detail >= DETAIL_THREADS)
		encoder__label(encoder, "event", event->name, 0);
	if (event->nr_parts > 1)
		encoder__label(encoder, "pmu", profile->events.parts[context->evsel].name.pmu, 0);
	if (context->state)
		encoder__label(encoder, "state", thread_state__name(context->state), 0);
	if (set->detail >= DETAIL_THREADS) {
		encoder__label(encoder, "pid", NULL, (u32)context->pid);
		encoder__label(encoder, "tid", NULL, (u32)context->tid);
	}
	if (!encoder->labels_sources)
		return;
	vec__for_each(label, &set->sources.items[sample->source])
		encoder__label(encoder, label->key, label->value, 0);
}

static void encoder__sample(struct encoder *encoder, const struct set_sample *sample)
{
	u32 event =
		profile__event(encoder->profile, sample_set__context(encoder->set, sample))->index;

	sample_set__frames(encoder->set, sample, &encoder->frames);
	vec__for_each(frame, &encoder->frames) {
		if (!encoder->location_ids[*frame]) {
			vec__push(&encoder->locations, *frame);
			encoder->location_ids[*frame] = encoder->locations.nr;
		}
		buf__uleb(&encoder->inner, encoder->location_ids[*frame]);
	}
	protobuf__message(&encoder->message, 1, &encoder->inner);
	buf__uleb(&encoder->inner, sample->count);
	vec__for_each(index, &encoder->set->events)
		buf__uleb(&encoder->inner, *index == event ? sample->period : 0);
	protobuf__message(&encoder->message, 2, &encoder->inner);
	encoder__labels(encoder, sample);
	protobuf__message(encoder->out, 2, &encoder->message);
}

/* pprof keeps the file with the function, so one that spans files is several. */
static u32 encoder__function(struct encoder *encoder, const char *name, const char *file)
{
	u32 name_id = strpool__intern(&encoder->strings, name, strlen(name));
	u32 file_id = file ? strpool__intern(&encoder->strings, file, strlen(file)) : 0;
	u32 *id = u64map__slot(&encoder->function_ids, id_pair(name_id, file_id));
	struct buf message = { 0 };

	if (*id != NO_ID)
		return *id;
	*id = encoder->function_ids.nr;
	protobuf__number(&message, 1, *id);
	/* A name that equals the system's is one that pprof would try to demangle again. */
	protobuf__number(&message, 2, name_id);
	protobuf__number(&message, 4, file_id);
	protobuf__message(encoder->out, 5, &message);
	buf__exit(&message);
	return *id;
}

/* A dso is one mapping whose addresses are its offsets. */
static u32 encoder__mapping(struct encoder *encoder, u32 index)
{
	const struct dso *dso = profile__dso(encoder->profile, index);
	u32 *id = u64map__slot(&encoder->mapping_ids, index);
	char build_id[BUILD_ID_TEXT];

	if (*id != NO_ID)
		return *id;
	*id = encoder->mapping_ids.nr;
	protobuf__number(&encoder->message, 1, *id);
	protobuf__number(&encoder->message, 3, UINT64_MAX);
	encoder__string(encoder, &encoder->message, 5, dso->name);
	encoder__string(encoder, &encoder->message, 6,
			sample_set__build_id(encoder->set, index, build_id));
	/* It has functions, files, lines and inlined frames: a reader need not look for more. */
	for (int field = 7; field <= 10; field++)
		protobuf__number(&encoder->message, field, 1);
	protobuf__message(encoder->out, 3, &encoder->message);
	return *id;
}

static void encoder__location(struct encoder *encoder, u32 id)
{
	const struct frame *frame = profile__frame(encoder->profile, id);
	u32 dso = sample_set__mapping(encoder->set, frame);
	u32 mapping = dso == NO_ID ? 0 : encoder__mapping(encoder, dso);

	protobuf__number(&encoder->message, 1, encoder->location_ids[id]);
	protobuf__number(&encoder->message, 2, mapping);
	protobuf__number(&encoder->message, 3, sample_set__address(encoder->set, frame));
	for (u32 i = 0; i < frame->nr_sites; i++) {
		const struct site *site = &encoder->profile->sites.items[frame->first_site + i];
		const char *name = sample_set__name(encoder->set, site, &encoder->text);

		if (!name)
			continue;
		protobuf__number(&encoder->inner, 1, encoder__function(encoder, name, site->file));
		protobuf__number(&encoder->inner, 2, site->line);
		protobuf__message(&encoder->message, 4, &encoder->inner);
	}
	protobuf__message(encoder->out, 4, &encoder->message);
}

static bool dso__is_program(const struct dso *dso)
{
	return dso__traits(dso)->mapped_from_file && *dso->short_name != '[' &&
	       !strstr(dso->short_name, ".so");
}

static void encoder__locations(struct encoder *encoder)
{
	/* The first mapping is taken for the program. */
	for (size_t i = 0; i < encoder->locations.nr && !encoder->mapping_ids.nr; i++) {
		u32 dso = sample_set__mapping(
			encoder->set,
			profile__frame(encoder->profile, encoder->locations.items[i]));

		if (dso != NO_ID && dso__is_program(profile__dso(encoder->profile, dso)))
			encoder__mapping(encoder, dso);
	}
	vec__for_each(frame, &encoder->locations)
		encoder__location(encoder, *frame);
}

void pprof__encode(const struct sample_set *set, struct sample_range range, bool labels_sources,
		   struct buf *out)
{
	struct encoder encoder = {
		.set = set,
		.profile = set->profile,
		.labels_sources = labels_sources,
		.location_ids = xcalloc(set->profile->table.frames.nr, sizeof(u32)),
		.out = out,
	};

	strpool__add(&encoder.strings, "");
	encoder__value_types(&encoder);
	encoder__comments(&encoder);
	for (size_t i = range.first; i < range.first + range.nr; i++)
		encoder__sample(&encoder, &set->samples.items[i]);
	encoder__locations(&encoder);
	protobuf__number(out, 9, set->start);
	protobuf__number(out, 10, set->duration);
	if (set->events.nr)
		protobuf__number(out, 12, sample_set__period(set, range, set->events.items[0]));
	vec__for_each(text, &encoder.strings.strings)
		protobuf__text(out, 6, *text);

	strpool__exit(&encoder.strings);
	u64map__exit(&encoder.function_ids);
	u64map__exit(&encoder.mapping_ids);
	free(encoder.location_ids);
	vec__exit(&encoder.locations);
	vec__exit(&encoder.frames);
	buf__exit(&encoder.message);
	buf__exit(&encoder.inner);
	buf__exit(&encoder.text);
}

int export__pprof(const struct profile *profile, const struct filter *filter, int fd)
{
	struct buf plain = { 0 }, packed = { 0 };
	struct sample_set set;
	int ret;

	sample_set__init(&set, profile, filter);
	sample_set__add_rows(&set, filter, NULL, NULL);
	sample_set__finish(&set);
	pprof__encode(&set, sample_set__all(&set), false, &plain);
	sample_set__exit(&set);
	export__gzip(buf__span(&plain), &packed);
	ret = buf__flush(&packed, fd);
	buf__exit(&plain);
	buf__exit(&packed);
	return ret;
}
