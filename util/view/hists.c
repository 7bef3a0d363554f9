// SPDX-License-Identifier: GPL-2.0-only
/* Sums a profile's rows into entries, and gives those their texts and their order. */
#include "view/hists.h"

#include "base/parallel-sort.h"
#include "view/call-forest.h"

#define ENTRY_KEY_SIZE offsetof(struct hist_entry, example)

struct builder {
	struct hists *hists;
	const struct profile *profile;
	struct classes classes;
	struct leaves leaves;
	struct buf scratch;
};

static struct spot self_spot(const struct profile *profile, u32 id)
{
	const struct frame *frame = profile__frame(profile, id);

	return (struct spot){ .frame = frame, .site = profile__self_site(profile, frame) };
}

void hist_stat__merge(struct hist_stat *stat, const struct hist_stat *other)
{
	stat->period += other->period;
	stat->total += other->total;
	stat->count += other->count;
	stat->total_count += other->total_count;
	stat->kernel_period += other->kernel_period;
	stat->latency += other->latency;
	stat->total_latency += other->total_latency;
}

u32 hists__entry(struct hists *hists, u32 context_class, u32 site_class, u32 target_class,
		 const struct sort_input *example)
{
	const u32 key[] = { context_class, site_class, target_class, 0 };
	u32 id = intern__find(&hists->entries, key, ENTRY_KEY_SIZE);
	struct hist_entry entry;

	if (id != NO_ID)
		return id;
	entry = (struct hist_entry){
		.context_class = context_class,
		.site_class = site_class,
		.target_class = target_class,
		.example = *example,
		.stats = arena__alloc(&hists->arena,
				      hists->options.nr_events * sizeof(*entry.stats)),
		.last_origin = NO_ID,
	};
	return intern__id(&hists->entries, &entry, ENTRY_KEY_SIZE);
}

static struct hist_stat row__stat(const struct row *row, const struct sort_input *example)
{
	bool in_kernel = example->spot.frame->cpumode == PERF_RECORD_MISC_KERNEL ||
			 example->context->left_kernel;
	u64 latency = row__latency(row, example->context);

	return (struct hist_stat){ .period = row->period,
				   .count = row->count,
				   .total = row->period,
				   .total_count = row->count,
				   .kernel_period = in_kernel ? row->period : 0,
				   .latency = latency,
				   .total_latency = latency };
}

static void builder__add_leaf(struct builder *builder, const struct row *row, u32 entry,
			      const struct leaf_tree *tree)
{
	struct leaf leaf = { .row = row - builder->profile->rows.items,
			     .path = classes__path(&builder->classes, row->stack),
			     .entry = entry };

	leaf.tree = intern__id(&builder->leaves.trees, tree, offsetof(struct leaf_tree, example));
	if (leaf.path != NO_ID)
		vec__push(&builder->leaves.list, leaf);
}

/* The rows of one function are mostly of one entry. */
static u32 builder__entry(struct builder *builder, struct site_kind *kind, u32 site_class,
			  const struct leaf_tree *tree)
{
	const struct hist_entry *last =
		kind->last_entry ? &builder->hists->entries.items[kind->last_entry - 1] : NULL;

	if (!last || last->context_class != tree->context_class || last->site_class != site_class ||
	    last->target_class != tree->target_class)
		kind->last_entry = 1 + hists__entry(builder->hists, tree->context_class, site_class,
						    tree->target_class, &tree->example);
	return kind->last_entry - 1;
}

