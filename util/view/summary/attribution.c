// SPDX-License-Identifier: GPL-2.0-only
#include "view/summary/attribution.h"

#include "runtime/runtime.h"
#include "view/flame.h"

static u32 attribution__add_function(struct attribution *attribution,
				     const struct function *function, struct buf *key)
{
	const char *name = function->name ?: function->is_hidden ? HIDDEN_NAME : UNNAMED_NAME;
	const char *dso = function__lasting_dso(attribution->profile, function);
	u32 id;

	key->len = 0;
	buf__add(key, dso, strlen(dso) + 1);
	buf__puts(key, name);
	id = strpool__intern(&attribution->keys, key->data, key->len);
	if (id == attribution->functions.nr)
		vec__push(&attribution->functions,
			  (struct attributed_function){ .name = name, .dso = dso });
	return id;
}

/* Returns the charge of a sample in @frame_id, which the profile's stack @callers has called. */
static struct charge attribution__descend(struct attribution *attribution, u32 callers,
					  u32 frame_id)
{
	const struct profile *profile = attribution->profile;
	const struct frame *frame = profile__frame(profile, frame_id);
	const struct charge *above = callers == NO_ID ? NULL : &attribution->by_stack[callers];
	struct charge charge = {
		.spot = { .frame = frame, .site = profile__self_site(profile, frame) },
		.callers = callers,
		.in_language = attribution->options.lang_only &&
			       profile__outer_function(profile, frame_id)->of_language,
	};

	if (above && above->in_language && !charge.in_language)
		return *above;
	charge.call = above && above->in_language == charge.in_language ? above->call : NO_ID;
	for (u32 n = frame->nr_sites; n--;) {
		const struct site *site = &profile->sites.items[frame->first_site + n];
		const struct attributed_call call = {
			.caller = charge.call, .function = attribution__function(attribution, site)
		};

		charge.call = intern__id(&attribution->calls, &call,
					 offsetof(struct attributed_call, total));
	}
	return charge;
}

void attribution__init(struct attribution *attribution, const struct profile *profile,
		       const struct summary_options *options)
{
	struct buf key = { 0 };

	*attribution = (struct attribution){ .profile = profile, .options = *options };
	attribution->function_ids =
		xcalloc(profile->functions.nr, sizeof(*attribution->function_ids));
	for (size_t i = 0; i < profile->functions.nr; i++)
		attribution->function_ids[i] =
			attribution__add_function(attribution, &profile->functions.items[i], &key);
	attribution->by_stack = xcalloc(profile->stacks.nr, sizeof(*attribution->by_stack));
	for (size_t i = 0; i < profile->stacks.nr; i++)
		attribution->by_stack[i] =
			attribution__descend(attribution, profile->stacks.items[i].caller,
					     profile->stacks.items[i].frame);
	buf__exit(&key);
}

void attribution__exit(struct attribution *attribution)
{
	vec__exit(&attribution->functions);
	intern__exit(&attribution->calls);
	free(attribution->function_ids);
	free(attribution->by_stack);
	strpool__exit(&attribution->keys);
}

bool attribution__find(struct attribution *attribution, const struct row *row,
		       struct charge *charge)
{
	const struct profile *profile = attribution->profile;
	const struct context *context = &profile->contexts.items[row->context];
	const struct filter *filter = attribution->options.filter;

	if (profile__event(profile, context)->index != attribution->options.event)
		return false;
	/* A call chain may lack the sample's own frame, as with --user-callchains. */
	if (row->stack != NO_ID && profile->stacks.items[row->stack].frame == row->frame)
		*charge = attribution->by_stack[row->stack];
	else
		*charge = attribution__descend(attribution, row->stack, row->frame);
	return !filter__hides_any(filter) ||
	       (filter__passes_context(filter, profile, context) &&
		filter__passes_site(filter, profile, charge->spot.site));
}

void attribution__count(struct attribution *attribution, const struct charge *charge, u64 period)
{
	attribution->calls.items[charge->call].total += period;
	attribution->functions.items[attribution__function(attribution, charge->spot.site)].self +=
		period;
}

void attribution__finish(struct attribution *attribution)
{
	struct attributed_call *calls = attribution->calls.items;

	for (size_t i = attribution->calls.nr; i--;) {
		if (calls[i].caller != NO_ID)
			calls[calls[i].caller].total += calls[i].total;
	}
}

u64 attribution__total(const struct attribution *attribution, u32 function)
{
	__autofree bool *is_counted = xcalloc(attribution->calls.nr, sizeof(*is_counted));
	u64 total = 0;

	for (size_t i = 0; i < attribution->calls.nr; i++) {
		const struct attributed_call *call = &attribution->calls.items[i];

		is_counted[i] = call->caller != NO_ID && is_counted[call->caller];
		if (!is_counted[i] && call->function == function) {
			is_counted[i] = true;
			total += call->total;
		}
	}
	return total;
}

int attribution__compare_names(const struct attribution *attribution, u32 a, u32 b)
{
	const struct attributed_function *left = &attribution->functions.items[a],
					 *right = &attribution->functions.items[b];

	return strcmp(left->name, right->name) ?: strcmp(left->dso, right->dso);
}

const char *function__language(const struct function *function, const struct profile *profile)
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
