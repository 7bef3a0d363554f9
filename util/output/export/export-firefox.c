// SPDX-License-Identifier: GPL-2.0-only
/*
 * The Firefox Profiler's processed format, version 49: for each thread, tables that are stored by
 * column. Everything is named already, so the viewer asks for no symbols.
 */
#include "base/markup.h"
#include "output/export/export.h"

/* The categories are those of enum lang, and then, for --wall, one for each state. */
#define NR_LANG_CATEGORIES (LANG_JIT + 1)

/* One sample as the viewer gets it. */
struct fx_sample {
	u64 time, weight;
	u32 stack;
};

/* The profile's samples of one thread and event, in the order of time. */
struct track {
	const struct keyed *samples;
	size_t nr;
};

struct fx_frame {
	u32 function, line;
	u32 depth, category;
};

struct fx_function {
	u32 original, file;
	u32 name, resource;
};

struct tables {
	const struct profile *profile;
	struct strpool strings;
	INTERN(struct fx_frame) frames;
	INTERN(struct fx_function) functions;
	INTERN(struct stack) stacks;
	VEC(struct fx_sample) samples;
	struct u64map resources, stack_ids;
	u32_vec resource_names, pending;
	struct buf scratch;
};

struct job {
	const struct profile *profile;
	VEC(struct track) tracks;
	u64 start_time;
	bool many_events;
};

static u32 tables__string(struct tables *tables, const char *text)
{
	return text ? strpool__intern(&tables->strings, text, strlen(text)) : NO_ID;
}

static u32 tables__function(struct tables *tables, const struct site *site)
{
	const struct function *function = profile__function(tables->profile, site);
	struct fx_function key = { .original = site->function,
				   .file = tables__string(tables, site->file),
				   .name = NO_ID,
				   .resource = NO_ID };
	u32 id = intern__id(&tables->functions, &key, offsetof(struct fx_function, name));
	struct fx_function *added = &tables->functions.items[id];
	u32 *resource;

	if (added->name != NO_ID)
		return id;
	tables->scratch.len = 0;
	function__add_name(function, &tables->scratch);
	added->name = tables__string(tables, buf__str(&tables->scratch));
	if (function->dso == NO_ID)
		return id;
	resource = u64map__slot(&tables->resources, function->dso);
	if (*resource == NO_ID) {
		*resource = tables->resource_names.nr;
		vec__push(&tables->resource_names,
			  tables__string(tables,
					 profile__dso(tables->profile, function->dso)->short_name));
	}
	added->resource = *resource;
	return id;
}

static u32 tables__descend(struct tables *tables, u32 stack, u32 id, enum thread_state state)
{
	const struct frame *frame = profile__frame(tables->profile, id);

	for (u32 depth = 0; depth < frame->nr_sites; depth++) {
		const struct site *site = profile__outer_site(tables->profile, frame) - depth;
		const struct fx_frame key = {
			.function = tables__function(tables, site),
			.line = site->line ?: NO_ID,
			.depth = depth,
			.category = state ? NR_LANG_CATEGORIES + state - STATE_RUNNING :
					    profile__function(tables->profile, site)->lang
		};
		const struct stack step = { stack, intern__id(&tables->frames, &key, sizeof(key)) };

		stack = intern__id(&tables->stacks, &step, sizeof(step));
	}
	return stack;
}

static u32 tables__stack(struct tables *tables, const struct profile_sample *sample)
{
	const struct stack *stacks = tables->profile->stacks.items;
	enum thread_state state = tables->profile->contexts.items[sample->context].state;
	u32 id = sample->stack, own = NO_ID;

	if (id == NO_ID)
		return tables__descend(tables, NO_ID, sample->frame, state);
	for (; id != NO_ID && (own = u64map__get(&tables->stack_ids, id_pair(state, id))) == NO_ID;
	     id = stacks[id].caller)
		vec__push(&tables->pending, id);
	while (tables->pending.nr) {
		id = tables->pending.items[--tables->pending.nr];
		own = tables__descend(tables, own, stacks[id].frame, state);
		*u64map__slot(&tables->stack_ids, id_pair(state, id)) = own;
	}
	return own;
}

static void add_id(struct buf *out, u32 id)
{
	if (id == NO_ID)
		buf__puts(out, "null");
	else
		buf__udec(out, id, 0);
}

/* Adds ,"name":[...] with @add run for each i below @nr. */
#define COLUMN(out, name, nr, add)                   \
	do {                                         \
		buf__puts(out, ",\"" name "\":[");   \
		for (size_t i = 0; i < (nr); i++) {  \
			if (i)                       \
				buf__putc(out, ','); \
			add;                         \
		}                                    \
		buf__putc(out, ']');                 \
	} while (0)

