// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/script.h"

#include <time.h>

#include "base/str.h"
#include "output/text/dump.h"

#define SAMPLES_PER_BLOCK 256
#define SAMPLES_AHEAD	  2
#define TEXT_FIELDS	  (FIELD(SYM) | FIELD(SYMOFF) | FIELD(DSO) | FIELD(DSOFF) | FIELD(SRCLINE))
#define PROFILE_FIELDS                                                                   \
	(TEXT_FIELDS | FIELD(COMM) | FIELD(PID) | FIELD(TID) | FIELD(CPU) | FIELD(TOD) | \
	 FIELD(TIME) | FIELD(PERIOD) | FIELD(EVENT) | FIELD(IP) | FIELD(UNWIND))
#define CODE_FIELDS (FIELD(INSNLEN) | FIELD(INSN) | FIELD(DISASM))

static size_t script__find_texts(struct script *script, u64 fields, bool in_chain)
{
	size_t i = 0;

	while (i < script->texts.nr && (script->texts.items[i].fields != fields ||
					script->texts.items[i].in_chain != in_chain))
		i++;
	if (i == script->texts.nr)
		vec__push(&script->texts,
			  (struct frame_texts){ .fields = fields, .in_chain = in_chain });
	return i;
}

static bool find_output_types(const struct recording *recording, const struct evsel *evsel,
			      struct span *btf)
{
	const struct bpf_btf_blob *blob =
		bpf_store__btf(recording->env.bpf, BTF_ID_IN_PIPE(evsel->index));
	__autofree char *member = xasprintf(BTF_MEMBER_FORMAT, (size_t)evsel->index);

	if (blob)
		*btf = (struct span){ blob->data, blob->size };
	return blob || bundle__find(&recording->bundle, member, btf);
}

int script__init(struct script *script, const struct script_options *options,
		 const struct session *session, const struct filter *filter,
		 struct profile_options *profile, struct error *err)
{
	const struct recording *recording = &session->recording;
	size_t name_width = 0;
	u64 *fields, all = 0;
	int ret;

	*script = (struct script){ .options = *options, .session = session, .filter = filter };
	script->formats =
		arena__alloc(&script->arena, recording->evsels.nr * sizeof(*script->formats));
	fields = arena__alloc(&script->arena, recording->evsels.nr * sizeof(*fields));
	ret = field_choice__apply(&options->fields, recording, fields, err);
	if (ret)
		return ret;
	env__clock_offset(&recording->env, &script->wall_offset);

	vec__for_each(evsel, &recording->evsels)
		name_width = max(name_width, strlen(evsel->name));
	vec__for_each(evsel, &recording->evsels) {
		struct event_format *format = &script->formats[evsel->index];
		struct span btf;

		all |= format->fields = fields[evsel->index];
		format->has_chain = !options->hide_chains && format->fields & FIELD(IP) &&
				    evsel__has_callchain(evsel);
		format->needs_record = format->fields & ~PROFILE_FIELDS;
		format->name = arena__printf(&script->arena, "%*s: ", (int)name_width, evsel->name);
		format->texts =
			script__find_texts(script, format->fields & TEXT_FIELDS, format->has_chain);
		profile->stacks |= format->has_chain;
		if (find_output_types(recording, evsel, &btf))
			btf_table__init(&format->types, btf);
	}
	profile->iterated = profile->raw_names = true;
	profile->inlines &= profile->stacks;
	profile->cpus = all & FIELD(CPU);
	profile->lines = all & (FIELD(SRCLINE) | FIELD(SRCCODE));
	script->serial = all & (FIELD(TRACE) | FIELD(SRCCODE) | CODE_FIELDS);
	if (all & FIELD(SRCCODE))
		script__open_source(script);
	if (all & FIELD(TRACE))
		script__open_tracing(script);
	return all & CODE_FIELDS ? script__open_code(script, err) : 0;
}

void script__exit(struct script *script)
{
	vec__for_each(texts, &script->texts) {
		free(texts->texts);
		arena__exit(&texts->arena);
	}
	vec__exit(&script->texts);
	for (size_t i = 0; i < script->session->recording.evsels.nr; i++)
		btf_table__exit(&script->formats[i].types);
	script__close_source(script);
	tracing_data__delete(script->tracing);
	disassembler__delete(script->disassembler);
	if (script->pokes)
		text_pokes__exit(script->pokes);
	arena__exit(&script->arena);
}

