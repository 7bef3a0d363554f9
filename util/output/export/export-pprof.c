// SPDX-License-Identifier: GPL-2.0-only
/* pprof's profile.proto. Field numbers are given where they are used. */
#include <libdeflate.h>

#include "output/export/export.h"
#include "profile/order.h"

#define GZIP_LEVEL 3

struct encoder {
	const struct profile *profile;
	struct profile_order order;
	struct strpool strings;
	struct u64map function_ids, mapping_ids;
	u32_vec events; /* each has a value of its own */
	struct buf out, message, inner;
};

static void add_number(struct buf *out, int field, u64 value)
{
	if (!value)
		return;
	buf__uleb(out, field << 3);
	buf__uleb(out, value);
}

static void add_bytes(struct buf *out, int field, struct span bytes)
{
	buf__uleb(out, field << 3 | 2);
	buf__uleb(out, bytes.size);
	buf__add(out, bytes.data, bytes.size);
}

/* Moves @message into @out. */
static void add_message(struct buf *out, int field, struct buf *message)
{
	add_bytes(out, field, buf__span(message));
	message->len = 0;
}

static void encoder__string(struct encoder *encoder, struct buf *out, int field, const char *text)
{
	add_number(out, field, text ? strpool__intern(&encoder->strings, text, strlen(text)) : 0);
}

static void encoder__value_type(struct encoder *encoder, int field, const char *type,
				const char *unit)
{
	encoder__string(encoder, &encoder->message, 1, type);
	encoder__string(encoder, &encoder->message, 2, unit);
	add_message(&encoder->out, field, &encoder->message);
}

static void encoder__value_types(struct encoder *encoder, const struct filter *filter)
{
	const struct profile *profile = encoder->profile;
	__autofree bool *sampled = xcalloc(profile->events.list.nr, sizeof(bool));
	const char *shown = NULL;

	vec__for_each(context, &profile->contexts)
		sampled[profile__event(profile, context)->index] = true;
	encoder__value_type(encoder, 1, "samples", "count");
	vec__for_each(event, &profile->events.list) {
		const struct evsel *evsel = event->evsel;
		bool first = !encoder->events.nr, clock = evsel__is_clock(evsel);
		const char *type = evsel__is_wall(evsel) ? "wall" :
				   first && clock	 ? "cpu" :
							   event->name;
		const char *unit = clock || evsel__is_off_cpu(evsel) ? "nanoseconds" : "count";

		/* Slices of one recording can be merged only if they have the same values. */
		if ((!sampled[event->index] && evsel__is_dummy(evsel)) ||
		    !filter__passes_evsel(filter, evsel->index))
			continue;
		vec__push(&encoder->events, event->index);
		encoder__value_type(encoder, 1, type, unit);
		if (first)
			encoder__value_type(encoder, 11, type, unit);
		if (!shown && sampled[event->index])
			shown = type;
	}
	encoder__string(encoder, &encoder->out, 14, shown);
}

/* A comment for each event that sums several PMUs. */
static void encoder__comments(struct encoder *encoder)
{
	const struct view_events *events = &encoder->profile->events;
	struct buf text = { 0 };

	vec__for_each(index, &encoder->events) {
		const struct view_event *event = &events->list.items[*index];

		if (event->nr_parts == 1)
			continue;
		text.len = 0;
		buf__printf(&text, "PMUs of %s: ", event->name);
		view_events__add_shares(events, event, &text);
		encoder__string(encoder, &encoder->out, 13, buf__str(&text));
	}
	buf__exit(&text);
}

static void encoder__label(struct encoder *encoder, const char *key, const char *text, u64 number)
{
	encoder__string(encoder, &encoder->inner, 1, key);
	encoder__string(encoder, &encoder->inner, 2, text);
	add_number(&encoder->inner, 3, number);
	add_message(&encoder->message, 3, &encoder->inner);
}

static void encoder__sample(struct encoder *encoder, const struct row *row)
{
	const struct profile *profile = encoder->profile;
	const struct context *context = &profile->contexts.items[row->context];
	const struct view_event *event = profile__event(profile, context);
	struct buf comm = { 0 };

	if (row->stack == NO_ID)
		buf__uleb(&encoder->inner, encoder->order.frame_ranks[row->frame] + 1);
	for (u32 id = row->stack; id != NO_ID; id = profile->stacks.items[id].caller)
		buf__uleb(&encoder->inner,
			  encoder->order.frame_ranks[profile->stacks.items[id].frame] + 1);
	add_message(&encoder->message, 1, &encoder->inner);
	buf__uleb(&encoder->inner, row->count);
	vec__for_each(index, &encoder->events)
		buf__uleb(&encoder->inner, *index == event->index ? row->period : 0);
	add_message(&encoder->message, 2, &encoder->inner);
	profile__add_comm(profile, context->comm, context->tid, 0, &comm);
	encoder__label(encoder, "thread", buf__str(&comm), 0);
	encoder__label(encoder, "event", event->name, 0);
	if (event->nr_parts > 1)
		encoder__label(encoder, "pmu", profile->events.parts[context->evsel].name.pmu, 0);
	if (context->state)
		encoder__label(encoder, "state", thread_state__name(context->state), 0);
	encoder__label(encoder, "pid", NULL, (u32)context->pid);
	encoder__label(encoder, "tid", NULL, (u32)context->tid);
	add_message(&encoder->out, 2, &encoder->message);
	buf__exit(&comm);
}