static void begin_table(struct buf *out, const char *name, size_t length)
{
	buf__printf(out, ",\"%s\":{\"length\":%zu", name, length);
}

static void tables__write_stacks(const struct tables *tables, struct buf *out)
{
	const struct fx_frame *frames = tables->frames.items;
	const struct stack *stacks = tables->stacks.items;
	size_t nr = tables->stacks.nr;

	begin_table(out, "stackTable", nr);
	COLUMN(out, "prefix", nr, add_id(out, stacks[i].caller));
	COLUMN(out, "frame", nr, add_id(out, stacks[i].frame));
	COLUMN(out, "category", nr, add_id(out, frames[stacks[i].frame].category));
	COLUMN(out, "subcategory", nr, buf__putc(out, '0'));
	buf__putc(out, '}');

	nr = tables->frames.nr;
	begin_table(out, "frameTable", nr);
	COLUMN(out, "address", nr, buf__puts(out, "-1"));
	COLUMN(out, "inlineDepth", nr, add_id(out, frames[i].depth));
	COLUMN(out, "category", nr, add_id(out, frames[i].category));
	COLUMN(out, "subcategory", nr, buf__putc(out, '0'));
	COLUMN(out, "func", nr, add_id(out, frames[i].function));
	COLUMN(out, "nativeSymbol", nr, add_id(out, NO_ID));
	COLUMN(out, "innerWindowID", nr, buf__putc(out, '0'));
	COLUMN(out, "implementation", nr, add_id(out, NO_ID));
	COLUMN(out, "line", nr, add_id(out, frames[i].line));
	COLUMN(out, "column", nr, add_id(out, NO_ID));
	buf__putc(out, '}');
}

static void tables__write_names(const struct tables *tables, struct buf *out)
{
	const struct fx_function *functions = tables->functions.items;
	size_t nr = tables->functions.nr;

	begin_table(out, "funcTable", nr);
	COLUMN(out, "name", nr, add_id(out, functions[i].name));
	COLUMN(out, "isJS", nr,
	       buf__puts(out, tables->profile->functions.items[functions[i].original].of_language ?
				      "true" :
				      "false"));
	COLUMN(out, "relevantForJS", nr, buf__puts(out, "false"));
	COLUMN(out, "resource", nr, buf__dec(out, (s32)functions[i].resource, 0));
	COLUMN(out, "fileName", nr, add_id(out, functions[i].file));
	COLUMN(out, "lineNumber", nr, add_id(out, NO_ID));
	COLUMN(out, "columnNumber", nr, add_id(out, NO_ID));
	buf__putc(out, '}');

	/* Of type 0, "unknown": a library would send the viewer looking for its symbols. */
	nr = tables->resource_names.nr;
	begin_table(out, "resourceTable", nr);
	COLUMN(out, "lib", nr, add_id(out, NO_ID));
	COLUMN(out, "name", nr, add_id(out, tables->resource_names.items[i]));
	COLUMN(out, "host", nr, add_id(out, NO_ID));
	COLUMN(out, "type", nr, buf__putc(out, '0'));
	buf__putc(out, '}');
	COLUMN(out, "stringArray", tables->strings.strings.nr,
	       buf__add_json(out, strpool__str(&tables->strings, i)));
}

static void add_milliseconds(struct buf *out, u64 time)
{
	buf__udec(out, time / NSEC_PER_MSEC, 0);
	buf__putc(out, '.');
	buf__dec0(out, time % NSEC_PER_MSEC / NSEC_PER_USEC, 3);
}

/* Waits can be so short that microseconds would not add up. */
static void add_exact_milliseconds(struct buf *out, u64 time)
{
	add_milliseconds(out, time);
	buf__dec0(out, time % NSEC_PER_USEC, 3);
}

static double recording__interval_ms(const struct recording *recording)
{
	const struct perf_event_attr *attr =
		recording->evsels.nr ? &recording->evsels.items->attr : NULL;

	return attr && attr->freq && attr->sample_freq ? 1000.0 / (double)attr->sample_freq : 1.0;
}

/*
 * The viewer's graph gives a sample the time up to halfway to each neighbour, whatever it weighs.
 * So a long one is cut in two, and has a half at each of its ends.
 */
