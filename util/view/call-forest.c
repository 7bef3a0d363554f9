// SPDX-License-Identifier: GPL-2.0-only
/*
 * The leaves of each tree are put in the order of a walk over the paths, so that those under one
 * call follow each other. A call's weight is then what the running sum gains while the call is
 * open.
 */
#include "view/call-forest.h"

#define LEAVES_AHEAD 8

/* Where a path and those that lead on from it come in a walk over all. */
struct extent {
	u32 first, size;
};

struct weight {
	u64 period, count, latency;
};

/* A call that the walk is inside of. */
struct open_call {
	u32 path, call;
	u32 entry;	      /* NO_ID if it counts for none */
	u32 same_above;	      /* the depth of the nearest open call of that entry, or 0 */
	u32 max_depth;	      /* of the leaves below it */
	struct weight before; /* the running sum when it was opened */
	struct weight taken;  /* by the entry's own samples below it, and by its deeper calls */
};

/* What the walk knows of a class of sites. */
struct class_state {
	u32 tree, entry; /* the tree plus one in which it has that entry */
	u32 depth;	 /* of its innermost open call, or 0 */
};

struct forest_walk {
	struct hists *hists;
	const struct classes *classes;
	struct extent *extents;
	struct class_state *states;

	const struct leaf_tree *tree;
	u32 tree_id;
	bool keeps_calls;
	struct weight sum;
	VEC(struct open_call) open; /* by depth; the first is the tree's root */
	u32_vec pending;
};

static void weight__add(struct weight *weight, struct weight other)
{
	weight->period += other.period;
	weight->count += other.count;
	weight->latency += other.latency;
}

static struct weight weight__less(struct weight a, struct weight b)
{
	return (struct weight){ a.period - b.period, a.count - b.count, a.latency - b.latency };
}

static struct extent *find_extents(const struct classes *classes)
{
	const struct path *paths = classes->paths.items;
	struct extent *extents = xcalloc_large(classes->paths.nr, sizeof(*extents));
	u32 all = 0;

	/* At first each has its place counted back from the end of its caller's extent. */
	for (size_t i = classes->paths.nr; i--;) {
		u32 *around = paths[i].caller == NO_ID ? &all : &extents[paths[i].caller].size;

		extents[i].first = *around += ++extents[i].size;
	}
	for (size_t i = 0; i < classes->paths.nr; i++) {
		struct extent around = paths[i].caller == NO_ID ? (struct extent){ 0, all } :
								  extents[paths[i].caller];

		extents[i].first = around.first + around.size - extents[i].first;
	}
	return extents;
}

static void forest_walk__add_origin(struct forest_walk *walk, struct hist_entry *entry,
				    struct call_origin origin)
{
	struct hists *hists = walk->hists;
	struct call_origin *last =
		entry->last_origin == NO_ID ? NULL : &hists->origins.items[entry->last_origin];

	if (last && last->call == origin.call && last->is_own == origin.is_own) {
		last->period += origin.period;
		last->count += origin.count;
		return;
	}
	origin.previous = entry->last_origin;
	entry->last_origin = hists->origins.nr;
	vec__push(&hists->origins, origin);
}

static void forest_walk__open(struct forest_walk *walk, u32 path)
{
	const struct site_kind *kind =
		path == NO_ID ? NULL :
				&walk->classes->kinds.items[walk->classes->paths.items[path].kind];
	struct open_call call = {
		.path = path, .call = walk->hists->calls.nr, .entry = NO_ID, .before = walk->sum
	};

	if (walk->keeps_calls)
		vec__push(&walk->hists->calls,
			  (struct call){ .label = kind ? kind->label : NO_ID,
					 .caller = kind ? vec__last(&walk->open)->call : NO_ID });
	if (kind && kind->shown && walk->hists->options.children) {
		struct class_state *state = &walk->states[kind->site_class];

		if (state->tree != walk->tree_id + 1) {
			struct sort_input example = walk->tree->example;

			example.spot = kind->spot;
			state->tree = walk->tree_id + 1;
			state->entry =
				hists__entry(walk->hists, walk->tree->context_class,
					     kind->site_class, walk->tree->target_class, &example);
		}
		call.entry = state->entry;
		call.same_above = state->depth;
		state->depth = walk->open.nr;
	}
	vec__push(&walk->open, call);
}

/* A sample counts once for an entry, however often that is on its stack. */
static void forest_walk__charge(struct forest_walk *walk, const struct open_call *call,
				struct weight below)
{
	struct hist_entry *entry = &walk->hists->entries.items[call->entry];
	struct hist_stat *stat = &entry->stats[walk->tree->member];
	struct weight nearest = weight__less(below, call->taken);
	u32 depth = walk->open.nr;

