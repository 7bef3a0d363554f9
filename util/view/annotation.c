// SPDX-License-Identifier: GPL-2.0-only
/* Which samples belong to which listing. */
#include "view/annotation.h"

static void annotator__count(struct annotator *annotator, struct u64map *index, u32 context,
			     u32 frame, struct weight weight)
{
	const struct profile *profile = annotator->profile;
	const struct filter *filter = annotator->options.filter;
	u32 event = profile__event(profile, &profile->contexts.items[context])->index, *slot;

	if (frame == NO_ID || (filter && filter__hides_any(filter) &&
			       !filter__passes(filter, profile, context, frame)))
		return;
	slot = u64map__slot(index, id_pair(event, frame));
	if (*slot == NO_ID) {
		const struct site *site =
			profile__outer_site(profile, profile__frame(profile, frame));

		*slot = annotator->hits.nr;
		vec__push(&annotator->hits, (struct annotation_hit){ .function = site->function,
								     .event = event,
								     .frame = frame,
								     .site = site,
								     .weight = { 0 } });
	}
	weight__add(&annotator->hits.items[*slot].weight, weight);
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
			hit.function = site->function;
			if (twin == site)
				vec__push(&annotator->hits, hit);
		}
	}
}

static int compare_hits(const void *left, const void *right)
{
	const struct annotation_hit *a = left, *b = right;

	return compare(a->function, b->function) ?: compare(a->site->start, b->site->start);
}

int annotator__init(struct annotator *annotator, const struct profile *profile,
		    const struct annotation_options *options, struct error *err)
{
	const struct session *session = profile->session;
	struct u64map index = { 0 };
	int ret;

	*annotator = (struct annotator){ .profile = profile,
					 .options = *options,
					 .sources.prefix = options->prefix };
	ret = disassembler__new(session->recording.env.machine, options->intel_syntax,
				&annotator->disassembler, err);
	if (ret)
		return ret;
	vec__for_each(row, &profile->rows)
		annotator__count(annotator, &index, row->context, row->frame,
				 (struct weight){ row->period, row->count });
	u64map__exit(&index);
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
			.name = site->symbol ?: "[unknown]",
			.dso = profile__dso(profile, profile__function(profile, site)->dso),
			.start = site->start,
			.end = site->end,
		};

		for (end = first; end < hits.nr && hits.items[end].site->start == site->start;
		     end++)
			weight__add(&listing.weight, hits.items[end].weight);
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