/* pprof keeps the file with the function, so one that spans files is several. */
static u32 encoder__function(struct encoder *encoder, const struct site *site)
{
	u32 file =
		site->file ? strpool__intern(&encoder->strings, site->file, strlen(site->file)) : 0;
	u32 *id = u64map__slot(&encoder->function_ids, id_pair(site->function, file));
	struct buf message = { 0 };

	if (*id != NO_ID)
		return *id;
	*id = encoder->function_ids.nr;
	add_number(&message, 1, *id);
	/* A name that equals the system's is one that pprof would try to demangle again. */
	encoder__string(encoder, &message, 2, profile__function(encoder->profile, site)->name);
	add_number(&message, 4, file);
	add_message(&encoder->out, 5, &message);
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
	add_number(&encoder->message, 1, *id);
	add_number(&encoder->message, 3, UINT64_MAX);
	encoder__string(encoder, &encoder->message, 5, dso->name);
	encoder__string(encoder, &encoder->message, 6,
			build_id__format(&dso->id.build_id, build_id));
	/* It has functions, files, lines and inlined frames: a reader need not look for more. */
	for (int field = 7; field <= 10; field++)
		add_number(&encoder->message, field, 1);
	add_message(&encoder->out, 3, &encoder->message);
	return *id;
}

static void encoder__location(struct encoder *encoder, u32 rank)
{
	const struct frame *frame = profile__frame(encoder->profile, encoder->order.frames[rank]);
	u32 mapping = frame->dso == NO_ID ? 0 : encoder__mapping(encoder, frame->dso);

	add_number(&encoder->message, 1, rank + 1);
	add_number(&encoder->message, 2, mapping);
	add_number(&encoder->message, 3, frame->address - frame->is_return);
	for (u32 i = 0; i < frame->nr_sites; i++) {
		const struct site *site = &encoder->profile->sites.items[frame->first_site + i];

		if (!profile__site_name(encoder->profile, site))
			continue;
		add_number(&encoder->inner, 1, encoder__function(encoder, site));
		add_number(&encoder->inner, 2, site->line);
		add_message(&encoder->message, 4, &encoder->inner);
	}
	add_message(&encoder->out, 4, &encoder->message);
}

static bool dso__is_program(const struct dso *dso)
{
	return dso__traits(dso)->mapped_from_file && *dso->short_name != '[' &&
	       !strstr(dso->short_name, ".so");
}

u64 profile__start_time(const struct profile *profile)
{
	const struct recording *recording = &profile->session->recording;
	u64 start = recording__start_time(recording), offset;

	if (env__clock_offset(&recording->env, &offset))
		return start + offset;
	return recording->mtime * NSEC_PER_SEC - (recording->last_time - start);
}

static int write_gzip(struct span data, int fd)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
	size_t room = libdeflate_gzip_compress_bound(compressor, data.size);
	__autofree u8 *packed = xmalloc(room);
	int ret;

	if (!compressor)
		out_of_memory();
	ret = file__write_all(
		fd, packed,
		libdeflate_gzip_compress(compressor, data.data, data.size, packed, room));
	libdeflate_free_compressor(compressor);
	return ret;
}

int export__pprof(const struct profile *profile, const struct filter *filter, int fd)
{
	const struct recording *recording = &profile->session->recording;
	struct encoder encoder = { .profile = profile };
	u64 period = 0, count = 0;
	int ret;

	profile_order__init(&encoder.order, profile);
	strpool__add(&encoder.strings, "");
	encoder__value_types(&encoder, filter);
	encoder__comments(&encoder);
	for (size_t i = 0; i < profile->rows.nr; i++) {
		const struct row *row = &profile->rows.items[encoder.order.rows[i]];
		const struct context *context = &profile->contexts.items[row->context];

		if (!filter__passes(filter, profile, row->context, row->frame))
			continue;
		encoder__sample(&encoder, row);
		/* The length of a wait says nothing of how often samples are taken. */
		if (profile__event(profile, context)->index != encoder.events.items[0] ||
		    (context->state && context->state != STATE_RUNNING))
			continue;
		period += row->period;
		count += row->count;
	}
	/* The first mapping is taken for the program. */
	for (u32 rank = 0; rank < profile->table.frames.nr && !encoder.mapping_ids.nr; rank++) {
		u32 dso = profile__frame(profile, encoder.order.frames[rank])->dso;

		if (dso != NO_ID && dso__is_program(profile__dso(profile, dso)))
			encoder__mapping(&encoder, dso);
	}
	for (u32 rank = 0; rank < profile->table.frames.nr; rank++)
		encoder__location(&encoder, rank);
	add_number(&encoder.out, 9, profile__start_time(profile));
	add_number(&encoder.out, 10, recording->last_time - recording__start_time(recording));
	add_number(&encoder.out, 12, count ? period / count : 0);
	vec__for_each(text, &encoder.strings.strings)
		add_bytes(&encoder.out, 6, *text);
	ret = write_gzip(buf__span(&encoder.out), fd);

	profile_order__exit(&encoder.order);
	vec__exit(&encoder.events);
	strpool__exit(&encoder.strings);
	u64map__exit(&encoder.function_ids);
	u64map__exit(&encoder.mapping_ids);
	buf__exit(&encoder.out);
	buf__exit(&encoder.message);
	buf__exit(&encoder.inner);
	return ret;
}