static void tables__add_stretch(struct tables *tables, const struct profile_sample *sample, u64 end)
{
	u64 interval =
		(u64)(recording__interval_ms(&tables->profile->session->recording) * NSEC_PER_MSEC);
	u64 earliest = tables->samples.nr ? vec__last(&tables->samples)->time : 0;
	u64 first_half = sample->period / 2 > interval ? sample->period / 2 : 0;
	u64 start = end - min(end, sample->period - interval);
	u32 stack = tables__stack(tables, sample);

	if (first_half)
		vec__push(&tables->samples,
			  (struct fx_sample){ max(start, earliest), first_half, stack });
	vec__push(&tables->samples, (struct fx_sample){ end, sample->period - first_half, stack });
}

static u64 job__time_of(const struct job *job, const struct profile_sample *sample)
{
	return max(sample->time, job->start_time) - job->start_time;
}

static void job__write_stretches(const struct job *job, const struct track *track,
				 struct tables *tables, struct buf *out)
{
	const struct fx_sample *samples;

	for (size_t i = 0; i < track->nr; i++) {
		const struct profile_sample *sample =
			&job->profile->samples.items[track->samples[i].value];

		tables__add_stretch(tables, sample, job__time_of(job, sample));
	}
	samples = tables->samples.items;
	begin_table(out, "samples", tables->samples.nr);
	buf__puts(out, ",\"weightType\":\"tracing-ms\"");
	COLUMN(out, "weight", tables->samples.nr, add_exact_milliseconds(out, samples[i].weight));
	COLUMN(out, "stack", tables->samples.nr, add_id(out, samples[i].stack));
	COLUMN(out, "time", tables->samples.nr, add_milliseconds(out, samples[i].time));
	buf__putc(out, '}');
}

static void job__write_samples(const struct job *job, const struct track *track,
			       const struct evsel *evsel, struct tables *tables, struct buf *out)
{
	const struct profile_sample *samples = job->profile->samples.items;

	begin_table(out, "samples", track->nr);
	if (evsel__is_off_cpu(evsel)) {
		buf__puts(out, ",\"weightType\":\"tracing-ms\"");
		COLUMN(out, "weight", track->nr,
		       add_milliseconds(out, samples[track->samples[i].value].period));
	} else {
		buf__puts(out, ",\"weightType\":\"samples\",\"weight\":null");
	}
	COLUMN(out, "stack", track->nr,
	       add_id(out, tables__stack(tables, &samples[track->samples[i].value])));
	COLUMN(out, "time", track->nr,
	       add_milliseconds(out, job__time_of(job, &samples[track->samples[i].value])));
	buf__putc(out, '}');
}

static void job__write_identity(const struct job *job, const struct context *context,
				struct buf *out)
{
	const struct profile *profile = job->profile;
	struct validity valid = ALWAYS;
	struct buf name = { 0 };

	profile__add_comm(profile, context->comm, context->tid, 0, &name);
	if (job->many_events)
		buf__printf(&name, " (%s)", profile__event(profile, context)->name);
	buf__puts(out, "{\"name\":");
	buf__add_json(out, buf__str(&name));
	name.len = 0;
	profile__add_comm(
		profile,
		machine__find_comm(&profile->session->machine, context->pid, UINT32_MAX, &valid),
		context->pid, 0, &name);
	buf__puts(out, ",\"processName\":");
	buf__add_json(out, buf__str(&name));
	buf__printf(out, ",\"pid\":\"%d\",\"tid\":\"%d", context->pid, context->tid);
	if (job->many_events)
		buf__printf(out, ".%u", profile__event(profile, context)->index);
	buf__printf(
		out,
		"\",\"isMainThread\":%s,\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],"
		"\"markers\":{\"length\":0,\"category\":[],\"data\":[],\"endTime\":[],\"name\":[],\"phase\":[],\"startTime\":[]},"
		"\"nativeSymbols\":{\"length\":0,\"address\":[],\"functionSize\":[],\"libIndex\":[],\"name\":[]}",
		context->pid == context->tid ? "true" : "false");
	buf__exit(&name);
}

static void job__write_track(void *ctx, unsigned int worker __maybe_unused, size_t index,
			     struct buf *out)
{
	const struct job *job = ctx;
	const struct profile *profile = job->profile;
	const struct track *track = &job->tracks.items[index];
	const struct profile_sample *samples = profile->samples.items;
	const struct context *context =
		&profile->contexts.items[samples[track->samples[track->nr - 1].value].context];
	const struct evsel *evsel = &profile->session->recording.evsels.items[context->evsel];
	struct tables tables = { .profile = profile };

	if (index)
		buf__putc(out, ',');
	job__write_identity(job, context, out);
	if (evsel__is_wall(evsel))
		job__write_stretches(job, track, &tables, out);
	else
		job__write_samples(job, track, evsel, &tables, out);
	tables__write_stacks(&tables, out);
	tables__write_names(&tables, out);
	buf__putc(out, '}');