bool script_options__suit_batches(const struct script_options *options)
{
	for (size_t i = 0; i < NR_EVENT_CLASSES; i++) {
		if (options->fields.classes[i].added &
		    (FIELD(SRCLINE) | FIELD(SRCCODE) | CODE_FIELDS))
			return false;
	}
	return !options->per_event;
}

bool script__shows_names(const struct script *script)
{
	bool shows = script->filter->dsos.strings.nr || script->filter->symbols.strings.nr;

	for (size_t i = 0; i < script->session->recording.evsels.nr; i++)
		shows |= script->formats[i].has_chain ||
			 script->formats[i].fields &
				 (TEXT_FIELDS | FIELD(BRSTACKSYM) | FIELD(BRSTACKOFF));
	return shows;
}

void dso__add_kernel_path(struct dso *dso, struct buf *out)
{
	const char *path = dso__image_path(dso);

	if (path)
		buf__add_printable(out, path, strlen(path));
	else
		buf__puts(out, dso->name);
}

static void script__add_site(const struct script *script, u64 fields, const struct frame *frame,
			     const struct site *site, struct buf *out)
{
	struct dso *dso = profile__dso(script->profile, frame->dso);
	bool inlined = profile__function(script->profile, site)->inlined;

	if (fields & FIELD(SYM)) {
		buf__putc(out, ' ');
		buf__puts(out, site->symbol ?: "[unknown]");
		if (fields & FIELD(SYMOFF) && site->symbol) {
			buf__puts(out, "+0x");
			buf__hex(out, frame->offset - site->start, 0);
		}
	}
	if (fields & (FIELD(DSO) | FIELD(DSOFF)) && !inlined) {
		buf__puts(out, " (");
		script__add_dso(script, dso, out);
		if (fields & FIELD(DSOFF) && dso)
			buf__printf(out, "+0x%" PRIx64, frame->offset);
		buf__putc(out, ')');
	}
	if (fields & FIELD(SRCLINE) && site->file)
		buf__printf(out, "\n  %s:%u",
			    script->options.full_paths ? site->file : str__basename(site->file),
			    site->line);
	else if (fields & FIELD(SRCLINE) && dso)
		buf__printf(out, "\n  %s[%" PRIx64 "]", dso->short_name, frame->address);
	if (inlined)
		buf__puts(out, " (inlined)");
}

static void script__render_frames(const struct script *script, struct frame_texts *texts)
{
	const struct profile *profile = script->profile;
	struct buf text = { 0 };

	texts->texts = xcalloc(profile->table.frames.nr, sizeof(*texts->texts));
	for (size_t i = 0; i < profile->table.frames.nr; i++) {
		const struct frame *frame = profile__frame(profile, i);

		text.len = 0;
		for (u32 n = texts->in_chain ? 0 : frame->nr_sites - 1; n < frame->nr_sites; n++) {
			if (texts->in_chain) {
				buf__putc(&text, '\t');
				buf__hex(&text, frame->address, 16);
			}
			script__add_site(script, texts->fields, frame,
					 &profile->sites.items[frame->first_site + n], &text);
			if (texts->in_chain)
				buf__putc(&text, '\n');
		}
		texts->texts[i] = (struct span){ arena__memdup(&texts->arena, text.data, text.len),
						 text.len };
	}
	buf__exit(&text);
}

static void script__add_task(const struct script *script, const struct context *context,
			     struct buf *out)
{
	const struct event_format *format = &script->formats[context->evsel];

	if (format->fields & FIELD(COMM)) {
		profile__add_comm(script->profile, context->comm, context->tid,
				  format->has_chain ? 0 : 16, out);
		buf__putc(out, ' ');
	}
	if (format->fields & FIELD(PID) && format->fields & FIELD(TID))
		buf__printf(out, "%5d/%-5d ", context->pid, context->tid);
	else if (format->fields & (FIELD(PID) | FIELD(TID)))
		buf__printf(out, "%5d ", format->fields & FIELD(PID) ? context->pid : context->tid);
	if (format->fields & FIELD(CPU))
		buf__printf(out, "[%03d] ", context->cpu);
}