	walk->states[entry->site_class].depth = call->same_above;
	if (call->same_above)
		weight__add(&walk->open.items[call->same_above].taken, below);
	stat->total += nearest.period;
	stat->total_count += nearest.count;
	stat->total_latency += nearest.latency;
	if (!walk->keeps_calls)
		return;
	/* A chain of callees starts at the entry's outermost call, and one of callers at its
	 * innermost. */
	if (walk->hists->options.caller_first && !call->same_above) {
		forest_walk__add_origin(walk, entry,
					(struct call_origin){ .call = call->call,
							      .period = below.period,
							      .count = below.count });
		entry->max_depth = max(entry->max_depth, call->max_depth - depth + 1);
	} else if (!walk->hists->options.caller_first && nearest.count) {
		forest_walk__add_origin(walk, entry,
					(struct call_origin){ .call = call->call,
							      .period = nearest.period,
							      .count = nearest.count });
		entry->max_depth = max(entry->max_depth, depth);
	}
}

static void forest_walk__close(struct forest_walk *walk)
{
	const struct open_call *call = &walk->open.items[--walk->open.nr];
	struct weight below = weight__less(walk->sum, call->before);

	if (walk->keeps_calls) {
		struct call *kept = &walk->hists->calls.items[call->call];

		kept->end = walk->hists->calls.nr;
		kept->period = below.period;
		kept->count = below.count;
	}
	if (walk->open.nr)
		vec__last(&walk->open)->max_depth =
			max(vec__last(&walk->open)->max_depth, call->max_depth);
	if (call->entry != NO_ID)
		forest_walk__charge(walk, call, below);
}

/* Closes and opens calls until @path is the innermost. */
static void forest_walk__go_to(struct forest_walk *walk, u32 path)
{
	u32 place = walk->extents[path].first;

	while (walk->open.nr > 1) {
		struct extent extent = walk->extents[vec__last(&walk->open)->path];

		if (place - extent.first < extent.size)
			break;
		forest_walk__close(walk);
	}
	for (; path != vec__last(&walk->open)->path; path = walk->classes->paths.items[path].caller)
		vec__push(&walk->pending, path);
	while (walk->pending.nr)
		forest_walk__open(walk, walk->pending.items[--walk->pending.nr]);
}

static void forest_walk__add_leaf(struct forest_walk *walk, const struct leaf *leaf)
{
	const struct profile *profile = walk->hists->profile;
	const struct row *row = &profile->rows.items[leaf->row];
	const struct weight weight = { row->period, row->count,
				       row__latency(row, &profile->contexts.items[row->context]) };
	struct open_call *innermost;
	struct hist_entry *entry;
	u32 depth;

	forest_walk__go_to(walk, leaf->path);
	weight__add(&walk->sum, weight);
	innermost = vec__last(&walk->open);
	depth = walk->open.nr - 1;
	innermost->max_depth = max(innermost->max_depth, depth);
	if (leaf->entry == NO_ID)
		return;
	entry = &walk->hists->entries.items[leaf->entry];
	if (walk->states[entry->site_class].depth)
		weight__add(&walk->open.items[walk->states[entry->site_class].depth].taken, weight);
	if (!walk->keeps_calls)
		return;
	forest_walk__add_origin(walk, entry,
				(struct call_origin){ .call = innermost->call,
						      .is_own = true,
						      .period = row->period,
						      .count = row->count });
	entry->max_depth = max(entry->max_depth, depth);
	entry->root_call = walk->open.items->call;
}

static void forest_walk__close_all(struct forest_walk *walk)
{
	while (walk->open.nr)
		forest_walk__close(walk);
}

void hists__add_callers(struct hists *hists, const struct classes *classes,
			const struct leaves *leaves)
{
	struct forest_walk walk = { .hists = hists,
				    .classes = classes,
				    .extents = find_extents(classes),
				    .states = xcalloc(classes->values.strings.nr,
						      sizeof(*walk.states)) };
	const struct leaf *list = leaves->list.items;
	size_t nr = leaves->list.nr;
	struct keyed *order = xmalloc_large(nr, sizeof(*order));

	for (size_t i = 0; i < nr; i++)
		order[i] = (struct keyed){ (u64)list[i].tree * classes->paths.nr +
						   walk.extents[list[i].path].first,
					   id_pair(list[i].row, i) };
	keyed__sort(order, nr);
	for (size_t i = 0; i < nr; i++) {
		const struct leaf *leaf = &list[(u32)order[i].value];
		u64 ahead = order[min(i + LEAVES_AHEAD, nr - 1)].value;

		prefetch(&list[(u32)ahead]);
		prefetch(&hists->profile->rows.items[ahead >> 32]);
		if (!walk.open.nr || leaf->tree != walk.tree_id) {
			forest_walk__close_all(&walk);
			walk.tree_id = leaf->tree;
			walk.tree = &leaves->trees.items[leaf->tree];
			walk.keeps_calls = hists->options.chains && !walk.tree->member;
			forest_walk__open(&walk, NO_ID);
		}
		forest_walk__add_leaf(&walk, leaf);
	}
	forest_walk__close_all(&walk);
	free(order);
	free(walk.extents);
	free(walk.states);
	vec__exit(&walk.open);
	vec__exit(&walk.pending);
}