	strpool__exit(&tables.strings);
	intern__exit(&tables.frames);
	intern__exit(&tables.functions);
	intern__exit(&tables.stacks);
	u64map__exit(&tables.resources);
	u64map__exit(&tables.stack_ids);
	vec__exit(&tables.resource_names);
	vec__exit(&tables.pending);
	vec__exit(&tables.samples);
	buf__exit(&tables.scratch);
}

/* For the viewer's panel of information: the PMUs that each event sums. */
static void add_pmu_shares(const struct view_events *events, struct buf *out)
{
	struct buf shares = { 0 };

	buf__puts(out, ",\"extra\":[{\"label\":\"PMUs\",\"entries\":[");
	vec__for_each(event, &events->list) {
		if (event->nr_parts == 1)
			continue;
		buf__puts(out, shares.len ? ",{\"label\":" : "{\"label\":");
		buf__add_json(out, event->name);
		buf__puts(out, ",\"format\":\"string\",\"value\":");
		shares.len = 0;
		view_events__add_shares(events, event, &shares);
		buf__add_json(out, buf__str(&shares));
		buf__putc(out, '}');
	}
	buf__puts(out, "]}]");
	buf__exit(&shares);
}

static const char *category__name(size_t category)
{
	if (category >= NR_LANG_CATEGORIES)
		return thread_state__name(category - NR_LANG_CATEGORIES + STATE_RUNNING);
	return category ? lang__name(category) : "Other";
}

static void add_meta(const struct profile *profile, struct buf *out)
{
	static const char *const colours[] = {
		[LANG_UNKNOWN] = "grey",
		[LANG_KERNEL] = "orange",
		[LANG_BPF] = "purple",
		[LANG_NATIVE] = "blue",
		[LANG_JIT] = "green",
		[NR_LANG_CATEGORIES] = "orange",
		"yellow",
		"lightblue",
		"purple",
	};
	const struct recording *recording = &profile->session->recording;

	buf__printf(
		out,
		"{\"meta\":{\"version\":24,\"preprocessedProfileVersion\":49,\"processType\":0,\"symbolicated\":true,\"stackwalk\":1,\"debug\":false,\"markerSchema\":[],"
		"\"usesOnlyOneStackType\":false,\"doesNotUseFrameImplementation\":true,\"sourceCodeIsNotOnSearchfox\":true,\"interval\":%g,\"startTime\":",
		recording__interval_ms(recording));
	add_milliseconds(out, profile__start_time(profile));
	buf__puts(out, ",\"product\":");
	buf__add_json(out, recording->path);
	if (view_events__merge_any(&profile->events))
		add_pmu_shares(&profile->events, out);
	COLUMN(out, "categories",
	       recording__has_wall(recording) ? ARRAY_SIZE(colours) : NR_LANG_CATEGORIES,
	       buf__printf(out, "{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			   category__name(i), colours[i]));
	buf__puts(out, "},\"libs\":[],\"pages\":[],\"counters\":[],\"threads\":[");
}

int export__firefox(const struct profile *profile, const struct filter *filter, int fd)
{
	__autofree struct keyed *order = profile__order_samples(profile);
	bool filtered = filter__hides_any(filter);
	struct job job = { .profile = profile,
			   .start_time = recording__start_time(&profile->session->recording) };
	struct buf out = { 0 };
	size_t nr = 0;
	int ret;

	for (size_t i = 0; i < profile->samples.nr; i++) {
		const struct profile_sample *sample = &profile->samples.items[order[i].value];
		const struct context *context = &profile->contexts.items[sample->context];

		if (!filtered || filter__passes(filter, profile, sample->context, sample->frame))
			order[nr++] =
				(struct keyed){ id_pair(profile__event(profile, context)->index,
							context->tid),
						order[i].value };
	}
	keyed__sort(order, nr);
	for (size_t i = 0; i < nr; i++) {
		if (!i || order[i].key != order[i - 1].key)
			vec__push(&job.tracks, (struct track){ &order[i], 0 });
		vec__last(&job.tracks)->nr++;
	}
	job.many_events = nr && order[0].key >> 32 != order[nr - 1].key >> 32;
	add_meta(profile, &out);
	ret = buf__flush(&out, fd);
	if (!ret)
		ret = parallel__write(parallel__workers(), job.tracks.nr, job__write_track, &job,
				      fd);
	buf__exit(&out);
	vec__exit(&job.tracks);
	if (ret)
		return ret;
	return file__write_all(fd, "]}\n", 3);
}
