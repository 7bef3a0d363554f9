// SPDX-License-Identifier: GPL-2.0-only
/*
 * OpenTelemetry's ExportProfilesServiceRequest, as of version 1.10 of its protocol. Field numbers
 * are given where they are used.
 */
#include "output/export/export.h"
#include "output/export/protobuf.h"
#include "runtime/runtime.h"

/* The tables of the dictionary, by their fields. */
enum table {
	TABLE_MAPPINGS = 1,
	TABLE_LOCATIONS,
	TABLE_FUNCTIONS,
	TABLE_LINKS,
	TABLE_STRINGS,
	TABLE_ATTRIBUTES,
	TABLE_STACKS,
	NR_TABLES,
};

struct encoder {
	const struct sample_set *set;
	const struct profile *profile;
	/* Of encoded messages, so that none is there twice. Each starts with an empty one. */
	struct strpool tables[NR_TABLES];
	struct u64map mapping_by_dso;
	u32 *location_by_frame; /* plus one */
	u32_vec frames;
	struct buf text;
};

/* Adds @message to a table, frees it, and returns its index. */
static u32 encoder__enter(struct encoder *encoder, enum table table, struct buf *message)
{
	u32 index = strpool__intern(&encoder->tables[table], buf__str(message), message->len);

	buf__exit(message);
	return index;
}

/* Like protobuf__message(), but frees @message. */
static void nest(struct buf *out, int field, struct buf *message)
{
	protobuf__message(out, field, message);
	buf__exit(message);
}

static void encoder__string(struct encoder *encoder, struct buf *out, int field, const char *text)
{
	protobuf__index(out, field, &encoder->tables[TABLE_STRINGS], text);
}

/* An AnyValue, which is @number if @text is NULL. */
static void add_value(struct buf *out, int field, const char *text, u64 number)
{
	struct buf value = { 0 };

	if (text) {
		protobuf__text(&value, 1, str__span(text));
	} else {
		protobuf__key(&value, 3, WIRE_NUMBER);
		buf__uleb(&value, number);
	}
	nest(out, field, &value);
}

/* Appends the index of an attribute to the packed list @indexes. */
static void encoder__attribute(struct encoder *encoder, struct buf *indexes, const char *key,
			       const char *text, u64 number)
{
	struct buf attribute = { 0 };

	encoder__string(encoder, &attribute, 1, key);
	add_value(&attribute, 2, text, number);
	buf__uleb(indexes, encoder__enter(encoder, TABLE_ATTRIBUTES, &attribute));
}

/* A dso is one mapping whose addresses are its offsets. */
static u32 encoder__mapping(struct encoder *encoder, u32 dso)
{
	u32 *index = u64map__slot(&encoder->mapping_by_dso, dso);
	struct buf mapping = { 0 }, attributes = { 0 };
	char build_id[BUILD_ID_TEXT];

	if (*index != NO_ID)
		return *index;
	protobuf__number(&mapping, 2, UINT64_MAX);
	encoder__string(encoder, &mapping, 4, profile__dso(encoder->profile, dso)->name);
	if (*sample_set__build_id(encoder->set, dso, build_id)) {
		encoder__attribute(encoder, &attributes, "process.executable.build_id.gnu",
				   build_id, 0);
		nest(&mapping, 5, &attributes);
	}
	return *index = encoder__enter(encoder, TABLE_MAPPINGS, &mapping);
}

static const char *frame__type(const struct frame *frame, const struct profile *profile)
{
	const struct function *function =
		profile__function(profile, profile__outer_site(profile, frame));

	if (function->of_language && function->runtime != NO_RUNTIME)
		return runtime__ops(function->runtime)->frame_type;
	if (function->lang == LANG_KERNEL || function->lang == LANG_BPF || function->is_hidden)
		return "kernel";
	return frame__is_go(frame, profile) ? "go" : "native";
}

static void encoder__line(struct encoder *encoder, const struct site *site, struct buf *location)
{
	const char *name = sample_set__name(encoder->set, site, &encoder->text);
	struct buf function = { 0 }, line = { 0 };

	if (!name)
		return;
	encoder__string(encoder, &function, 1, name);
	encoder__string(encoder, &function, 3, site->file);
	protobuf__number(&line, 1, encoder__enter(encoder, TABLE_FUNCTIONS, &function));
	protobuf__number(&line, 2, site->line);
	nest(location, 3, &line);
}