static void builder__add_row(struct builder *builder, const struct row *row)
{
	const struct profile *profile = builder->profile;
	struct classes *classes = &builder->classes;
	struct hists *hists = builder->hists;
	const struct hists_options *options = &hists->options;
	struct leaf_tree tree = { .example = { .profile = profile,
					       .context = &profile->contexts.items[row->context],
					       .spot = self_spot(profile, row->frame) } };
	struct sort_input *example = &tree.example;
	u32 kind, site_class, entry = NO_ID;
	struct hist_stat stat;
	bool shown;

	tree.member = profile->events.parts[example->context->evsel].event - options->first_event;
	if (tree.member >= options->nr_events)
		return;

	kind = classes__kind(classes, example->spot);
	site_class = classes->kinds.items[kind].site_class;
	tree.context_class = classes__of_context(classes, row->context);
	shown = tree.context_class != NO_ID && classes->kinds.items[kind].shown;
	stat = row__stat(row, example);
	if (shown)
		hists->by_state[example->context->state] += row->period;
	if (shown || !options->relative)
		hist_stat__merge(&hists->totals[tree.member], &stat);
	/* A sample that was taken elsewhere still counts for its callers that pass the filter. */
	if (tree.context_class == NO_ID || (!shown && (options->relative || !options->children)))
		return;
	if (row->target != NO_ID) {
		example->target = self_spot(profile, row->target);
		tree.target_class = classes__of(
			classes, SCOPE_TARGET,
			&(struct sort_input){ .profile = profile, .spot = example->target });
	}
	/* The sample is the outer function's, but its line is that of the instruction itself. */
	if (shown && !classes->by_function && example->spot.frame->nr_sites > 1 &&
	    !profile->options.inline_self) {
		example->spot.innermost = true;
		site_class = classes__of(classes, SCOPE_SITE, example);
	}
	if (shown) {
		entry = builder__entry(builder, &classes->kinds.items[kind], site_class, &tree);
		hist_stat__merge(&hists->entries.items[entry].stats[tree.member], &stat);
	}
	if (options->children || options->chains)
		builder__add_leaf(builder, row, entry, &tree);
}

/* In the order of their sites, the rows also meet their functions and names one after another. */
static void builder__add_rows_by_site(struct builder *builder)
{
	const struct profile *profile = builder->profile;
	const struct row *rows = profile->rows.items;
	size_t nr = profile->rows.nr;
	__autofree struct keyed *order = xmalloc_large(nr, sizeof(*order));

	for (size_t i = 0; i < nr; i++)
		order[i] = (struct keyed){ profile__frame(profile, rows[i].frame)->first_site, i };
	keyed__sort(order, nr);
	for (size_t i = 0; i < nr; i++)
		builder__add_row(builder, &rows[order[i].value]);
}

/* A table with few of the rows looks at nothing but those, since there may be many such tables. */
static void builder__add_rows(struct builder *builder)
{
	const struct profile *profile = builder->profile;
	const struct hists_options *options = &builder->hists->options;
	size_t first = options->first_event ? vec__count_at_most(&profile->rows_by_event, key,
								 options->first_event - 1) :
					      0;
	size_t end = vec__count_at_most(&profile->rows_by_event, key,
					options->first_event + options->nr_events - 1);

	if (end - first < profile->rows_by_event.nr / 4) {
		for (size_t i = first; i < end; i++)
			builder__add_row(
				builder,
				&profile->rows.items[profile->rows_by_event.items[i].value]);
		return;
	}
	/* They are large to move. */
	vec__reserve(&builder->hists->entries, min(profile->rows.nr, profile->functions.nr));
	if (!options->children && !options->chains) {
		builder__add_rows_by_site(builder);
		return;
	}
	classes__find_paths(&builder->classes);
	for (size_t i = 0; i < profile->rows.nr; i++) {
		if (i + 2 * SITES_AHEAD < profile->rows.nr)
			classes__prefetch(&builder->classes,
					  profile->rows.items[i + SITES_AHEAD].frame,
					  profile->rows.items[i + 2 * SITES_AHEAD].frame);
		builder__add_row(builder, &profile->rows.items[i]);
	}
}

static const char *builder__text(struct builder *builder, const struct hist_entry *entry,
				 const struct sort_key *key, const char *previous)
{
	struct sort_input input = entry->example;

	input.key = key;
	input.count = entry->stats->count;
	if (key->scope == SCOPE_TARGET)
		input.spot = input.target;
	builder->scratch.len = 0;
	key->print(&input, &builder->scratch);
	if (previous && !strcmp(previous, buf__str(&builder->scratch)))
		return previous;
	return arena__strndup(&builder->hists->arena, builder->scratch.data, builder->scratch.len);
}

/* Neighbours are mostly of one thread, and then share the texts that describe it. */
static void builder__add_texts(struct builder *builder)
{
	struct hists *hists = builder->hists;
	size_t nr_keys = hists->options.nr_keys;
	const char **texts =
		arena__alloc(&hists->arena, hists->entries.nr * (nr_keys + 1) * sizeof(*texts));
	const struct hist_entry *previous = NULL;

	vec__for_each(entry, &hists->entries) {
		bool same_context = previous && previous->example.context == entry->example.context;

		for (size_t i = 0; i < nr_keys; i++) {
			const struct sort_key *key = hists->options.keys[i];

			/* The text of an access can depend on the entry's count. */
			if (same_context && key->scope == SCOPE_CONTEXT && !key->fields)
				texts[i] = previous->texts[i];
			else
				texts[i] = builder__text(builder, entry, key,
							 previous ? previous->texts[i] : NULL);
		}
		entry->texts = texts;
		texts += nr_keys + 1;
		previous = entry;
	}
}

