// SPDX-License-Identifier: GPL-2.0-only
/* Names, lines and inlined functions for the distinct frames, a dso at a time. */
#include "base/str.h"
#include "format/jit-marker.h"
#include "object/demangle-ada.h"
#include "object/demangle.h"
#include "profile/profile.h"
#include "runtime/detect.h"

/* How many of a dso's symbols are looked at to tell a runtime by its names. */
#define MAX_WITNESSES	32
#define NAMES_PER_BLOCK 128

/* One dso's frames. Its function ids count from 0 until all are joined. */
struct batch {
	u32 dso;
	struct keyed *frames; /* by offset */
	size_t nr_frames;
	VEC(struct function) functions;
	VEC(struct site) sites;
	u32_vec mangled; /* the functions whose names are left for any thread to demangle */
	struct arena arena;
};

struct namer {
	struct profile *profile;
	struct batch *batch;
	struct dso *dso;
	enum lang lang;
	bool is_jit;
	runtime_set runtimes; /* whose names the dso has */
	bool has_asked_names;
	struct ada_survey ada;

	struct symbol symbol; /* the last that was found, and the site that it makes */
	struct site site;
	struct u64map by_name, by_start;
	struct u64map inlined_by_pointer, text_by_pointer;
	str_vec texts;
};

static const char *printable(const char *text, struct arena *arena)
{
	size_t len = strlen(text);
	struct buf escaped = { 0 };

	if (text_is_printable(text, len))
		return text;
	buf__add_printable(&escaped, text, len);
	text = arena__strndup(arena, escaped.data, escaped.len);
	buf__exit(&escaped);
	return text;
}

static const char *namer__demangled(struct namer *namer, const char *name)
{
	struct arena *arena = &namer->batch->arena;

	if (!namer->profile->options.mangled &&
	    (namer->lang != LANG_KERNEL || namer->profile->options.demangle_kernel)) {
		const char *plain = demangle(name, false, arena);

		if (plain == name && namer->is_jit)
			plain = demangle_java(name, arena);
		else if (plain == name && namer->lang == LANG_NATIVE)
			plain = ada_survey__demangle(&namer->ada, namer->dso, name, arena);
		name = plain;
	}
	return printable(name, arena);
}

static const char *namer__file(struct namer *namer, const char *file)
{
	u32 *slot;

	if (!file || !*file)
		return NULL;
	slot = u64map__slot(&namer->text_by_pointer, (uintptr_t)file);
	if (*slot == NO_ID) {
		*slot = namer->texts.nr;
		vec__push(&namer->texts, printable(file, &namer->batch->arena));
	}
	return namer->texts.items[*slot];
}

static u32 namer__add(struct namer *namer, struct function function)
{
	function.dso = namer->batch->dso;
	function.lang = namer->lang;
	vec__push(&namer->batch->functions, function);
	return namer->batch->functions.nr - 1;
}

/* For functions that are one by their name, wherever their code is. */
static u32 namer__add_by_name(struct namer *namer, struct function function)
{
	for (u64 key = hash_bytes(function.name, strlen(function.name));; key++) {
		u32 *slot = u64map__slot(&namer->by_name, key);
		const struct function *known;

		if (*slot == NO_ID)
			return *slot = namer__add(namer, function);
		known = &namer->batch->functions.items[*slot];
		if (known->inlined == function.inlined && !strcmp(known->name, function.name))
			return *slot;
	}
}

/* Adds the runtime that most of the unknown names are of, among @unknown and some others. */
static void namer__detect_by_names(struct namer *namer, const char *unknown)
{
	const struct batch *batch = namer->batch;
	size_t step = batch->nr_frames / MAX_WITNESSES + 1, nr = 0;
	const char *witnesses[MAX_WITNESSES + 1];

	witnesses[nr++] = unknown;
	for (size_t i = 0; i < batch->nr_frames; i += step) {
		struct jit_name name;
		struct symbol symbol;

		if (dso__find_symbol(namer->dso, batch->frames[i].key, &symbol) &&
		    !jit_name__parse(namer__demangled(namer, symbol.name), namer->runtimes,
				     &namer->batch->arena, &name))
			witnesses[nr++] = name.name;
	}
	namer->runtimes |= runtime_set__of(runtime__of_symbols(witnesses, nr));
	namer->has_asked_names = true;
}

static void namer__parse(struct namer *namer, const char *symbol, struct jit_name *name)
{
	struct arena *arena = &namer->batch->arena;

	if (jit_name__parse(symbol, namer->runtimes, arena, name) || namer->has_asked_names)
		return;
	/* The process's files do not show a runtime that is linked into a program of another name.
	 */
	namer__detect_by_names(namer, symbol);
	jit_name__parse(symbol, namer->runtimes, arena, name);
}