static u32 encoder__location(struct encoder *encoder, u32 id)
{
	const struct profile *profile = encoder->profile;
	const struct frame *frame = profile__frame(profile, id);
	struct buf location = { 0 }, attributes = { 0 };
	u32 dso, index;

	if (encoder->location_by_frame[id])
		return encoder->location_by_frame[id] - 1;
	dso = sample_set__mapping(encoder->set, frame);
	protobuf__number(&location, 1, dso == NO_ID ? 0 : encoder__mapping(encoder, dso));
	protobuf__number(&location, 2, sample_set__address(encoder->set, frame));
	for (u32 i = 0; i < frame->nr_sites; i++)
		encoder__line(encoder, &profile->sites.items[frame->first_site + i], &location);
	encoder__attribute(encoder, &attributes, "profile.frame.type", frame__type(frame, profile),
			   0);
	nest(&location, 4, &attributes);
	index = encoder__enter(encoder, TABLE_LOCATIONS, &location);
	encoder->location_by_frame[id] = index + 1;
	return index;
}

static u32 encoder__stack(struct encoder *encoder, const struct set_sample *sample)
{
	struct buf stack = { 0 }, locations = { 0 };

	sample_set__frames(encoder->set, sample, &encoder->frames);
	vec__for_each(frame, &encoder->frames)
		buf__uleb(&locations, encoder__location(encoder, *frame));
	nest(&stack, 1, &locations);
	return encoder__enter(encoder, TABLE_STACKS, &stack);
}

static void encoder__sample(struct encoder *encoder, const struct set_sample *sample, u64 value,
			    struct buf *profile)
{
	const struct context *context = sample_set__context(encoder->set, sample);
	struct buf message = { 0 }, list = { 0 };

	protobuf__number(&message, 1, encoder__stack(encoder, sample));
	if (encoder->set->detail >= DETAIL_THREAD_NAMES) {
		encoder->text.len = 0;
		profile__add_comm(encoder->profile, context->comm, context->tid, 0, &encoder->text);
		encoder__attribute(encoder, &list, "thread.name", buf__str(&encoder->text), 0);
	}
	if (encoder->set->detail >= DETAIL_THREADS) {
		encoder__attribute(encoder, &list, "process.pid", NULL, (u32)context->pid);
		encoder__attribute(encoder, &list, "thread.id", NULL, (u32)context->tid);
	}
	if (context->state)
		encoder__attribute(encoder, &list, "thread.state",
				   thread_state__name(context->state), 0);
	if (list.len)
		protobuf__message(&message, 2, &list);
	buf__uleb(&list, value);
	nest(&message, 4, &list);
	nest(profile, 2, &message);
}

static void encoder__value_type(struct encoder *encoder, struct value_type value, int field,
				struct buf *profile)
{
	struct buf message = { 0 };

	encoder__string(encoder, &message, 1, value.type);
	encoder__string(encoder, &message, 2, value.unit);
	nest(profile, field, &message);
}

static bool encoder__is_of(const struct encoder *encoder, const struct set_sample *sample,
			   u32 event)
{
	return profile__event(encoder->profile, sample_set__context(encoder->set, sample))->index ==
	       event;
}

/* Servers know CPU time as a count of samples, which says it exactly if all have one period. */
static bool encoder__can_count(const struct encoder *encoder, struct sample_range range, u32 event,
			       u64 period)
{
	if (strcmp(sample_set__value_type(encoder->set, event).type, "cpu"))
		return false;
	for (size_t i = range.first; i < range.first + range.nr; i++) {
		const struct set_sample *sample = &encoder->set->samples.items[i];

		if (encoder__is_of(encoder, sample, event) &&
		    sample->period != sample->count * period)
			return false;
	}
	return true;
}

/* The id follows from the contents, so that a profile which arrives twice can be told. */
static void add_profile_id(struct buf *profile, const struct buf *resource, size_t first_sample)
{
	u64 own = hash_pair(hash_bytes(profile->data, profile->len), first_sample);
	u64 source = hash_bytes(resource->data, resource->len);
	const u64 id[] = { hash_pair(own, source), hash_pair(source, own) | 1 };

	protobuf__bytes(profile, 7, (struct span){ (const u8 *)id, sizeof(id) });
}

