// SPDX-License-Identifier: GPL-2.0-only
#include "view/summary/heavy-path.h"

/* The least that a step has, and that is lost after one that is kept; as one part in so many. */
#define LEAST_TOTAL 20
#define LEAST_LOSS  100

/* Returns each call's heaviest callee or NO_ID, and after those the heaviest root. */
static u32 *attribution__find_heaviest(const struct attribution *attribution)
{
	const struct attributed_call *calls = attribution->calls.items;
	size_t nr = attribution->calls.nr;
	u32 *heaviest = xmalloc((nr + 1) * sizeof(*heaviest));

	memset(heaviest, 0xff, (nr + 1) * sizeof(*heaviest));
	for (u32 i = 0; i < nr; i++) {
		u32 *best = &heaviest[calls[i].caller == NO_ID ? nr : calls[i].caller];

		if (*best == NO_ID ||
		    (compare(calls[*best].total, calls[i].total) ?:
			     attribution__compare_names(attribution, calls[i].function,
							calls[*best].function)) < 0)
			*best = i;
	}
	return heaviest;
}

static int compare_depths(const void *left, const void *right)
{
	const struct path_step *a = left, *b = right;

	return compare(a->depth, b->depth);
}

void heavy_path__find(struct heavy_path *path, const struct attribution *attribution, u64 whole)
{
	__autofree u32 *heaviest = attribution__find_heaviest(attribution);
	const struct attributed_call *calls = attribution->calls.items;
	u64 least = max(whole / LEAST_TOTAL, 1);
	VEC(struct keyed) by_loss = { 0 };
	struct u64map seen = { 0 };
	u32_vec chain = { 0 };

	for (u32 call = heaviest[attribution->calls.nr];
	     call != NO_ID && calls[call].total >= least; call = heaviest[call])
		vec__push(&chain, call);
	for (size_t depth = 0; depth < chain.nr; depth++) {
		const struct attributed_call *call = &calls[chain.items[depth]];
		u64 loss = call->total -
			   (depth + 1 < chain.nr ? calls[chain.items[depth + 1]].total : 0);

		/* Of a recursive function, the outermost call says it all. */
		if (loss > whole / LEAST_LOSS && u64map__add(&seen, call->function))
			vec__push(&by_loss, (struct keyed){ ~loss, depth });
	}
	vec__sort(&by_loss, keyed__compare);
	path->nr = min(by_loss.nr, MAX_PATH_STEPS);
	for (size_t i = 0; i < path->nr; i++) {
		const struct attributed_call *call = &calls[chain.items[by_loss.items[i].value]];
		const struct attributed_function *function =
			&attribution->functions.items[call->function];

		path->steps[i] = (struct path_step){ .name = function->name,
						     .dso = function->dso,
						     .depth = by_loss.items[i].value,
						     .total = call->total };
	}
	qsort(path->steps, path->nr, sizeof(*path->steps), compare_depths);
	vec__exit(&by_loss);
	vec__exit(&chain);
	u64map__exit(&seen);
}
