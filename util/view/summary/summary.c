// SPDX-License-Identifier: GPL-2.0-only
#include "view/summary/summary.h"

#include <math.h>

#include "profile/idle-threads.h"
#include "profile/walker.h"

/* Standard errors, for 95% confidence. */
#define CONFIDENCE 1.96

struct builder {
	struct summary *summary;
	const struct profile *profile;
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

static void builder__count_row(struct builder *builder, const struct row *row)
{
	const struct profile *profile = builder->profile;
	const struct context *context = &profile->contexts.items[row->context];
	const struct view_event *event = profile__event(profile, context);
	const struct frame *frame = profile__frame(profile, row->frame);
	struct summary *summary = builder->summary;
	struct charge charge;

	if (event == summary->event)
		summary->unfiltered_period += row->period;
	else
		breakdown__add(&summary->other_events, event->name, row->count);
	if (!attribution__find(&builder->attribution, row, &charge))
		return;
	attribution__count(&builder->attribution, &charge, row->period);
	summary->period += row->period;
	summary->count += row->count;
	summary->hides_runtime |= charge.in_language;
	summary->has_stacks |= row->stack != NO_ID;
	summary->has_states |= context->state != STATE_NONE;
	builder->by_context[row->context] += row->period;
	builder->by_charged[charge.spot.site->function] += row->period;
	builder->by_taken[profile__self_site(profile, frame)->function] += row->period;
	if (context->left_kernel || frame->cpumode == PERF_RECORD_MISC_KERNEL)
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

/* A stack that was whole when the recorder unwound it looks like a chain of frame pointers. */
static void summary__count_stacks(struct summary *summary)
{
	const u64 *ends = summary->profile->unwind_weights;

	for (int end = UNWIND_COMPLETE + 1; end < NR_UNWIND_ENDS; end++)
		summary->cut_weight += ends[end];
	if (summary->cut_weight || ends[UNWIND_COMPLETE] ||
	    summary->profile->session->recipe.unwind_now)
		summary->stacks_weight =
			summary->cut_weight + ends[UNWIND_COMPLETE] + ends[UNWIND_NOT_TRIED];
}

/* Returns how much of the recording's time the profile covers. */
static u64 profile__duration(const struct profile *profile)
{
	const struct recording *recording = &profile->session->recording;
	const struct profile_options *options = &profile->options;

	if (!recording->timed || recording->last_time <= recording->first_time)
		return 0;
	return time_ranges__overlap(options->times, options->nr_times, recording->first_time,
				    recording->last_time);
}

void summary__build(struct summary *summary, const struct profile *profile,
		    const struct summary_options *options)
{
	struct builder builder = { .summary = summary, .profile = profile };

	*summary = (struct summary){ .profile = profile,
				     .event = &profile->events.list.items[options->event] };
	summary->duration = profile__duration(profile);
	attribution__init(&builder.attribution, profile, options);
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
	summary->nr_functions = hot_functions__find(summary->functions, &builder.attribution);
	if (summary->has_stacks)
		heavy_path__find(&summary->path, &builder.attribution, summary->period);
	summary__count_stacks(summary);
	breakdown__sort(&summary->languages);
	breakdown__sort(&summary->states);
	breakdown__sort(&summary->libraries);
	breakdown__sort(&summary->commands);
	breakdown__sort(&summary->other_events);

	attribution__exit(&builder.attribution);
	free(builder.by_context);
	free(builder.by_charged);
	free(builder.by_taken);
	buf__exit(&builder.text);
}

void summary__exit(struct summary *summary)
{
	breakdown__exit(&summary->languages);
	breakdown__exit(&summary->states);
	breakdown__exit(&summary->libraries);
	breakdown__exit(&summary->commands);
	breakdown__exit(&summary->other_events);
	for (size_t i = 0; i < summary->nr_functions; i++)
		hot_function__exit(&summary->functions[i]);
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