/* A Profile has the samples of one source and one event. */
static void encoder__profile(struct encoder *encoder, struct sample_range range, u32 event,
			     const struct buf *resource, struct buf *scope)
{
	const struct sample_set *set = encoder->set;
	struct value_type value = sample_set__value_type(set, event);
	u64 period = sample_set__period(set, range, event);
	bool counts = encoder__can_count(encoder, range, event, period);
	struct buf profile = { 0 };

	for (size_t i = range.first; i < range.first + range.nr; i++) {
		const struct set_sample *sample = &set->samples.items[i];

		if (encoder__is_of(encoder, sample, event))
			encoder__sample(encoder, sample, counts ? sample->count : sample->period,
					&profile);
	}
	if (!profile.len)
		return;
	encoder__value_type(encoder, counts ? (struct value_type){ "samples", "count" } : value, 1,
			    &profile);
	protobuf__fixed64(&profile, 3, set->start);
	protobuf__number(&profile, 4, set->duration);
	encoder__value_type(encoder, value, 5, &profile);
	protobuf__number(&profile, 6, period);
	add_profile_id(&profile, resource, range.first);
	nest(scope, 2, &profile);
}

static void encoder__source(struct encoder *encoder, struct sample_range range, struct buf *out)
{
	const struct sample_set *set = encoder->set;
	struct buf profiles = { 0 }, resource = { 0 }, scope = { 0 }, item = { 0 };

	vec__for_each(label, &set->sources.items[set->samples.items[range.first].source]) {
		protobuf__text(&item, 1, str__span(label->key));
		add_value(&item, 2, label->value, 0);
		protobuf__message(&resource, 1, &item);
	}
	protobuf__text(&item, 1, str__span("liveperf"));
	protobuf__text(&item, 2, str__span(PERF_VERSION));
	nest(&scope, 1, &item);
	vec__for_each(event, &set->events)
		encoder__profile(encoder, range, *event, &resource, &scope);
	nest(&profiles, 1, &resource);
	nest(&profiles, 2, &scope);
	nest(out, 1, &profiles);
}

void otlp__encode(const struct sample_set *set, struct sample_range range, struct buf *out)
{
	struct encoder encoder = {
		.set = set,
		.profile = set->profile,
		.location_by_frame = xcalloc(set->profile->table.frames.nr, sizeof(u32)),
	};
	struct buf dictionary = { 0 };

	for (int table = TABLE_MAPPINGS; table < NR_TABLES; table++)
		strpool__add(&encoder.tables[table], "");
	while (range.nr) {
		struct sample_range part = sample_set__first_source(set, range);

		encoder__source(&encoder, part, out);
		range = (struct sample_range){ range.first + part.nr, range.nr - part.nr };
	}
	for (int table = TABLE_MAPPINGS; table < NR_TABLES; table++) {
		vec__for_each(entry, &encoder.tables[table].strings)
			(table == TABLE_STRINGS ? protobuf__text : protobuf__bytes)(&dictionary,
										    table, *entry);
		strpool__exit(&encoder.tables[table]);
	}
	nest(out, 2, &dictionary);
	u64map__exit(&encoder.mapping_by_dso);
	free(encoder.location_by_frame);
	vec__exit(&encoder.frames);
	buf__exit(&encoder.text);
}

/* In a file, the processes of one name are a service. */
struct commands {
	struct sample_set *set;
	struct u64map source_by_comm;
};

static u32 commands__source_of(void *ctx, const struct row *row)
{
	struct commands *commands = ctx;
	const struct profile *profile = commands->set->profile;
	const struct machine *machine = &profile->session->machine;
	const struct context *context = &profile->contexts.items[row->context];
	const char *host = profile->session->recording.env.hostname;
	u32 comm = context->comm, *source;
	struct validity valid = { 0 };
	label_vec labels = { 0 };

	if (context->tid != context->pid)
		comm = machine__find_comm(machine, context->pid, machine->now.moment, &valid);
	source = u64map__slot(&commands->source_by_comm, comm);
	if (*source != NO_ID)
		return *source;
	vec__push(&labels, (struct label){ LABEL_SERVICE,
					   comm == NO_ID ? "unknown_service" :
							   strpool__str(&machine->comms, comm) });
	if (*host)
		vec__push(&labels, (struct label){ LABEL_HOST, host });
	return *source = sample_set__add_source(commands->set, labels);
}

int export__otlp(const struct profile *profile, const struct filter *filter, int fd)
{
	struct sample_set set;
	struct commands commands = { .set = &set };
	struct buf out = { 0 };
	int ret;

	sample_set__init(&set, profile, filter);
	set.by_name = true;
	sample_set__add_rows(&set, filter, commands__source_of, &commands);
	sample_set__finish(&set);
	otlp__encode(&set, sample_set__all(&set), &out);
	ret = buf__flush(&out, fd);
	buf__exit(&out);
	u64map__exit(&commands.source_by_comm);
	sample_set__exit(&set);
	return ret;
}
