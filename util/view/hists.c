// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each distinct thing is looked at once: contexts and sites are reduced to classes that the keys
 * cannot tell apart, stacks to paths of such classes, and rows to sums over those.
 */
#include "view/hists.h"

#define ROWS_AHEAD     8
#define ENTRY_KEY_SIZE offsetof(struct hist_entry, example)
/* Without it, a period of 1 that is shared among threads would come to nothing. */
#define LATENCY_SCALE 840

/* One step of a stack, with inlined functions unfolded. */
struct path {
	u32 caller, site_class, label, shown; /* its key */
	u32 depth;
	struct spot spot;
};

struct sum {
	u32 context_class, site_class, target_class, path, member, in_kernel; /* its key */
	u64 period, count, latency;
	struct sort_input example;
};

/* A site, reduced. */
struct site_info {
	u32 site_class, label;
	bool known, shown;
};

/* One of an entry's chains, while they are still mixed. */
struct visit {
	u32 entry, sum, skip;
};

struct builder {
	struct hists *hists;
	const struct profile *profile;
	struct strpool texts, classes;
	struct u64map label_ids;
	struct buf scratch;
	bool filtered;
	bool by_function; /* no key tells two sites of one function apart */
	u32 *function_classes;
	/* These two have an id plus two, so that 1 is NO_ID and 0 is not known yet. */
	u32 *context_classes, *stack_paths;
	u32_vec pending; /* stacks whose paths are being found */
	struct site_info *sites;
	INTERN(struct path) paths;
	INTERN(struct sum) sums;
	VEC(struct visit) visits;
	u32_vec steps;
};

static struct spot self_spot(const struct profile *profile, u32 id)
{
	const struct frame *frame = profile__frame(profile, id);

	return (struct spot){ .frame = frame, .site = profile__self_site(profile, frame) };
}

static u32 builder__classify(struct builder *builder, enum sort_scope scope,
			     const struct sort_input *example)
{
	const struct hists_options *options = &builder->hists->options;
	struct sort_input input = *example;
	u64 values[MAX_SORT_KEYS];
	size_t nr = 0;

	for (size_t i = 0; i < options->nr_keys; i++) {
		const struct sort_key *key = input.key = options->keys[i];

		if (key->scope != scope)
			continue;
		if (key->identify && !options->by_text) {
			values[nr++] = key->identify(&input);
			continue;
		}
		builder->scratch.len = 0;
		key->print(&input, &builder->scratch);
		values[nr++] = strpool__intern(&builder->texts, builder->scratch.data,
					       builder->scratch.len);
	}
	return strpool__intern(&builder->classes, values, nr * sizeof(*values));
}

static u32 builder__label(struct builder *builder, struct spot spot)
{
	struct hists *hists = builder->hists;
	u64 detail = 0;
	u32 *id;

	if (hists->options.chain_key == CHAIN_BY_ADDRESS ||
	    (hists->options.chain_key == CHAIN_BY_SRCLINE && !spot.site->file))
		detail = spot.frame->offset;
	else if (hists->options.chain_key == CHAIN_BY_SRCLINE)
		detail = hash_bytes(spot.site->file, strlen(spot.site->file)) + spot.site->line;
	id = u64map__slot(
		&builder->label_ids,
		hash_pair(detail, profile__function_identity(builder->profile, spot.site)));
	if (*id == NO_ID) {
		*id = hists->labels.nr;
		vec__push(&hists->labels, spot);
	}
	return *id;
}

static const struct site_info *builder__site(struct builder *builder, struct spot spot)
{
	const struct profile *profile = builder->profile;
	struct site_info *info = &builder->sites[spot.site - profile->sites.items];

	if (!info->known) {
		u32 *known = &builder->function_classes[spot.site->function];
		info->known = true;
		info->shown =
			!builder->filtered ||
			filter__passes_site(builder->hists->options.filter, profile, spot.site);
		if (!builder->by_function || !*known)
			*known = 1 + builder__classify(builder, SCOPE_SITE,
						       &(struct sort_input){ .profile = profile,
									     .spot = spot });
		info->site_class = *known - 1;
		info->label = builder->hists->options.chains ? builder__label(builder, spot) : 0;
	}
	return info;
}