int hist_entry__compare_texts(const struct hist_entry *a, const struct hist_entry *b, size_t first)
{
	const char **left = a->texts + first, **right = b->texts + first;

	for (; *left; left++, right++) {
		int order = *left == *right ? 0 : strcmp(*left, *right);

		if (order)
			return order;
	}
	return 0;
}

static int compare_entries(const void *left, const void *right, void *ctx)
{
	const struct hist_entry *a = *(struct hist_entry *const *)left,
				*b = *(struct hist_entry *const *)right;
	const struct hists_options *options = ctx;
	int order = 0;

	for (u32 i = 0; !order && i < options->nr_events; i++)
		order = compare(hist_stat__weight(&b->stats[i], options),
				hist_stat__weight(&a->stats[i], options));
	/* Of a caller and its only callee, the caller comes first. */
	if (!order && options->children)
		order = options->caller_first ? compare(b->max_depth, a->max_depth) :
						compare(a->max_depth, b->max_depth);
	if (order)
		return order;
	order = compare(b->stats->period, a->stats->period);
	if (order)
		return order;
	order = hist_entry__compare_texts(a, b, 0);
	if (order)
		return order;
	order = compare(a->example.spot.frame->dso, b->example.spot.frame->dso);
	if (order)
		return order;
	return compare(a->example.spot.site->start, b->example.spot.site->start);
}

/* By weight in linear time, so that only ties need their texts compared. */
static void hists__sort(struct hists *hists)
{
	size_t nr = hists->entries.nr;
	struct keyed *order = xcalloc(nr, sizeof(*order));

	for (size_t i = 0; i < nr; i++)
		order[i] = (struct keyed){
			~hist_stat__weight(hists->entries.items[i].stats, &hists->options), i
		};
	keyed__sort(order, nr);
	vec__reserve(&hists->sorted, nr);
	for (size_t i = 0, first = 0; i < nr; i++) {
		vec__push(&hists->sorted, &hists->entries.items[order[i].value]);
		if (i + 1 < nr && order[i + 1].key == order[i].key)
			continue;
		parallel__sort((void **)hists->sorted.items + first, i + 1 - first, compare_entries,
			       &hists->options);
		first = i + 1;
	}
	free(order);
}

void hists__build(struct hists *hists, const struct profile *profile,
		  const struct hists_options *options)
{
	struct builder builder = { .hists = hists, .profile = profile };

	*hists = (struct hists){ .profile = profile, .options = *options };
	hists->totals = arena__alloc(&hists->arena, options->nr_events * sizeof(*hists->totals));
	classes__init(&builder.classes, hists);
	builder__add_rows(&builder);
	if (builder.leaves.list.nr)
		hists__add_callers(hists, &builder.classes, &builder.leaves);
	classes__exit(&builder.classes);
	vec__exit(&builder.leaves.list);
	intern__exit(&builder.leaves.trees);

	builder__add_texts(&builder);
	buf__exit(&builder.scratch);
	hists__sort(hists);
}

void hists__exit(struct hists *hists)
{
	intern__exit(&hists->entries);
	vec__exit(&hists->sorted);
	vec__exit(&hists->labels);
	vec__exit(&hists->calls);
	vec__exit(&hists->origins);
	arena__exit(&hists->arena);
}

void hists__add_label(const struct hists *hists, u32 label, struct buf *out)
{
	struct spot spot = hists->labels.items[label];
	const struct function *function = profile__function(hists->profile, spot.site);

	function__add_name(function, out);
	if (hists->options.chain_key != CHAIN_BY_FUNCTION && spot.site->file) {
		buf__putc(out, ' ');
		spot__add_srcline(spot, hists->profile, out);
	} else if (hists->options.chain_key != CHAIN_BY_FUNCTION && function->name) {
		buf__printf(out, " +%" PRIu64, spot.frame->offset - spot.site->start);
	}
	if (function->inlined)
		buf__puts(out, " (inlined)");
}