static void script__add_time_of_day(const struct script *script, u64 time, struct buf *out)
{
	u64 wall = time + script->wall_offset;
	time_t seconds = wall / NSEC_PER_SEC;
	char date[64] = "";
	struct tm parts;

	if (localtime_r(&seconds, &parts))
		strftime(date, sizeof(date), "%F %T.", &parts);
	buf__puts(out, date);
	buf__dec0(out, wall % NSEC_PER_SEC / (script->options.nanoseconds ? 1 : NSEC_PER_USEC),
		  script->options.nanoseconds ? 9 : 6);
	buf__putc(out, ' ');
}

/* @origin is what --reltime or --deltatime count from. */
static inline void script__add_time(const struct script *script, u64 fields, u64 time, u64 origin,
				    struct buf *out)
{
	if (unlikely(fields & FIELD(TOD)))
		script__add_time_of_day(script, time, out);
	if (!(fields & FIELD(TIME)))
		return;
	time -= min(origin, time);
	buf__udec(out, time / NSEC_PER_SEC, 5);
	buf__putc(out, '.');
	if (script->options.nanoseconds)
		buf__dec0(out, time % NSEC_PER_SEC, 9);
	else
		buf__dec0(out, time % NSEC_PER_SEC / NSEC_PER_USEC, 6);
	buf__add(out, ": ", 2);
}

/* Marks a stack that ends early, as a frame with no address. */
static void add_unwind_end(u8 end, struct buf *out)
{
	if (unwind_end__name(end))
		buf__printf(out, "\t%16d [truncated: %s] ([unknown])\n", 0, unwind_end__name(end));
}

static inline __attribute__((always_inline)) void script__add_sample(const struct script *script,
								     const struct window_item *item,
								     u64 origin, struct buf *out)
{
	const struct profile_sample *sample = item->sample;
	const struct profile *profile = script->profile;
	const struct event_format *format =
		&script->formats[profile->contexts.items[sample->context].evsel];
	const struct span *texts = script->texts.items[format->texts].texts;

	if (!format->fields)
		return;
	buf__add(out, script->prefixes[sample->context].data,
		 script->prefixes[sample->context].size);
	if (unlikely(format->fields & FIELD(MISC))) {
		struct record record =
			recording__record(&script->session->recording, sample->position);

		script__add_misc(&record, out);
	}
	script__add_time(script, format->fields, sample->time, origin, out);
	if (format->fields & FIELD(PERIOD)) {
		buf__udec(out, sample->period, 10);
		buf__putc(out, ' ');
	}
	if (format->fields & FIELD(EVENT))
		buf__puts(out, format->name);
	if (format->needs_record)
		script__add_before_ip(script, sample, out);
	if (format->has_chain) {
		buf__putc(out, '\n');
		/* A chain with nothing in it still has the place where the sample was taken. */
		if (sample->stack == NO_ID)
			buf__add(out, texts[sample->frame].data, texts[sample->frame].size);
		for (u32 id = sample->stack; id != NO_ID; id = item->stacks[id].caller)
			buf__add(out, texts[item->stacks[id].frame].data,
				 texts[item->stacks[id].frame].size);
		if (format->fields & FIELD(UNWIND))
			add_unwind_end(sample->end, out);
	} else if (format->fields & FIELD(IP)) {
		buf__putc(out, ' ');
		buf__hex(out, sample->ip, 16);
		buf__add(out, texts[sample->frame].data, texts[sample->frame].size);
	} else if (!(format->fields &
		     (FIELD(ADDR) | FIELD(BRSTACK) | FIELD(BRSTACKSYM) | FIELD(BRSTACKOFF)))) {
		buf__add(out, texts[sample->frame].data, texts[sample->frame].size);
	}
	if (likely(!format->needs_record)) {
		buf__putc(out, '\n');
		return;
	}
	script__add_after_ip(script, sample, out);
	buf__putc(out, '\n');
	if (format->fields & FIELD(SRCCODE))
		script__add_source_line(script, sample, out);
}