/* The path that leads on from @id through the functions of a frame. */
static u32 builder__descend(struct builder *builder, u32 id, const struct frame *frame)
{
	for (u32 n = frame->nr_sites; n--;) {
		const struct spot spot = {
			.frame = frame,
			.site = &builder->profile->sites.items[frame->first_site + n]
		};
		const struct site_info *info = builder__site(builder, spot);
		u32 depth = id < builder->paths.nr ? builder->paths.items[id].depth : 0;
		const struct path path = { .caller = id,
					   .site_class = info->site_class,
					   .label = info->label,
					   .shown = info->shown,
					   .depth = depth + 1,
					   .spot = spot };

		id = intern__id(&builder->paths, &path, offsetof(struct path, depth));
	}
	return id;
}

static u32 builder__path(struct builder *builder, u32 stack)
{
	const struct stack *stacks = builder->profile->stacks.items;
	u32 id;

	for (; stack != NO_ID && !builder->stack_paths[stack]; stack = stacks[stack].caller)
		vec__push(&builder->pending, stack);
	id = stack == NO_ID ? NO_ID : builder->stack_paths[stack] - 2;
	while (builder->pending.nr) {
		stack = builder->pending.items[--builder->pending.nr];
		id = builder__descend(builder, id,
				      profile__frame(builder->profile, stacks[stack].frame));
		builder->stack_paths[stack] = id + 2;
	}
	return id;
}

/* NO_ID if the filter hides the context. */
static u32 builder__context_class(struct builder *builder, u32 id)
{
	const struct profile *profile = builder->profile;

	if (unlikely(!builder->context_classes[id])) {
		const struct sort_input input = { .profile = profile,
						  .context = &profile->contexts.items[id] };
		bool passes = filter__passes_context(builder->hists->options.filter, profile,
						     input.context);

		builder->context_classes[id] =
			2 + (passes ? builder__classify(builder, SCOPE_CONTEXT, &input) : NO_ID);
	}
	return builder->context_classes[id] - 2;
}

