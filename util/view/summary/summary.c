// SPDX-License-Identifier: GPL-2.0-only
#include "view/summary/summary.h"

#include <math.h>

#include "model/recipe.h"
#include "profile/idle-threads.h"
#include "profile/walker.h"
#include "runtime/runtime.h"
#include "view/summary/callers.h"

/* Standard errors, for 95% confidence. */
#define CONFIDENCE 1.96

struct builder {
	struct summary *summary;
	const struct profile *profile;
	const struct summary_options *options;
	struct attribution attribution;
	/* Periods by the profile's contexts and functions, which are far fewer than its rows. */
	u64 *by_context, *by_charged, *by_taken;
	u64 kernel_period;
	struct buf text;
};

void summary__prepare(struct profile_options *options)
{
	options->stacks = options->lines = options->distinct_files = true;
	options->inline_self = options->inlines;
	options->lang_only = false;
}

static const char *function__language(const struct function *function,
				      const struct profile *profile)
{
	struct dso *dso = profile__dso(profile, function->dso);

	/* The mark of a wait is shown as the kernel's, but it is the program's code that waits. */
	if (function->lang == LANG_KERNEL && dso && address__is_wall_mark(dso__address(dso, 0)))
		return lang__name(LANG_NATIVE);
	if (function->of_language && function->runtime != NO_RUNTIME)
		return runtime__ops(function->runtime)->language;
	if (function->lang == LANG_JIT && !function->of_language && function->name)
		return "runtime stubs";
	return function->is_hidden ? lang__name(LANG_KERNEL) : lang__name(function->lang);
}

/* A wait is measured, and only the stack that it goes to is a sample. */
static bool context__is_sampled(const struct context *context)
{
	return context->state == STATE_NONE || context->state == STATE_RUNNING;
}

static const struct context *builder__context(const struct builder *builder, const struct row *row)
{
	return &builder->profile->contexts.items[row->context];
}

static const struct site *builder__taken_site(const struct builder *builder, const struct row *row)
{
	return profile__self_site(builder->profile, profile__frame(builder->profile, row->frame));
}

static const struct view_event *builder__event(const struct builder *builder, const struct row *row)
{
	return profile__event(builder->profile, builder__context(builder, row));
}

/* Returns false for a row of another event, or one that the filter hides. */
static bool builder__charge(struct builder *builder, const struct row *row, struct charge *charge)
{
	const struct filter *filter = builder->options->filter;

	if (builder__event(builder, row) != builder->summary->event)
		return false;
	*charge = attribution__find(&builder->attribution, row);
	return !filter__hides_any(filter) ||
	       (filter__passes_context(filter, builder->profile, builder__context(builder, row)) &&
		filter__passes_site(filter, builder->profile, charge->spot.site));
}

static void builder__count_row(struct builder *builder, const struct row *row)
{
	const struct view_event *event = builder__event(builder, row);
	const struct context *context = builder__context(builder, row);
	struct summary *summary = builder->summary;
	struct charge charge;

	if (event == summary->event)
		summary->unfiltered_period += row->period;
	else
		breakdown__add(&summary->other_events, event->name, row->count);
	if (!builder__charge(builder, row, &charge))
		return;
	attribution__count(&builder->attribution, &charge, row->period);
	summary->period += row->period;
	summary->count += row->count;
	summary->hides_runtime |= charge.in_language;
	summary->has_stacks |= row->stack != NO_ID;
	summary->has_states |= context->state != STATE_NONE;
	builder->by_context[row->context] += row->period;
	builder->by_charged[charge.spot.site->function] += row->period;
	builder->by_taken[builder__taken_site(builder, row)->function] += row->period;
	if (context->left_kernel ||
	    profile__frame(builder->profile, row->frame)->cpumode == PERF_RECORD_MISC_KERNEL)
		builder->kernel_period += row->period;
	if (context__is_sampled(context) && row->count) {
		summary->sampled += row->period;
		summary->squares += (double)row->period * (double)row->period / (double)row->count;
	}
}

static void builder__sum_functions(struct builder *builder)
{
	struct summary *summary = builder->summary;

	for (size_t i = 0; i < builder->profile->functions.nr; i++) {
		const struct function *function = &builder->profile->functions.items[i];
		u32 id = builder->attribution.function_ids[i];

		if (builder->by_charged[i])
			breakdown__add(&summary->languages,
				       function__language(function, builder->profile),
				       builder->by_charged[i]);
		if (builder->by_taken[i])
			breakdown__add(&summary->libraries,
				       builder->attribution.functions.items[id].dso,
				       builder->by_taken[i]);
		if (!function->name || function->is_made_up)
			summary->unnamed += builder->by_taken[i];
	}
}