/* A synthesized record has no thread in its sample_id, but some kinds are about one. */
static s32 record__subject(const struct record *record, s32 tid)
{
	struct cursor cur = record__body(record);

	if (tid || !(BIT(record->type) & (BIT(PERF_RECORD_MMAP) | BIT(PERF_RECORD_MMAP2) |
					  BIT(PERF_RECORD_COMM) | BIT(PERF_RECORD_NAMESPACES))))
		return tid;
	cursor__u32(&cur);
	return cursor__u32(&cur);
}

static void script__add_sideband(const struct script *script, size_t index, struct buf *out)
{
	const struct session *session = script->session;
	struct record record = recording__record(&session->recording,
						 session->recording.sideband.items[index].value);
	struct validity valid = ALWAYS;
	const struct evsel *evsel;
	struct context context;
	struct sample id;

	if (!(script->options.record_types & BIT(record.type)))
		return;
	evsel = recording__decode(&session->recording, &record, &id);
	if (!evsel)
		return;
	context = (struct context){ .pid = id.pid,
				    .tid = id.tid,
				    .cpu = id.cpu,
				    .comm = machine__find_comm(
					    &session->machine, record__subject(&record, id.tid),
					    session->first_moment + index + 1, &valid),
				    .evsel = evsel->index };
	if (!filter__passes_context(script->filter, script->profile, &context))
		return;
	script__add_task(script, &context, out);
	if (script->formats[evsel->index].fields & FIELD(MISC))
		script__add_misc(&record, out);
	script__add_time(script, script->formats[evsel->index].fields, id.time, 0, out);
	dump__describe(&record, out);
}

void script__begin(struct script *script, const struct profile *profile)
{
	struct buf text = { 0 };

	script->profile = profile;
	vec__for_each(texts, &script->texts)
		script__render_frames(script, texts);
	script->prefixes =
		arena__alloc(&script->arena, profile->contexts.nr * sizeof(*script->prefixes));
	for (size_t i = 0; i < profile->contexts.nr; i++) {
		text.len = 0;
		script__add_task(script, &profile->contexts.items[i], &text);
		script->prefixes[i] =
			(struct span){ arena__memdup(&script->arena, text.data, text.len),
				       text.len };
	}
	buf__exit(&text);
}

static u64 script__key(const struct script *script, const struct profile_sample *sample)
{
	return recording__order_key(&script->session->recording, sample->time);
}

/* How many side-band records come before @sample, which may be NULL for none. */
static size_t script__sideband_before(const struct script *script,
				      const struct profile_sample *sample)
{
	if (!sample)
		return 0;
	return session__search_moment(script->session, script__key(script, sample),
				      sample->position) -
	       script->session->first_moment;
}

void script_pass__init(struct script_pass *pass, const struct script *script)
{
	*pass = (struct script_pass){ .script = script, .origin = script->options.origin };
	sample_iter__init(&pass->iter, script->profile, script->filter,
			  script->options.event_switch);
}

void script_pass__exit(struct script_pass *pass)
{
	sample_iter__exit(&pass->iter);
}

bool script_pass__next(struct script_pass *pass)
{
	const struct script_options *options = &pass->script->options;

	if (!sample_iter__next(&pass->iter))
		return false;
	if (!pass->iter.nr_before && !pass->origin &&
	    (options->delta_time || options->relative_time))
		pass->origin = script__key(pass->script, pass->iter.window.items->sample);
	return true;
}

/* What the time of the sample at @index in the window counts from. */
static inline u64 script_pass__origin(const struct script_pass *pass, size_t index)
{
	const struct profile_sample *before =
		pass->script->options.delta_time ? sample_iter__before(&pass->iter, index) : NULL;

	return before ? script__key(pass->script, before) : pass->origin;
}

/* Some of a window's samples, or of the side-band records, to be printed a block at a time. */
struct job {
	const struct script *script;
	const struct script_pass *pass;
	const struct keyed *chosen;
	size_t first, end;
};