static const char *namer__language_name(struct namer *namer, const struct jit_name *name)
{
	return namer->profile->options.lasting_names ?
		       jit_name__lasting(name->name, &namer->batch->arena) :
		       name->name;
}

/* Nothing more depends on such a name, and a large program has very many. */
static bool namer__leaves_mangled(const struct namer *namer, const char *name)
{
	return namer->lang == LANG_NATIVE && !namer->profile->options.mangled &&
	       (str__starts(name, "_Z") || str__starts(name, "_R"));
}

static void namer__enter_symbol(struct namer *namer, const struct symbol *symbol)
{
	struct function function = { .start = symbol->start,
				     .end = symbol->end,
				     .is_made_up = symbol->is_made_up };
	bool stays_mangled = namer__leaves_mangled(namer, symbol->name);
	struct site *site = &namer->site;
	struct jit_name name;
	u32 *slot;

	namer->symbol = *symbol;
	*site = (struct site){ .start = symbol->start, .end = symbol->end };
	function.name = stays_mangled ? symbol->name : namer__demangled(namer, symbol->name);
	site->symbol = symbol->is_made_up ? NULL : function.name;
	if (namer->is_jit && site->symbol) {
		namer__parse(namer, site->symbol, &name);
		site->tier = name.tier;
		function.of_language = name.of_language;
		function.runtime = name.runtime;
		/* A trampoline has such a name too, but no lines. */
		site->has_only_source =
			name.tier && !strcmp(name.tier, INTERPRETED_TIER) &&
			dso__find_lines(namer->dso, symbol->start, &(struct source_line){ 0 }, 1);
		function.is_interpreted =
			site->has_only_source && !jitdump_path__is_of_vm(namer->dso->id.path);
		if (!namer->profile->options.raw_names) {
			function.name = namer__language_name(namer, &name);
			site->function = namer__add_by_name(namer, function);
			return;
		}
	}
	/* A symbol can come round again after one that lies inside it. */
	slot = u64map__slot(&namer->by_start, hash_pair(symbol->start, symbol->end));
	if (*slot == NO_ID) {
		*slot = namer__add(namer, function);
		if (stays_mangled)
			vec__push(&namer->batch->mangled, *slot);
	}
	site->function = *slot;
}

/* Whether a frame at the start of @symbol is in it, and not in the one @before. */
static bool names_itself(const struct symbol *symbol, const struct symbol *before)
{
	/* The padding before a function of the kernel calls nothing, so that was interrupted. */
	if (str__starts(before->name, "__pfx_") || str__starts(before->name, "__cfi_"))
		return true;
	/* The FDE of a signal trampoline starts a byte early. */
	if (before->is_made_up && symbol->start == before->start + 1)
		return true;
	return (!strcmp(before->name, "_start") && !symbol->is_made_up) ||
	       strstr(symbol->name, "sigreturn") || strstr(symbol->name, "__restore");
}

/*
 * A return address belongs to the function of its call. But a chain can also hold the start of a
 * signal trampoline, or the label after the loader's first call, and those name themselves.
 */
static bool namer__find_symbol(struct namer *namer, const struct frame *frame)
{
	bool nests = dso__traits(namer->dso)->symbols_nest;
	u64 offset = frame->offset - frame->is_return;
	struct symbol symbol, next;

	if (!nests && offset >= namer->symbol.start && offset < namer->symbol.end)
		return true;
	if (!dso__find_symbol(namer->dso, offset, &symbol)) {
		if (!frame->is_return || !dso__find_symbol(namer->dso, frame->offset, &symbol))
			return false;
	} else if ((frame->offset == symbol.end || frame->offset == symbol.start + 1) &&
		   frame->is_return && dso__find_symbol(namer->dso, frame->offset, &next) &&
		   names_itself(&next, &symbol)) {
		symbol = next;
	}
	if (symbol.name != namer->symbol.name || symbol.start != namer->symbol.start)
		namer__enter_symbol(namer, &symbol);
	return true;
}

