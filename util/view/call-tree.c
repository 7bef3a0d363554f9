// SPDX-License-Identifier: GPL-2.0-only
#include "view/call-tree.h"

#include "base/sort.h"

void call_node__init(struct call_node *root, const struct hist_entry *entry)
{
	*root = (struct call_node){ .chains = xmemdup(entry->chains,
						      entry->nr_chains * sizeof(*entry->chains)),
				    .nr_chains = entry->nr_chains };
	for (size_t i = 0; i < root->nr_chains; i++) {
		root->period += root->chains[i].period;
		root->count += root->chains[i].count;
	}
}

void call_node__exit(struct call_node *root)
{
	free(root->chains);
}

int hists__compare_labels(const struct hists *hists, u32 a, u32 b)
{
	struct spot left = hists->labels.items[a], right = hists->labels.items[b];
	const struct function *left_function = profile__function(hists->profile, left.site);
	const struct function *right_function = profile__function(hists->profile, right.site);
	int order = strcmp(left_function->name ?: "", right_function->name ?: "");

	if (order)
		return order;
	if (left.frame->dso != right.frame->dso)
		return compare(left.frame->dso, right.frame->dso);
	if (left_function->start != right_function->start)
		return compare(left_function->start, right_function->start);
	if (hists->options.chain_key != CHAIN_BY_SRCLINE || !left.site->file || !right.site->file)
		return compare(left.frame->offset, right.frame->offset);
	if (left.site->line != right.site->line)
		return compare(left.site->line, right.site->line);
	return strcmp(left.site->file, right.site->file);
}

static int compare_nodes(const void *left, const void *right, void *hists)
{
	const struct call_node *a = left, *b = right;

	if (a->period != b->period)
		return compare(b->period, a->period);
	return hists__compare_labels(hists, call_node__label(a, a->first),
				     call_node__label(b, b->first));
}

/* Takes in the following steps for as long as every chain has the same one. */
static void call_node__extend(struct call_node *node)
{
	const struct chain *first = node->chains;

	node->end = first->len;
	for (size_t i = 1; i < node->nr_chains; i++) {
		const struct chain *chain = &node->chains[i];
		u32 step = node->first + 1, end = min(node->end, chain->len);

		while (step < end && chain->labels[step] == first->labels[step])
			step++;
		node->end = step;
	}
	for (size_t i = 0; i < node->nr_chains; i++) {
		if (node->chains[i].len == node->end) {
			node->own_period += node->chains[i].period;
			node->own_count += node->chains[i].count;
		}
	}
}

void call_node__split(const struct call_node *node, const struct hists *hists, u64 least,
		      call_node_vec *children)
{
	size_t nr = node->nr_chains, before = children->nr;
	struct keyed *order = xreallocarray(NULL, nr, sizeof(*order));
	struct chain *old = xmemdup(node->chains, nr * sizeof(*old));

	for (size_t i = 0; i < nr; i++)
		order[i] =
			(struct keyed){ old[i].len > node->end ? old[i].labels[node->end] + 1 : 0,
					i };
	keyed__sort(order, nr);
	for (size_t i = 0; i < nr;) {
		struct call_node child = { .chains = node->chains + i, .first = node->end };
		u64 key = order[i].key;

		for (; i < nr && order[i].key == key; i++) {
			node->chains[i] = old[order[i].value];
			child.period += node->chains[i].period;
			child.count += node->chains[i].count;
			child.nr_chains++;
		}
		if (key && child.period >= least) {
			call_node__extend(&child);
			vec__push(children, child);
		}
	}
	if (children->nr - before > 1)
		qsort_r(children->items + before, children->nr - before, sizeof(*children->items),
			compare_nodes, (void *)hists);
	free(order);
	free(old);
}