static int job__run(struct job *job,
		    void (*print_block)(void *, unsigned int, size_t, struct buf *), int fd)
{
	return parallel__write(job->script->serial ? 1 : parallel__workers(),
			       (job->end - job->first + SAMPLES_PER_BLOCK - 1) / SAMPLES_PER_BLOCK,
			       print_block, job, fd);
}

/* Each step finds what to fetch in what the one before has fetched: a sample, its stack, its text.
 */
static inline void script__prefetch(const struct script *script, const struct window_item *items,
				    size_t nr)
{
	const struct span *texts = script->texts.items->texts;
	const struct window_item *item;

	if (nr <= 3 * SAMPLES_AHEAD)
		return;
	prefetch(items[3 * SAMPLES_AHEAD].sample);
	item = &items[2 * SAMPLES_AHEAD];
	prefetch(&texts[item->sample->frame]);
	if (item->sample->stack != NO_ID) {
		prefetch(&item->stacks[item->sample->stack]);
		prefetch(&item->stacks[item->sample->stack - min(item->sample->stack, 8)]);
	}
	prefetch(texts[items[SAMPLES_AHEAD].sample->frame].data);
}

/* Prints each sample after the side-band records that lie between it and the one before. */
static void job__print_window(void *ctx, unsigned int worker __maybe_unused, size_t block,
			      struct buf *out)
{
	const struct job *job = ctx;
	const struct script *script = job->script;
	const struct sample_iter *iter = &job->pass->iter;
	size_t first = block * SAMPLES_PER_BLOCK, end = min(first + SAMPLES_PER_BLOCK, job->end);
	bool with_records = script->options.record_types;
	size_t next_record =
		with_records ? script__sideband_before(script, sample_iter__before(iter, first)) :
			       0;

	for (size_t i = first; i < end; i++) {
		const struct window_item *item = &iter->window.items[i];
		size_t until = with_records ? script__sideband_before(script, item->sample) : 0;

		script__prefetch(script, item, job->end - i);
		for (; next_record < until; next_record++)
			script__add_sideband(script, next_record, out);
		script__add_sample(script, item, script_pass__origin(job->pass, i), out);
	}
}

static void job__print_chosen(void *ctx, unsigned int worker __maybe_unused, size_t block,
			      struct buf *out)
{
	const struct job *job = ctx;
	size_t first = block * SAMPLES_PER_BLOCK;

	for (size_t i = first; i < min(first + SAMPLES_PER_BLOCK, job->end); i++) {
		size_t index = job->chosen[i].value;

		script__add_sample(job->script, &job->pass->iter.window.items[index],
				   script_pass__origin(job->pass, index), out);
	}
}

static void job__print_sideband(void *ctx, unsigned int worker __maybe_unused, size_t block,
				struct buf *out)
{
	const struct job *job = ctx;
	size_t first = job->first + block * SAMPLES_PER_BLOCK;

	for (size_t i = first; i < min(first + SAMPLES_PER_BLOCK, job->end); i++)
		script__add_sideband(job->script, i, out);
}

int script_pass__print_chosen(const struct script_pass *pass, const struct keyed *chosen, size_t nr,
			      int fd)
{
	struct job job = { .script = pass->script, .pass = pass, .chosen = chosen, .end = nr };

	return job__run(&job, job__print_chosen, fd);
}

/* *@nr_records becomes the number of side-band records that come before the last sample. */
static int script__print_samples(struct script *script, int fd, size_t *nr_records)
{
	struct script_pass pass;
	int ret = 0;

	script_pass__init(&pass, script);
	while (!ret && script_pass__next(&pass)) {
		struct job job = { .script = script, .pass = &pass, .end = pass.iter.window.nr };

		ret = job__run(&job, job__print_window, fd);
	}
	script->options.origin = script_pass__origin(&pass, 0);
	*nr_records = script__sideband_before(script, sample_iter__before(&pass.iter, 0));
	script_pass__exit(&pass);
	return ret;
}

int script__print(struct script *script, int fd)
{
	struct job rest = { .script = script, .end = script->session->recording.sideband.nr };
	int ret = script->options.per_event ? 0 : script__print_samples(script, fd, &rest.first);

	if (ret || !script->options.record_types)
		return ret;
	return job__run(&rest, job__print_sideband, fd);
}
