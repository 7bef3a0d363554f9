// SPDX-License-Identifier: GPL-2.0-only
#include "profile/order.h"

u32 *ranks__invert(const u32 *ranks, size_t nr)
{
	u32 *ids = xcalloc(nr, sizeof(*ids));

	for (size_t i = 0; i < nr; i++)
		ids[ranks[i]] = i;
	return ids;
}

u32 *ids__sort(size_t nr, int (*order)(const void *, const void *, void *), const void *ctx)
{
	u32 *ids = xcalloc(nr, sizeof(*ids));

	for (size_t i = 0; i < nr; i++)
		ids[i] = i;
	qsort_r(ids, nr, sizeof(*ids), order, (void *)ctx);
	return ids;
}

u32 *tree__preorder(const u32 *parents, const u32 *keys, size_t nr)
{
	u32 *sizes = xcalloc(nr, sizeof(*sizes)), *ranks = xcalloc(nr, sizeof(*ranks)), offset = 0;
	struct keyed *order = xcalloc(nr, sizeof(*order));

	for (size_t i = nr; i--;) {
		sizes[i]++;
		if (parents[i] != NO_ID)
			sizes[parents[i]] += sizes[i];
		order[i] = (struct keyed){ id_pair(parents[i] + 1, keys[i]), i };
	}
	keyed__sort(order, nr);
	for (size_t i = 0; i < nr; i++) {
		u32 node = order[i].value;

		if (i && parents[node] != parents[order[i - 1].value])
			offset = ranks[parents[node]] + 1;
		ranks[node] = offset;
		offset += sizes[node];
	}
	free(order);
	free(sizes);
	return ranks;
}

static int compare_frames(const void *left, const void *right, void *profile)
{
	const struct frame *a = profile__frame(profile, *(const u32 *)left),
			   *b = profile__frame(profile, *(const u32 *)right);

	if (a->dso != b->dso || a->offset != b->offset)
		return a->dso != b->dso ? compare(a->dso, b->dso) : compare(a->offset, b->offset);
	return compare(2 * a->cpumode + a->is_return, 2 * b->cpumode + b->is_return);
}

static int compare_contexts(const void *left, const void *right, void *ctx)
{
	const struct profile *profile = ctx;

	return memcmp(&profile->contexts.items[*(const u32 *)left],
		      &profile->contexts.items[*(const u32 *)right], sizeof(struct context));
}

static void profile_order__rank_stacks(struct profile_order *order, const struct profile *profile)
{
	size_t nr = profile->stacks.nr;
	u32 *parents = xcalloc(nr, sizeof(*parents)), *keys = xcalloc(nr, sizeof(*keys));

	for (size_t i = 0; i < nr; i++) {
		parents[i] = profile->stacks.items[i].caller;
		keys[i] = order->frame_ranks[profile->stacks.items[i].frame];
	}
	order->stack_ranks = tree__preorder(parents, keys, nr);
	free(parents);
	free(keys);
}

static void profile_order__sort_rows(struct profile_order *order, const struct profile *profile)
{
	size_t nr = profile->rows.nr;
	struct keyed *rows = xcalloc(nr, sizeof(*rows));

	for (size_t i = 0; i < nr; i++)
		rows[i] = (struct keyed){ order->frame_ranks[profile->rows.items[i].frame], i };
	keyed__sort(rows, nr);
	for (size_t i = 0; i < nr; i++) {
		const struct row *row = &profile->rows.items[rows[i].value];

		rows[i].key = id_pair(order->context_ranks[row->context],
				      row->stack == NO_ID ? NO_ID : order->stack_ranks[row->stack]);
	}
	keyed__sort(rows, nr);
	order->rows = xcalloc(nr, sizeof(*order->rows));
	for (size_t i = 0; i < nr; i++)
		order->rows[i] = rows[i].value;
	free(rows);
}

void profile_order__init(struct profile_order *order, const struct profile *profile)
{
	order->frames = ids__sort(profile->table.frames.nr, compare_frames, profile);
	order->frame_ranks = ranks__invert(order->frames, profile->table.frames.nr);
	order->contexts = ids__sort(profile->contexts.nr, compare_contexts, profile);
	order->context_ranks = ranks__invert(order->contexts, profile->contexts.nr);
	profile_order__rank_stacks(order, profile);
	profile_order__sort_rows(order, profile);
}

void profile_order__exit(struct profile_order *order)
{
	free(order->frames);
	free(order->frame_ranks);
	free(order->contexts);
	free(order->context_ranks);
	free(order->stack_ranks);
	free(order->rows);
}