static void hist_stat__add(struct hist_stat *stat, const struct sum *sum)
{
	stat->period += sum->period;
	stat->total += sum->period;
	stat->count += sum->count;
	stat->total_count += sum->count;
	stat->kernel_period += sum->in_kernel ? sum->period : 0;
	stat->latency += sum->latency;
	stat->total_latency += sum->latency;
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

static u64 row__latency(const struct row *row, const struct context *context)
{
	return context->parallelism ? row->period * LATENCY_SCALE / context->parallelism : 0;
}

/* Rows come in no order of their frames, and a row's site is known only once its frame is there. */
static void builder__prefetch(const struct builder *builder, size_t index)
{
	const struct profile *profile = builder->profile;
	const struct site *site;

	if (index + 2 * ROWS_AHEAD >= profile->rows.nr)
		return;
	__builtin_prefetch(
		profile__frame(profile, profile->rows.items[index + 2 * ROWS_AHEAD].frame));
	site = self_spot(profile, profile->rows.items[index + ROWS_AHEAD].frame).site;
	__builtin_prefetch(site);
	__builtin_prefetch(&builder->sites[site - profile->sites.items]);
}

static void builder__count(struct builder *builder, const struct sum *part)
{
	size_t nr = builder->sums.nr;
	struct sum *sum = intern__item(&builder->sums, part, offsetof(struct sum, period));

	/* A new one is a copy of the part. */
	if (builder->sums.nr > nr)
		return;
	sum->period += part->period;
	sum->count += part->count;
	sum->latency += part->latency;
}

static void builder__add_row(struct builder *builder, const struct row *row)
{
	const struct profile *profile = builder->profile;
	const struct hists_options *options = &builder->hists->options;
	struct sum key = { .example = { .profile = profile,
					.context = &profile->contexts.items[row->context],
					.spot = self_spot(profile, row->frame) } };
	const struct site_info *info;
	bool shown;

	key.member = profile->events.parts[key.example.context->evsel].event - options->first_event;
	if (key.member >= options->nr_events)
		return;

	info = builder__site(builder, key.example.spot);
	key.context_class = builder__context_class(builder, row->context);
	key.site_class = info->shown ? info->site_class : NO_ID;
	/* The sample is the outer function's, but its line is that of the instruction itself. */
	if (info->shown && !builder->by_function && key.example.spot.frame->nr_sites > 1 &&
	    !profile->options.inline_self) {
		key.example.spot.innermost = true;
		key.site_class = builder__classify(builder, SCOPE_SITE, &key.example);
	}
	key.in_kernel = key.example.spot.frame->cpumode == PERF_RECORD_MISC_KERNEL ||
			key.example.context->left_kernel;
	key.period = row->period;
	key.count = row->count;
	key.latency = row__latency(row, key.example.context);
	shown = key.context_class != NO_ID && info->shown;
	if (shown)
		builder->hists->by_state[key.example.context->state] += row->period;
	if (shown || !options->relative)
		hist_stat__add(&builder->hists->totals[key.member], &key);
	/* A sample that was taken elsewhere still counts for its callers that pass the filter. */
	if (key.context_class == NO_ID || (!shown && (options->relative || !options->children)))
		return;
	if (row->target != NO_ID) {
		key.example.target = self_spot(profile, row->target);
		key.target_class = builder__classify(
			builder, SCOPE_TARGET,
			&(struct sort_input){ .profile = profile, .spot = key.example.target });
	}
	key.path = builder->stack_paths ? builder__path(builder, row->stack) : NO_ID;
	builder__count(builder, &key);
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
	for (size_t i = 0; builder->stack_paths && i < profile->stacks.nr; i++)
		builder__path(builder, i);
	for (size_t i = 0; i < profile->rows.nr; i++) {
		builder__prefetch(builder, i);
		builder__add_row(builder, &profile->rows.items[i]);
	}
}

/* Notes that an entry has a share in sum @index; NULL if that is known already. */
static struct hist_entry *builder__visit(struct builder *builder, u32 index, u32 site_class,
					 struct spot spot, u32 skip)
{
	struct hists *hists = builder->hists;
	const struct sum *sum = &builder->sums.items[index];
	const u32 key[] = { sum->context_class, site_class, sum->target_class, 0 };
	u32 *slot = intern__slot(&hists->entries.index, hists->entries.items, hists->entries.nr,
				 sizeof(struct hist_entry), key, sizeof(key));
	struct hist_entry *entry;

	if (!*slot) {
		entry = vec__add(&hists->entries);
		*slot = hists->entries.nr;
		memcpy(entry, key, ENTRY_KEY_SIZE);
		entry->example = sum->example;
		entry->example.spot = spot;
		entry->stats = arena__alloc(&hists->arena,
					    hists->options.nr_events * sizeof(*entry->stats));
		entry->last_path = NO_ID;
	}
	entry = &hists->entries.items[*slot - 1];
	if (entry->last_path == index)
		return NULL;
	entry->last_path = index;
	if (hists->options.chains && !sum->member && sum->path != NO_ID) {
		vec__push(&builder->visits,
			  (struct visit){ .entry = *slot - 1, .sum = index, .skip = skip });
		entry->nr_chains++;
	}
	return entry;
}

/* The paths from the sum's own to the outermost, in the order in which chains are shown. */
static void builder__list_steps(struct builder *builder, u32 path)
{
	u32 depth = builder->paths.items[path].depth;

	builder->steps.nr = 0;
	vec__reserve(&builder->steps, depth);
	builder->steps.nr = depth;
	for (u32 i = 0; i < depth; i++, path = builder->paths.items[path].caller)
		builder->steps.items[builder->hists->options.caller_first ? depth - 1 - i : i] =
			path;
}

static void builder__add_sum(struct builder *builder, u32 index)
{
	const struct sum *sum = &builder->sums.items[index];
	struct hist_entry *entry = NULL;

	if (sum->site_class != NO_ID)
		entry = builder__visit(builder, index, sum->site_class, sum->example.spot, 0);
	if (entry)
		hist_stat__add(&entry->stats[sum->member], sum);
	if (!builder->hists->options.children || sum->path == NO_ID)
		return;
	builder__list_steps(builder, sum->path);
	for (u32 i = 0; i < builder->steps.nr; i++) {
		const struct path *path = &builder->paths.items[builder->steps.items[i]];

		entry = path->shown ?
				builder__visit(builder, index, path->site_class, path->spot, i) :
				NULL;
		if (!entry)
			continue;
		entry->stats[sum->member].total += sum->period;
		entry->stats[sum->member].total_count += sum->count;
		entry->stats[sum->member].total_latency += sum->latency;
	}
}

static void builder__hand_out_chains(struct builder *builder)
{
	struct hists *hists = builder->hists;
	const u32 **labels = xcalloc(builder->paths.nr, sizeof(*labels));

	vec__for_each(entry, &hists->entries) {
		entry->chains =
			arena__alloc(&hists->arena, entry->nr_chains * sizeof(*entry->chains));
		entry->nr_chains = 0;
	}
	vec__for_each(visit, &builder->visits) {
		struct hist_entry *entry = &hists->entries.items[visit->entry];
		const struct sum *sum = &builder->sums.items[visit->sum];
		u32 depth = builder->paths.items[sum->path].depth;

		if (!labels[sum->path]) {
			u32 *list = arena__alloc(&hists->arena, depth * sizeof(*list));

			builder__list_steps(builder, sum->path);
			for (u32 i = 0; i < depth; i++)
				list[i] = builder->paths.items[builder->steps.items[i]].label;
			labels[sum->path] = list;
		}
		entry->chains[entry->nr_chains++] =
			(struct chain){ .labels = labels[sum->path] + visit->skip,
					.len = depth - visit->skip,
					.period = sum->period,
					.count = sum->count };
		entry->max_depth = max(entry->max_depth, depth - visit->skip);
	}
	free(labels);
}

static const char *builder__text(struct builder *builder, const struct hist_entry *entry,
				 const struct sort_key *key)
{
	struct sort_input input = entry->example;

	input.key = key;
	input.count = entry->stats->count;
	if (key->scope == SCOPE_TARGET)
		input.spot = input.target;
	builder->scratch.len = 0;
	key->print(&input, &builder->scratch);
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
				texts[i] = builder__text(builder, entry, key);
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
		qsort_r(hists->sorted.items + first, i + 1 - first, sizeof(*hists->sorted.items),
			compare_entries, &hists->options);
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
	builder.filtered = filter__hides_any(options->filter);
	builder.by_function = true;
	for (size_t i = 0; i < options->nr_keys; i++)
		builder.by_function &= !(options->keys[i]->needs & (NEEDS_LINES | NEEDS_TIERS));
	builder.function_classes = xcalloc(profile->functions.nr, sizeof(u32));
	builder.sites = xcalloc(profile->sites.nr, sizeof(*builder.sites));
	builder.context_classes = xcalloc(profile->contexts.nr, sizeof(u32));
	if (options->children || options->chains)
		builder.stack_paths = xcalloc(profile->stacks.nr, sizeof(u32));
	builder__add_rows(&builder);
	/* Without children there is at most one for each sum, and they are large to move. */
	vec__reserve(&hists->entries,
		     options->children ? 0 : min(builder.sums.nr, profile->functions.nr));
	for (u32 i = 0; i < builder.sums.nr; i++)
		builder__add_sum(&builder, i);
	if (options->chains)
		builder__hand_out_chains(&builder);

	builder__add_texts(&builder);
	hists__sort(hists);

	strpool__exit(&builder.texts);
	strpool__exit(&builder.classes);
	u64map__exit(&builder.label_ids);
	buf__exit(&builder.scratch);
	intern__exit(&builder.paths);
	intern__exit(&builder.sums);
	vec__exit(&builder.visits);
	vec__exit(&builder.steps);
	vec__exit(&builder.pending);
	free(builder.context_classes);
	free(builder.stack_paths);
	free(builder.function_classes);
	free(builder.sites);
}

void hists__exit(struct hists *hists)
{
	intern__exit(&hists->entries);
	vec__exit(&hists->sorted);
	vec__exit(&hists->labels);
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
