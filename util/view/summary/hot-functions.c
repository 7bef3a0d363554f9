// SPDX-License-Identifier: GPL-2.0-only
#include "view/summary/hot-functions.h"

#include "view/summary/callers.h"

static int compare_by_self(const void *left, const void *right, void *ctx)
{
	const struct attribution *attribution = ctx;
	const struct attributed_function *functions = attribution->functions.items;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;

	return compare(functions[b].self, functions[a].self) ?:
		       attribution__compare_names(attribution, a, b);
}

/* Begins the hottest functions, and puts the index of each into @ranks under its id. */
static void hot_functions__choose(struct hot_function *functions, struct attribution *attribution,
				  struct u64map *ranks)
{
	u32_vec ids = { 0 };

	for (u32 id = 0; id < attribution->functions.nr; id++) {
		if (attribution->functions.items[id].self)
			vec__push(&ids, id);
	}
	if (ids.nr)
		qsort_r(ids.items, ids.nr, sizeof(*ids.items), compare_by_self, attribution);
	for (size_t i = 0; i < min(ids.nr, MAX_HOT_FUNCTIONS); i++) {
		const struct attributed_function *function =
			&attribution->functions.items[ids.items[i]];

		functions[i] = (struct hot_function){
			.name = function->name,
			.dso = function->dso,
			.self = function->self,
			.total = attribution__total(attribution, ids.items[i]),
		};
		*u64map__slot(ranks, ids.items[i]) = i;
	}
	vec__exit(&ids);
}

/* Empties @text, which names the place. */
static struct part *breakdown__add_place(struct breakdown *breakdown, struct buf *text,
					 struct spot spot, u64 period)
{
	struct part *part = breakdown__add(breakdown, buf__str(text), period);

	/* A file's path has several spellings, and the choice must not follow the order of rows. */
	if (!part->spot.site || strcmp(spot.site->file ?: "", part->spot.site->file ?: "") < 0)
		part->spot = spot;
	text->len = 0;
	return part;
}

static void hot_function__add_caller(struct hot_function *hot,
				     const struct attribution *attribution,
				     const struct charge *charge, u64 period, struct buf *text)
{
	struct caller caller = attribution__find_caller(attribution, charge);
	const struct attributed_function *function;

	if (!caller.spot.site)
		return;
	function = attribution__of(attribution, caller.spot.site);
	if (profile__function(attribution->profile, caller.spot.site)->name)
		spot__add_place(caller.spot, attribution->profile, text);
	else
		buf__printf(text, "%s in %s", function->name, function->dso);
	breakdown__add_place(&hot->callers, text, caller.spot, period)->is_far |= !caller.is_direct;
}

static void hot_function__add_row(struct hot_function *hot, const struct attribution *attribution,
				  const struct row *row, const struct charge *charge,
				  struct buf *text)
{
	const struct profile *profile = attribution->profile;
	const struct function *function = profile__function(profile, charge->spot.site);
	const struct context *context = &profile->contexts.items[row->context];
	const struct frame *taken = profile__frame(profile, row->frame);

	hot->language = function__language(function, profile);
	hot->of_language = function->of_language;
	hot->count += row->count;
	hot->inlined += function->inlined ? row->period : 0;
	hot->sampled += context__is_sampled(context) ? row->period : 0;
	if (context->state != STATE_NONE)
		breakdown__add(&hot->states, thread_state__name(context->state), row->period);
	if (charge->spot.site->file && charge->spot.site->line) {
		spot__add_srcline(charge->spot, profile, text);
		breakdown__add_place(&hot->lines, text, charge->spot, row->period);
	}
	/* A runtime's function is known by its symbol, not by what was inlined into it. */
	if (taken != charge->spot.frame)
		breakdown__add(
			&hot->hidden,
			attribution__of(attribution, profile__outer_site(profile, taken))->name,
			row->period);
	hot_function__add_caller(hot, attribution, charge, row->period, text);
}

size_t hot_functions__find(struct hot_function functions[MAX_HOT_FUNCTIONS],
			   struct attribution *attribution)
{
	struct u64map ranks = { 0 };
	struct buf text = { 0 };
	size_t nr;

	hot_functions__choose(functions, attribution, &ranks);
	nr = ranks.nr;
	vec__for_each(row, &attribution->profile->rows) {
		struct charge charge;
		u32 rank;

		if (!attribution__find(attribution, row, &charge))
			continue;
		rank = u64map__get(&ranks, attribution__function(attribution, charge.spot.site));
		if (rank != NO_ID)
			hot_function__add_row(&functions[rank], attribution, row, &charge, &text);
	}
	for (size_t i = 0; i < nr; i++) {
		breakdown__sort(&functions[i].lines);
		breakdown__sort(&functions[i].callers);
		breakdown__sort(&functions[i].hidden);
		breakdown__sort(&functions[i].states);
	}
	u64map__exit(&ranks);
	buf__exit(&text);
	return nr;
}

void hot_function__exit(struct hot_function *function)
{
	breakdown__exit(&function->lines);
	breakdown__exit(&function->callers);
	breakdown__exit(&function->hidden);
	breakdown__exit(&function->states);
}
