// SPDX-License-Identifier: GPL-2.0-only
/* The options that change what a sample is charged to, by the names on its stack. */
#include <regex.h>

#include "profile/profile.h"

/* Changes a sample, or all those of a row, by @by_stack. False drops it. */
typedef bool (*reshape_fn)(struct profile *profile, const u32 *by_stack, struct row *sample);

/* Frees @by_stack. */
static void profile__apply(struct profile *profile, reshape_fn reshape, u32 *by_stack)
{
	typeof(profile->rows) old = profile->rows;
	__autofree u32 *row_ids = xcalloc(old.nr, sizeof(*row_ids));
	size_t nr_kept = 0;

	vec__for_each(sample, &profile->samples) {
		struct row key = { sample->context, sample->frame, sample->stack, NO_ID, 0, 0 };

		if (!reshape(profile, by_stack, &key))
			continue;
		if (key.frame != sample->frame)
			sample->ip = profile__frame(profile, key.frame)->address;
		sample->context = key.context;
		sample->frame = key.frame;
		sample->stack = key.stack;
		profile->samples.items[nr_kept++] = *sample;
	}
	profile->samples.nr = nr_kept;

	memset(&profile->rows, 0, sizeof(profile->rows));
	vec__for_each(from, &old) {
		struct row key = { from->context, from->frame, from->stack, from->target, 0, 0 },
			   *row;

		row_ids[from - old.items] = NO_ID;
		if (!reshape(profile, by_stack, &key))
			continue;
		row = intern__item(&profile->rows, &key, offsetof(struct row, period));
		row->period += from->period;
		row->count += from->count;
		row_ids[from - old.items] = row - profile->rows.items;
	}
	vec__for_each(log, &profile->slice_logs) {
		vec__for_each(row, &log->rows)
			*row = *row == NO_ID ? NO_ID : row_ids[*row];
	}
	intern__exit(&old);
	free(by_stack);
}

/* Each stack with only the frames whose function passes; NO_ID where none does. */
static u32 *profile__thin_stacks(struct profile *profile, bool (*passes)(const struct function *))
{
	size_t nr = profile->stacks.nr;
	u32 *kept = xcalloc(nr, sizeof(*kept));

	for (size_t i = 0; i < nr; i++) {
		struct stack stack = profile->stacks.items[i];

		kept[i] = stack.caller = stack.caller == NO_ID ? NO_ID : kept[stack.caller];
		if (passes(profile__outer_function(profile, stack.frame)))
			kept[i] = intern__id(&profile->stacks, &stack, sizeof(stack));
	}
	return kept;
}

/* Whether each function's name matches; to be freed. */
static bool *profile__match_functions(const struct profile *profile, const char *pattern)
{
	bool *matches = xcalloc(profile->functions.nr, sizeof(*matches));
	regex_t regex;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB))
		return matches;
	for (size_t i = 0; i < profile->functions.nr; i++) {
		const char *name = profile->functions.items[i].name;

		matches[i] = name && !regexec(&regex, name, 0, NULL, 0);
	}
	regfree(&regex);
	return matches;
}

bool *profile__match_frames(const struct profile *profile, const char *pattern)
{
	__autofree bool *functions = profile__match_functions(profile, pattern);
	bool *matches = xcalloc(profile->table.frames.nr, sizeof(*matches));

	for (size_t i = 0; i < profile->table.frames.nr; i++) {
		const struct frame *frame = profile__frame(profile, i);

		for (u32 n = 0; n < frame->nr_sites; n++)
			matches[i] |=
				functions[profile->sites.items[frame->first_site + n].function];
	}
	return matches;
}

/* Each stack up to its outermost frame that matches; NO_ID where none does. */
static u32 *profile__cut_stacks(const struct profile *profile, const char *pattern)
{
	__autofree bool *matches = profile__match_frames(profile, pattern);
	u32 *cut = xcalloc(profile->stacks.nr, sizeof(*cut));

	for (size_t i = 0; i < profile->stacks.nr; i++) {
		const struct stack *stack = &profile->stacks.items[i];

		cut[i] = stack->caller == NO_ID ? NO_ID : cut[stack->caller];
		if (cut[i] == NO_ID && matches[stack->frame])
			cut[i] = i;
	}
	return cut;
}

/* The innermost function that matches in each stack, as a context has it. */
static u32 *profile__find_parents(const struct profile *profile, const char *pattern)
{
	__autofree bool *matches = profile__match_functions(profile, pattern);
	u32 *parents = xcalloc(profile->stacks.nr, sizeof(*parents));

	for (size_t i = 0; i < profile->stacks.nr; i++) {
		const struct stack *stack = &profile->stacks.items[i];
		const struct frame *frame = profile__frame(profile, stack->frame);

		parents[i] = stack->caller == NO_ID ? 0 : parents[stack->caller];
		for (u32 n = frame->nr_sites; n--;) {
			u32 function = profile->sites.items[frame->first_site + n].function;

			if (matches[function])
				parents[i] = function + 1;
		}
	}
	return parents;
}

/* A sample that has no new stack stays as it is. */
static bool charge_to_new_stack(struct profile *profile, const u32 *stacks, struct row *sample)
{
	struct context context = profile->contexts.items[sample->context];
	u32 old = sample->frame;

	if (sample->stack == NO_ID || stacks[sample->stack] == NO_ID)
		return true;
	sample->stack = stacks[sample->stack];
	sample->frame = profile->stacks.items[sample->stack].frame;
	if (sample->frame == old)
		return true;
	context.in_callee = true;
	context.left_kernel |=
		profile__frame(profile, old)->cpumode == PERF_RECORD_MISC_KERNEL &&
		profile__frame(profile, sample->frame)->cpumode != PERF_RECORD_MISC_KERNEL;
	sample->context = intern__id(&profile->contexts, &context, sizeof(context));
	return true;
}

static bool is_of_language(const struct function *function)
{
	return function->of_language;
}

static bool is_named(const struct function *function)
{
	return function->name && !function->is_made_up;
}

static bool drop_unnamed(struct profile *profile, const u32 *stacks, struct row *sample)
{
	if (sample->stack != NO_ID)
		sample->stack = stacks[sample->stack];
	return is_named(profile__outer_function(profile, sample->frame)) &&
	       (sample->target == NO_ID ||
		is_named(profile__outer_function(profile, sample->target)));
}

static bool note_parent(struct profile *profile, const u32 *parents, struct row *sample)
{
	struct context context = profile->contexts.items[sample->context];

	context.parent = sample->stack == NO_ID ? 0 : parents[sample->stack];
	sample->context = intern__id(&profile->contexts, &context, sizeof(context));
	return true;
}

void profile__reshape(struct profile *profile)
{
	const struct profile_options *options = &profile->options;

	if (options->frames_only)
		return;
	if (options->ignore_callees)
		profile__apply(profile, charge_to_new_stack,
			       profile__cut_stacks(profile, options->ignore_callees));
	if (options->parent)
		profile__apply(profile, note_parent,
			       profile__find_parents(profile, options->parent));
	if (options->lang_only)
		profile__apply(profile, charge_to_new_stack,
			       profile__thin_stacks(profile, is_of_language));
	if (options->named_only)
		profile__apply(profile, drop_unnamed, profile__thin_stacks(profile, is_named));
}