static void namer__add_inlined(struct namer *namer, const struct source_line *line,
			       const struct site *outer)
{
	u32 *slot = u64map__slot(&namer->inlined_by_pointer, (uintptr_t)line->function);
	struct site site = *outer;

	if (*slot == NO_ID) {
		struct function function = { .name = namer__demangled(namer, line->function),
					     .inlined = true };
		struct jit_name name;

		if (namer->is_jit) {
			namer__parse(namer, function.name, &name);
			function.of_language = name.of_language;
			function.runtime = name.runtime;
			function.name = namer->profile->options.raw_names ?
						function.name :
						namer__language_name(namer, &name);
		}
		*slot = namer__add_by_name(namer, function);
	}
	site.function = *slot;
	site.symbol = namer->batch->functions.items[*slot].name;
	site.file = namer__file(namer, line->file);
	site.line = line->line;
	vec__push(&namer->batch->sites, site);
}

/* kernel.kptr_restrict keeps the kernel's mapping from a recording, or its symbols from us. */
static bool namer__is_hidden(const struct namer *namer, const struct frame *frame)
{
	const struct machine *machine = &namer->profile->session->machine;

	if (!namer->dso)
		return frame->cpumode == PERF_RECORD_MISC_KERNEL &&
		       machine->kernels.items->dso == NO_ID;
	return dso__traits(namer->dso)->named_by_kallsyms && namer->dso->status == DSO_UNREADABLE &&
	       !machine->options.kallsyms;
}

static u32 namer__add_unnamed(struct namer *namer, const struct frame *frame)
{
	bool is_hidden = namer__is_hidden(namer, frame);
	u64 start = is_hidden ? 0 : frame->offset;
	/* Outside any dso, one address in two modes is two places. */
	u64 mode = namer->dso ? 0 : frame->cpumode;
	u32 *slot = u64map__slot(&namer->by_start, hash_pair(start, start) + 2 * mode + is_hidden);

	if (*slot == NO_ID)
		*slot = namer__add(
			namer,
			(struct function){ .start = start, .end = start, .is_hidden = is_hidden });
	return *slot;
}

static void namer__name_frame(struct namer *namer, struct frame *frame)
{
	const struct profile_options *options = &namer->profile->options;
	struct source_line lines[MAX_INLINE_DEPTH];
	struct site site = { .start = frame->offset, .end = frame->offset };
	bool named = namer->dso && namer__find_symbol(namer, frame);
	bool inlines = options->inlines && named && !dso__omits_inlines(namer->dso);
	size_t nr = 0;

	frame->first_site = namer->batch->sites.nr;
	/* As in perf, a file shows offsets, and code that is in no file shows where it ran. */
	frame->address = namer->dso && !dso__traits(namer->dso)->mapped_from_file ?
				 dso__address(namer->dso, frame->offset) :
				 frame->offset;
	if (named)
		site = namer->site;
	else
		site.function = namer__add_unnamed(namer, frame);
	if (namer->dso && (options->lines || inlines))
		nr = dso__find_lines(namer->dso, frame->offset - frame->is_return, lines,
				     ARRAY_SIZE(lines));
	for (size_t i = 0; inlines && i + 1 < nr; i++) {
		if (lines[i].function)
			namer__add_inlined(namer, &lines[i], &site);
	}
	/* With no inlined frames to show, the line is that of the instruction itself. */
	if (nr) {
		site.file = namer__file(namer, lines[inlines ? nr - 1 : 0].file);
		site.line = lines[inlines ? nr - 1 : 0].line;
	}
	vec__push(&namer->batch->sites, site);
	frame->nr_sites = namer->batch->sites.nr - frame->first_site;
}

struct job {
	struct profile *profile;
	VEC(struct batch) batches;
	struct keyed *schedule;
	runtime_set *runtimes_by_dso; /* NULL if no batch has JIT code */
	VEC(struct function *) mangled;
	struct {
		_Alignas(64) struct arena arena;
	} workers[MAX_WORKERS];
};

static void job__detect_runtimes(struct job *job)
{
	vec__for_each(batch, &job->batches) {
		const struct dso *dso = profile__dso(job->profile, batch->dso);

		if (dso && dso__lang(dso) == LANG_JIT) {
			job->runtimes_by_dso = runtimes__by_dso(&job->profile->session->machine);
			return;
		}
	}
}

