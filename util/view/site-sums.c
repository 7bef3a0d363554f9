// SPDX-License-Identifier: GPL-2.0-only
#include "view/site-sums.h"

struct weighted_stack {
	u64 self, total;
	u32 first_callee, next_sibling; /* or NO_ID */
};

/* One walk over the tree. */
struct adder {
	const struct profile *profile;
	const u32 *key_by_site;
	struct site_sum *sums;
	u32 *times_open;       /* by key: how many of the sites on the path have it */
	u32_vec language_keys; /* of those that are the language's, the innermost last */
};

static void site_sums__link(struct site_sums *sums)
{
	const struct profile *profile = sums->profile;

	for (size_t i = 0; i < profile->stacks.nr; i++)
		sums->stacks[i].first_callee = NO_ID;
	for (size_t i = profile->stacks.nr; i--;) {
		struct weighted_stack *stack = &sums->stacks[i];
		u32 caller = profile->stacks.items[i].caller;
		u32 *first =
			caller == NO_ID ? &sums->first_root : &sums->stacks[caller].first_callee;

		stack->total += stack->self;
		if (!stack->total)
			continue;
		stack->next_sibling = *first;
		*first = i;
		if (caller != NO_ID)
			sums->stacks[caller].total += stack->total;
	}
}

void site_sums__init(struct site_sums *sums, const struct profile *profile,
		     const struct filter *filter, u32 event)
{
	bool is_filtered = filter && filter__hides_any(filter);

	*sums = (struct site_sums){
		.profile = profile,
		.stacks = xcalloc(profile->stacks.nr, sizeof(*sums->stacks)),
		.first_root = NO_ID,
		.without_stack = xcalloc(profile->table.frames.nr, sizeof(*sums->without_stack)),
	};
	vec__for_each(row, &profile->rows) {
		if (profile__event(profile, &profile->contexts.items[row->context])->index !=
			    event ||
		    (is_filtered && !filter__passes(filter, profile, row->context, row->frame)))
			continue;
		if (row->stack == NO_ID)
			sums->without_stack[row->frame] += row->period;
		else
			sums->stacks[row->stack].self += row->period;
		sums->total += row->period;
	}
	site_sums__link(sums);
}

void site_sums__exit(struct site_sums *sums)
{
	free(sums->stacks);
	free(sums->without_stack);
}

static bool adder__is_of_language(const struct adder *adder, u32 site)
{
	return profile__function(adder->profile, &adder->profile->sites.items[site])->of_language;
}

static void adder__enter(struct adder *adder, u32 id, u64 self, u64 total)
{
	const struct frame *frame = profile__frame(adder->profile, id);
	u32 key = NO_ID;

	for (u32 site = frame->first_site + frame->nr_sites; site-- > frame->first_site;) {
		key = adder->key_by_site[site];
		if (key != NO_ID && !adder->times_open[key]++)
			adder->sums[key].total += total;
		if (adder__is_of_language(adder, site))
			vec__push(&adder->language_keys, key);
	}
	if (key != NO_ID)
		adder->sums[key].self += self;
	if (adder->language_keys.nr && *vec__last(&adder->language_keys) != NO_ID)
		adder->sums[*vec__last(&adder->language_keys)].in_language += self;
}

static void adder__leave(struct adder *adder, u32 id)
{
	const struct frame *frame = profile__frame(adder->profile, id);

	for (u32 site = frame->first_site; site < frame->first_site + frame->nr_sites; site++) {
		if (adder->key_by_site[site] != NO_ID)
			adder->times_open[adder->key_by_site[site]]--;
		adder->language_keys.nr -= adder__is_of_language(adder, site);
	}
}

/* Leaves @id, and its callers as far as they have no more callees. Returns the next to enter. */
static u32 adder__leave_branch(struct adder *adder, const struct weighted_stack *stacks, u32 id)
{
	for (; id != NO_ID; id = adder->profile->stacks.items[id].caller) {
		adder__leave(adder, adder->profile->stacks.items[id].frame);
		if (stacks[id].next_sibling != NO_ID)
			return stacks[id].next_sibling;
	}
	return NO_ID;
}

struct site_sum *site_sums__add_up(const struct site_sums *sums, const u32 *key_by_site,
				   size_t nr_keys)
{
	const struct profile *profile = sums->profile;
	struct adder adder = { .profile = profile,
			       .key_by_site = key_by_site,
			       .sums = xcalloc(nr_keys, sizeof(*adder.sums)),
			       .times_open = xcalloc(nr_keys, sizeof(*adder.times_open)) };

	for (u32 id = sums->first_root; id != NO_ID;) {
		const struct weighted_stack *stack = &sums->stacks[id];

		adder__enter(&adder, profile->stacks.items[id].frame, stack->self, stack->total);
		id = stack->first_callee != NO_ID ? stack->first_callee :
						    adder__leave_branch(&adder, sums->stacks, id);
	}
	for (u32 frame = 0; frame < profile->table.frames.nr; frame++) {
		if (!sums->without_stack[frame])
			continue;
		adder__enter(&adder, frame, sums->without_stack[frame], sums->without_stack[frame]);
		adder__leave(&adder, frame);
	}
	free(adder.times_open);
	vec__exit(&adder.language_keys);
	return adder.sums;
}