static void builder__sum_threads(struct builder *builder)
{
	const struct profile *profile = builder->profile;
	struct summary *summary = builder->summary;
	struct thread_survey threads = { 0 };
	struct u64map pids = { 0 };

	for (size_t i = 0; i < profile->contexts.nr; i++) {
		const struct context *context = &profile->contexts.items[i];
		u64 period = builder->by_context[i];

		if (!period)
			continue;
		builder->text.len = 0;
		profile__add_comm(profile, context->comm, context->tid, 0, &builder->text);
		breakdown__add(&summary->commands, buf__str(&builder->text), period);
		if (summary->has_states)
			breakdown__add(&summary->states, thread_state__name(context->state),
				       period);
		u64map__add(&pids, (u32)context->pid);
		thread_survey__add(&threads, context->tid, context->state, period);
	}
	summary->nr_processes = pids.nr;
	summary->nr_threads = threads.times.nr;
	vec__for_each(times, &threads.times) {
		if (summary->has_states && thread_times__are_idle(times)) {
			summary->nr_idle_threads++;
			summary->idle_period += times->all;
		}
	}
	thread_survey__exit(&threads);
	u64map__exit(&pids);
}

/* Samples that have no state were all taken on a CPU. */
static void builder__sum_modes(struct builder *builder)
{
	struct summary *summary = builder->summary;

	if (summary->period > builder->kernel_period)
		breakdown__add(&summary->states, "user", summary->period - builder->kernel_period);
	if (builder->kernel_period)
		breakdown__add(&summary->states, "kernel", builder->kernel_period);
}

static int compare_by_self(const void *left, const void *right, void *ctx)
{
	const struct attribution *attribution = ctx;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;

	return compare(attribution->functions.items[b].self, attribution->functions.items[a].self) ?:
		       attribution__compare_names(attribution, a, b);
}

/* Fills in the hottest functions, and @ranks with the index of each by its id in the attribution.
 */
static void builder__choose_functions(struct builder *builder, struct u64map *ranks)
{
	struct summary *summary = builder->summary;
	struct attribution *attribution = &builder->attribution;
	u32_vec ids = { 0 };

	for (u32 id = 0; id < attribution->functions.nr; id++) {
		if (attribution->functions.items[id].self)
			vec__push(&ids, id);
	}
	if (ids.nr)
		qsort_r(ids.items, ids.nr, sizeof(*ids.items), compare_by_self, attribution);
	summary->nr_functions = min(ids.nr, MAX_HOT_FUNCTIONS);
	for (size_t i = 0; i < summary->nr_functions; i++) {
		const struct attributed_function *function =
			&attribution->functions.items[ids.items[i]];

		summary->functions[i] = (struct hot_function){ .name = function->name,
							       .dso = function->dso,
							       .self = function->self,
							       .total = attribution__total(
								       attribution, ids.items[i]) };
		*u64map__slot(ranks, ids.items[i]) = i;
	}
	vec__exit(&ids);
}

/* Adds to the part of @breakdown that has the text which the builder has made. */
static struct part *builder__add_spot(struct builder *builder, struct breakdown *breakdown,
				      struct spot spot, u64 period)
{
	struct part *part = breakdown__add(breakdown, buf__str(&builder->text), period);

	part->spot = spot;
	builder->text.len = 0;
	return part;
}

static void builder__describe_row(struct builder *builder, struct hot_function *hot,
				  const struct row *row, const struct charge *charge)
{
	const struct profile *profile = builder->profile;
	const struct function *function = profile__function(profile, charge->spot.site);
	const struct context *context = builder__context(builder, row);
	const struct spot taken = { .frame = profile__frame(profile, row->frame),
				    .site = builder__taken_site(builder, row) };
	struct caller caller = attribution__find_caller(&builder->attribution, charge);

	hot->language = function__language(function, profile);
	hot->of_language = function->of_language;
	hot->count += row->count;
	hot->inlined += function->inlined ? row->period : 0;
	hot->sampled += context__is_sampled(context) ? row->period : 0;
	if (context->state != STATE_NONE)
		breakdown__add(&hot->states, thread_state__name(context->state), row->period);
	if (charge->spot.site->file && charge->spot.site->line) {
		spot__add_srcline(charge->spot, profile, &builder->text);
		builder__add_spot(builder, &hot->lines, charge->spot, row->period);
	}
	if (taken.site != charge->spot.site) {
		/* A runtime's function is known by its symbol, not by what was inlined into it. */
		const struct site *outer = profile__outer_site(profile, taken.frame);
		u32 id = attribution__function(&builder->attribution, outer);

		breakdown__add(&hot->hidden, builder->attribution.functions.items[id].name,
			       row->period);
	}
	if (caller.spot.site) {
		spot__add_place(caller.spot, profile, &builder->text);
		builder__add_spot(builder, &hot->callers, caller.spot, row->period)->is_far |=
			!caller.is_direct;
	}
}

