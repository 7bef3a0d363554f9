// SPDX-License-Identifier: GPL-2.0-only
/* Which samples belong to which listing. */
#include "view/annotation.h"

/* In a series, each compilation of a function is in the dump of the first slice that has it. */
static bool profile__has_sliced_code(const struct profile *profile, const struct function *function)
{
	return profile->session->recording.slices.nr && function->lang == LANG_JIT &&
	       function->name && !profile->options.raw_names;
}

/* An offset in a dump needs its dso. In a perf map it is an address, which all slices agree on. */
static u64 profile__sliced_body(const struct profile *profile, const struct site *site)
{
	u32 dso = profile__function(profile, site)->dso;

	return hash_pair(site->start,
			 dso__traits(profile__dso(profile, dso))->dates_code ? dso : site->end);
}

static void annotator__count(struct annotator *annotator, struct u64map *index,
			     const struct row *row, u32 frame)
{
	const struct profile *profile = annotator->profile;
	const struct filter *filter = annotator->options.filter;
	const struct context *context = &profile->contexts.items[row->context];
	u32 event = profile__event(profile, context)->index, *slot;
	bool is_in_callee = frame != row->frame;

	if (frame == NO_ID || (filter && filter__hides_any(filter) &&
			       !filter__passes(filter, profile, row->context, frame)))
		return;
	slot = u64map__slot(index,
			    id_pair(4 * event + 2 * context->in_callee + is_in_callee, frame));
	if (*slot == NO_ID) {
		const struct site *site =
			profile__outer_site(profile, profile__frame(profile, frame));
		struct annotation_hit hit = { .function = annotator->stands_for[site->function],
					      .event = event,
					      .frame = frame,
					      .site = site,
					      .body = site->start,
					      .is_in_callee = is_in_callee,
					      .is_at_call = context->in_callee };

		if (site->has_only_source)
			hit.body = annotation_hit__source_body(&hit, profile);
		else if (profile__has_sliced_code(profile, profile__function(profile, site)))
			hit.body = profile__sliced_body(profile, site);
		*slot = annotator->hits.nr;
		vec__push(&annotator->hits, hit);
	}
	weight__add(&annotator->hits.items[*slot].weight,
		    (struct weight){ row->period, row->count });
}

/*
 * Each process has its own copy of an interpreted function, and each slice its own part of a
 * compiled one. One of them stands for all. Returns whether any is interpreted.
 */
static bool annotator__join_copies(struct annotator *annotator)
{
	const struct profile *profile = annotator->profile;
	struct strpool names = { 0 };
	u32_vec firsts = { 0 };
	struct buf key = { 0 };
	bool any = false;

	annotator->stands_for = xcalloc(profile->functions.nr, sizeof(*annotator->stands_for));
	for (u32 i = 0; i < profile->functions.nr; i++) {
		const struct function *function = &profile->functions.items[i];
		u32 name;

		annotator->stands_for[i] = i;
		if (!function->is_interpreted && !profile__has_sliced_code(profile, function))
			continue;
		any |= function->is_interpreted;
		key.len = 0;
		buf__puts(&key, function->name);
		if (!function->is_interpreted)
			buf__printf(&key, "\n%d%s", function->inlined,
				    profile__dso(profile, function->dso)->id.path);
		name = strpool__intern(&names, key.data, key.len);
		if (name >= firsts.nr)
			vec__push(&firsts, i);
		annotator->stands_for[i] = firsts.items[name];
	}
	buf__exit(&key);
	vec__exit(&firsts);
	strpool__exit(&names);
	return any;
}

/* Returns the innermost frame of an interpreted function in each stack, or NO_ID; to be freed. */
static u32 *profile__find_interpreted_frames(const struct profile *profile)
{
	u32 *frames = xcalloc(profile->stacks.nr, sizeof(*frames));

	for (size_t i = 0; i < profile->stacks.nr; i++) {
		const struct stack *stack = &profile->stacks.items[i];

		if (profile__outer_function(profile, stack->frame)->is_interpreted)
			frames[i] = stack->frame;
		else
			frames[i] = stack->caller == NO_ID ? NO_ID : frames[stack->caller];
	}
	return frames;
}

static void annotator__count_rows(struct annotator *annotator)
{
	const struct profile *profile = annotator->profile;
	__autofree u32 *callers = annotator__join_copies(annotator) ?
					  profile__find_interpreted_frames(profile) :
					  NULL;
	struct u64map index = { 0 };

	vec__for_each(row, &profile->rows) {
		u8 state = profile->contexts.items[row->context].state;

		if (annotator->options.only_running && state != STATE_NONE &&
		    state != STATE_RUNNING)
			continue;
		annotator__count(annotator, &index, row, row->frame);
		if (callers && row->stack != NO_ID && row->frame != NO_ID &&
		    !profile__outer_function(profile, row->frame)->is_interpreted)
			annotator__count(annotator, &index, row, callers[row->stack]);
	}
	u64map__exit(&index);
}