static void job__run_batch(void *ctx, unsigned int worker __maybe_unused, size_t index)
{
	struct job *job = ctx;
	struct batch *batch = &job->batches.items[job->schedule[index].value];
	struct namer namer = { .profile = job->profile,
			       .batch = batch,
			       .dso = profile__dso(job->profile, batch->dso) };
	struct frame *frames = job->profile->table.frames.items;

	namer.lang = namer.dso ? dso__lang(namer.dso) : LANG_UNKNOWN;
	namer.is_jit = namer.lang == LANG_JIT;
	if (namer.is_jit)
		namer.runtimes = job->runtimes_by_dso[batch->dso];
	for (size_t i = 0; i < batch->nr_frames; i++)
		batch->frames[i].key = frames[batch->frames[i].value].offset -
				       frames[batch->frames[i].value].is_return;
	keyed__sort(batch->frames, batch->nr_frames);
	vec__reserve(&batch->sites, batch->nr_frames);
	for (size_t i = 0; i < batch->nr_frames; i++)
		namer__name_frame(&namer, &frames[batch->frames[i].value]);
	progress__advance(job->profile->session->recording.options.progress, batch->nr_frames);
	ada_survey__exit(&namer.ada);
	u64map__exit(&namer.by_name);
	u64map__exit(&namer.by_start);
	u64map__exit(&namer.inlined_by_pointer);
	u64map__exit(&namer.text_by_pointer);
	vec__exit(&namer.texts);
}

static void job__demangle_block(void *ctx, unsigned int worker, size_t block)
{
	struct job *job = ctx;
	struct arena *arena = &job->workers[worker].arena;

	for (size_t i = block * NAMES_PER_BLOCK;
	     i < min((block + 1) * NAMES_PER_BLOCK, job->mangled.nr); i++) {
		struct function *function = job->mangled.items[i];

		function->name = printable(demangle(function->name, false, arena), arena);
	}
}

static void job__demangle(struct job *job)
{
	vec__for_each(batch, &job->batches) {
		vec__for_each(id, &batch->mangled)
			vec__push(&job->mangled, &batch->functions.items[*id]);
	}
	parallel__for(parallel__workers(),
		      (job->mangled.nr + NAMES_PER_BLOCK - 1) / NAMES_PER_BLOCK,
		      job__demangle_block, job);
	for (size_t i = 0; i < MAX_WORKERS; i++)
		arena__adopt(&job->profile->arena, &job->workers[i].arena);
	vec__exit(&job->mangled);
}

static void profile__join_batch(struct profile *profile, struct batch *batch)
{
	for (size_t i = 0; i < batch->nr_frames; i++)
		profile->table.frames.items[batch->frames[i].value].first_site += profile->sites.nr;
	vec__for_each(site, &batch->sites) {
		if (batch->mangled.nr && site->symbol)
			site->symbol = batch->functions.items[site->function].name;
		site->function += profile->functions.nr;
		vec__push(&profile->sites, *site);
	}
	vec__for_each(function, &batch->functions)
		vec__push(&profile->functions, *function);
	arena__adopt(&profile->arena, &batch->arena);
	vec__exit(&batch->mangled);
	vec__exit(&batch->sites);
	vec__exit(&batch->functions);
}

void profile__symbolize(struct profile *profile)
{
	struct progress *progress = profile->session->recording.options.progress;
	size_t nr = profile->table.frames.nr, nr_sites = 0;
	struct keyed *order = xcalloc(nr, sizeof(*order));
	struct job job = { .profile = profile };

	profile->sites.nr = profile->functions.nr = 0;
	arena__exit(&profile->arena);
	for (size_t i = 0; i < nr; i++)
		order[i] = (struct keyed){ (u32)(profile->table.frames.items[i].dso + 1), i };
	keyed__sort(order, nr);
	for (size_t i = 0; i < nr; i++) {
		if (!i || order[i].key != order[i - 1].key)
			vec__push(&job.batches,
				  (struct batch){ .dso = order[i].key - 1, .frames = &order[i] });
		vec__last(&job.batches)->nr_frames++;
	}

	/* The largest first, so that no thread starts on one when the others are done. */
	job.schedule = xcalloc(job.batches.nr, sizeof(*job.schedule));
	for (size_t i = 0; i < job.batches.nr; i++)
		job.schedule[i] =
			(struct keyed){ job.batches.items[i].dso == NO_ID ?
						UINT64_MAX :
						UINT32_MAX - job.batches.items[i].nr_frames,
					i };
	keyed__sort(job.schedule, job.batches.nr);
	job__detect_runtimes(&job);
	progress__begin(progress, "Finding names", nr);
	parallel__for(parallel__workers(), job.batches.nr, job__run_batch, &job);
	job__demangle(&job);
	progress__end(progress);

	vec__for_each(batch, &job.batches)
		nr_sites += batch->sites.nr;
	vec__reserve(&profile->sites, nr_sites);
	vec__for_each(batch, &job.batches)
		profile__join_batch(profile, batch);
	vec__exit(&job.batches);
	free(job.schedule);
	free(job.runtimes_by_dso);
	free(order);
}