static void builder__describe_functions(struct builder *builder)
{
	struct summary *summary = builder->summary;
	struct u64map ranks = { 0 };

	builder__choose_functions(builder, &ranks);
	builder->text.len = 0;
	vec__for_each(row, &builder->profile->rows) {
		struct charge charge;
		u32 rank;

		if (!builder__charge(builder, row, &charge))
			continue;
		rank = u64map__get(&ranks,
				   attribution__function(&builder->attribution, charge.spot.site));
		if (rank != NO_ID)
			builder__describe_row(builder, &summary->functions[rank], row, &charge);
	}
	u64map__exit(&ranks);
}

/* A stack that was whole when the recorder unwound it looks like a chain of frame pointers. */
static void summary__count_stacks(struct summary *summary)
{
	const u64 *ends = summary->profile->unwind_ends;

	for (int end = UNWIND_COMPLETE + 1; end < NR_UNWIND_ENDS; end++)
		summary->nr_cut += ends[end];
	if (summary->nr_cut || ends[UNWIND_COMPLETE] ||
	    recording__recipe(&summary->profile->session->recording).unwind_now)
		summary->nr_stacks =
			summary->nr_cut + ends[UNWIND_COMPLETE] + ends[UNWIND_NOT_TRIED];
}

static void summary__for_each_breakdown(struct summary *summary, void (*visit)(struct breakdown *))
{
	visit(&summary->languages);
	visit(&summary->states);
	visit(&summary->libraries);
	visit(&summary->commands);
	visit(&summary->other_events);
	for (size_t i = 0; i < summary->nr_functions; i++) {
		struct hot_function *function = &summary->functions[i];

		visit(&function->lines);
		visit(&function->callers);
		visit(&function->hidden);
		visit(&function->states);
	}
}

void summary__build(struct summary *summary, const struct profile *profile,
		    const struct summary_options *options)
{
	struct builder builder = { .summary = summary, .profile = profile, .options = options };
	const struct recording *recording = &profile->session->recording;

	*summary = (struct summary){ .profile = profile,
				     .event = &profile->events.list.items[options->event] };
	if (recording->timed && recording->last_time > recording->first_time)
		summary->duration = recording->last_time - recording->first_time;
	attribution__init(&builder.attribution, profile, options->lang_only);
	builder.by_context = xcalloc(profile->contexts.nr, sizeof(u64));
	builder.by_charged = xcalloc(profile->functions.nr, sizeof(u64));
	builder.by_taken = xcalloc(profile->functions.nr, sizeof(u64));
	vec__for_each(row, &profile->rows)
		builder__count_row(&builder, row);
	attribution__finish(&builder.attribution);

	builder__sum_functions(&builder);
	builder__sum_threads(&builder);
	if (!summary->has_states)
		builder__sum_modes(&builder);
	builder__describe_functions(&builder);
	if (summary->has_stacks)
		heavy_path__find(&summary->path, &builder.attribution, summary->period);
	summary__count_stacks(summary);
	summary__for_each_breakdown(summary, breakdown__sort);

	attribution__exit(&builder.attribution);
	free(builder.by_context);
	free(builder.by_charged);
	free(builder.by_taken);
	buf__exit(&builder.text);
}

void summary__exit(struct summary *summary)
{
	summary__for_each_breakdown(summary, breakdown__exit);
}

/*
 * The interval of Agresti and Coull, which holds for few samples too. Samples of unequal periods
 * say as much as fewer equal ones would, and Kish's formula gives that number.
 */
double summary__error(const struct summary *summary, const struct hot_function *function)
{
	double sampled = (double)summary->sampled, samples, share = 0.5;

	/* With a period of 1 every event is a sample, and nothing is left to chance. */
	if (!summary->sampled || summary->period == summary->count)
		return 0;
	samples = sampled * sampled / summary->squares;
	if (function)
		share = (samples * (double)function->sampled / sampled + 2) / (samples + 4);
	return 100 * CONFIDENCE * sqrt(share * (1 - share) / (samples + 4)) * sampled /
	       (double)summary->period;
}