static void annotator__add_inlined(struct annotator *annotator)
{
	const struct profile *profile = annotator->profile;

	for (size_t i = 0, nr = annotator->hits.nr; i < nr; i++) {
		struct annotation_hit hit = annotator->hits.items[i];
		const struct site *first =
			&profile->sites.items[profile__frame(profile, hit.frame)->first_site];

		for (const struct site *site = first, *twin; site < hit.site; site++) {
			for (twin = first; twin->function != site->function;)
				twin++;
			hit.function = annotator->stands_for[site->function];
			if (twin == site)
				vec__push(&annotator->hits, hit);
		}
	}
}

static int compare_hits(const void *left, const void *right)
{
	const struct annotation_hit *a = left, *b = right;

	return compare(a->function, b->function) ?: compare(a->body, b->body);
}

int annotator__init(struct annotator *annotator, const struct profile *profile,
		    const struct annotation_options *options, struct error *err)
{
	const struct session *session = profile->session;
	int ret;

	*annotator = (struct annotator){ .profile = profile,
					 .options = *options,
					 .sources.prefix = options->prefix };
	ret = disassembler__new(session->recording.env.machine, options->intel_syntax,
				&annotator->disassembler, err);
	if (ret)
		return ret;
	annotator__count_rows(annotator);
	annotator__add_inlined(annotator);
	vec__sort(&annotator->hits, compare_hits);
	vec__for_each(hit, &annotator->hits)
		vec__push(&annotator->by_event, (struct keyed){ id_pair(hit->event, hit->function),
								hit - annotator->hits.items });
	keyed__sort(annotator->by_event.items, annotator->by_event.nr);
	code_origins__init(&annotator->origins, &session->machine);
	text_pokes__init(&annotator->pokes, &session->machine, session->first_moment);
	return 0;
}

void annotator__exit(struct annotator *annotator)
{
	disassembler__delete(annotator->disassembler);
	vec__exit(&annotator->hits);
	vec__exit(&annotator->by_event);
	free(annotator->stands_for);
	code_origins__exit(&annotator->origins);
	text_pokes__exit(&annotator->pokes);
	source_cache__exit(&annotator->sources);
}

static size_t annotator__first_hit(const struct annotator *annotator, u32 function)
{
	size_t low = 0, high = annotator->hits.nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (annotator->hits.items[middle].function < function)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int compare_listings(const void *left, const void *right)
{
	const struct listing *a = left, *b = right;

	return compare(b->weight.period, a->weight.period) ?: compare(a->start, b->start);
}

void annotator__annotate(struct annotator *annotator, u32 function, u32 event,
			 struct annotation *annotation)
{
	const struct profile *profile = annotator->profile;
	VEC(struct annotation_hit) hits = { 0 };

	*annotation = (struct annotation){ 0 };
	function = annotator->stands_for[function];
	if (event == NO_ID) {
		for (size_t i = annotator__first_hit(annotator, function);
		     i < annotator->hits.nr && annotator->hits.items[i].function == function; i++)
			vec__push(&hits, annotator->hits.items[i]);
	} else {
		size_t end = annotator__count_before(annotator, event, function + 1);

		for (size_t i = annotator__count_before(annotator, event, function); i < end; i++)
			vec__push(&hits, annotator->hits.items[annotator->by_event.items[i].value]);
	}
	for (size_t first = 0, end; first < hits.nr; first = end) {
		const struct site *site = hits.items[first].site;
		struct listing listing = {
			.name = profile__site_name(profile, site) ?: "[unknown]",
			.dso = profile__dso(profile, profile__function(profile, site)->dso),
			.start = site->start,
			.end = site->end,
		};

		for (end = first; end < hits.nr && hits.items[end].body == hits.items[first].body;
		     end++)
			weight__add(&listing.weight, hits.items[end].weight);
		if (site->has_only_source && annotator->options.reach)
			continue;
		if (site->has_only_source)
			listing__fill_with_source(&listing, annotator, hits.items + first,
						  end - first, &annotation->arena);
		else
			listing__fill(&listing, annotator, hits.items + first, end - first,
				      &annotation->arena);
		vec__push(&annotation->listings, listing);
	}
	vec__sort(&annotation->listings, compare_listings);
	vec__exit(&hits);
}

void annotation__exit(struct annotation *annotation)
{
	vec__for_each(listing, &annotation->listings)
		vec__exit(&listing->lines);
	vec__exit(&annotation->listings);
	arena__exit(&annotation->arena);
}
