// SPDX-License-Identifier: GPL-2.0-only
/* Which functions get a listing, and in what order, since the page's room for them is limited. */
#include "output/page/page-listings.h"

#include "base/markup.h"
#include "output/page/page-lister.h"
#include "output/percent.h"

/* Instructions are shown this many bytes to either side of a sample. */
#define CODE_REACH 24

/* One of the flame's functions. */
struct candidate {
	u32 id;
	bool of_language;
	u64 total;
	u64 own;      /* the weight in the instructions of the next one */
	u32 function; /* the heaviest of the profile's that it stands for */
};

struct chooser {
	struct page_lister lister;
	const struct flame *flame;
	const struct flamegraph_options *options;
	u32 *flame_functions; /* by the profile's; NO_ID for one that it lacks */
};

static u64 name_key(u32 name, u32 dso, bool is_inlined)
{
	return id_pair(name, dso) << 1 | is_inlined;
}

static void chooser__match_functions(struct chooser *chooser)
{
	const struct profile *profile = chooser->lister.profile;
	const struct flame *flame = chooser->flame;
	struct u64map by_name = { 0 };

	vec__for_each(function, &flame->functions)
		*u64map__slot(&by_name, name_key(function->name, function->dso,
						 function->kind == FLAME_INLINED)) =
			function - flame->functions.items;
	chooser->flame_functions = xcalloc(profile->functions.nr, sizeof(u32));
	vec__for_each(function, &profile->functions) {
		const char *name = function->name ?: "",
			   *dso = function__lasting_dso(profile, function);

		chooser->flame_functions[function - profile->functions.items] = u64map__get(
			&by_name, name_key(strpool__find(&flame->strings, name, strlen(name)),
					   strpool__find(&flame->strings, dso, strlen(dso)),
					   function__is_drawn_inlined(function)));
	}
	u64map__exit(&by_name);
}

/* Returns for each site what @by_function has for its function. To be freed. */
static u32 *profile__spread_over_sites(const struct profile *profile, const u32 *by_function)
{
	u32 *by_site = xcalloc(profile->sites.nr, sizeof(*by_site));

	for (size_t i = 0; i < profile->sites.nr; i++)
		by_site[i] = by_function[profile->sites.items[i].function];
	return by_site;
}

/* Returns the weight of each function's own instructions, with those inlined in it. To be freed. */
static u64 *annotator__weigh_code(const struct annotator *annotator, u32 event)
{
	u64 *weights = xcalloc(annotator->profile->functions.nr, sizeof(*weights));

	vec__for_each(hit, &annotator->hits) {
		if (hit->event == event && !hit->site->has_only_source)
			weights[hit->function] += hit->weight.period;
	}
	return weights;
}

static int candidate__compare(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return compare(b->of_language, a->of_language) ?:
		       compare(b->own, a->own)	       ?:
		       compare(b->total, a->total)     ?:
							 compare(a->id, b->id);
}

/* Returns those with a large enough share, in the order in which they get room. To be freed. */
static struct candidate *chooser__choose(const struct chooser *chooser,
					 const struct site_sums *sums, u32 event, size_t *nr)
{
	const struct profile *profile = chooser->lister.profile;
	const struct function *functions = profile->functions.items;
	size_t nr_functions = chooser->flame->functions.nr;
	__autofree u32 *keys = profile__spread_over_sites(profile, chooser->flame_functions);
	__autofree struct site_sum *totals = site_sums__add_up(sums, keys, nr_functions);
	__autofree u64 *own = annotator__weigh_code(&chooser->lister.annotator, event);
	struct candidate *all = xcalloc(nr_functions, sizeof(*all));

	for (u32 i = 0; i < profile->functions.nr; i++) {
		struct candidate *candidate;

		if (chooser->flame_functions[i] == NO_ID)
			continue;
		candidate = &all[chooser->flame_functions[i]];
		candidate->of_language |= functions[i].of_language;
		if (own[i] > candidate->own ||
		    (own[i] == candidate->own &&
		     functions[i].start < functions[candidate->function].start)) {
			candidate->own = own[i];
			candidate->function = i;
		}
	}
	*nr = 0;
	for (u32 i = 0; i < nr_functions; i++) {
		all[i].id = i;
		all[i].total = totals[i].total;
		if (all[i].total &&
		    percent__of(all[i].total, sums->total) >= chooser->options->source_limit)
			all[(*nr)++] = all[i];
	}
	qsort(all, *nr, sizeof(*all), candidate__compare);
	return all;
}

static void chooser__find_lines(const struct chooser *chooser, const struct site_sums *sums,
				const struct candidate *chosen, size_t nr,
				struct line_shares *shares)
{
	const struct profile *profile = chooser->lister.profile;
	__autofree bool *is_chosen = xcalloc(chooser->flame->functions.nr, sizeof(*is_chosen));
	__autofree u32 *owners = profile__spread_over_sites(profile, chooser->flame_functions);

	for (size_t i = 0; i < nr; i++)
		is_chosen[chosen[i].id] = true;
	for (size_t i = 0; i < profile->sites.nr; i++) {
		if (owners[i] != NO_ID && !is_chosen[owners[i]])
			owners[i] = NO_ID;
	}
	line_shares__init(shares, sums, owners);
}

static void chooser__add_functions(struct chooser *chooser, const struct site_sums *sums, u32 event,
				   struct buf *out)
{
	size_t nr;
	__autofree struct candidate *chosen = chooser__choose(chooser, sums, event, &nr);
	struct line_shares shares;

	chooser__find_lines(chooser, sums, chosen, nr, &shares);
	chooser->lister.nr_instructions = 0;
	for (size_t i = 0; i < nr; i++) {
		size_t nr_lines;
		const struct line_share *lines = line_shares__of(&shares, chosen[i].id, &nr_lines);

		buf__printf(out, "%s\"%u\":{", i ? "," : "", chosen[i].id);
		page_lister__add_lines(&chooser->lister, &shares, lines, nr_lines, sums->total,
				       out);
		if (chosen[i].own || *chooser->lister.no_code.text)
			page_lister__add_code(&chooser->lister, chosen[i].function, event,
					      percent__of(chosen[i].own, sums->total), out);
		buf__putc(out, '}');
	}
	line_shares__exit(&shares);
}

static void chooser__add_events(struct chooser *chooser, struct buf *out)
{
	const struct profile *profile = chooser->lister.profile;
	__autofree bool *is_sampled = xcalloc(profile->events.list.nr, sizeof(*is_sampled));
	const char *comma = "";

	vec__for_each(context, &profile->contexts)
		is_sampled[profile__event(profile, context)->index] = true;
	vec__for_each(event, &profile->events.list) {
		struct site_sums sums;

		if (!is_sampled[event->index])
			continue;
		site_sums__init(&sums, profile, chooser->options->listings->filter, event->index);
		buf__printf(out, "%s{\"total\":%" PRIu64 ",\"name\":", comma, sums.total);
		buf__add_json(out, event->name);
		buf__puts(out, ",\"functions\":{");
		chooser__add_functions(chooser, &sums, event->index, out);
		buf__puts(out, "}}");
		site_sums__exit(&sums);
		comma = ",";
	}
}

static void add_notes(const struct strpool *notes, struct buf *out)
{
	for (u32 i = 0; i < notes->strings.nr; i++) {
		buf__puts(out, i ? "," : "");
		buf__add_json(out, strpool__str(notes, i));
	}
}

void page__add_listings(const struct flame *flame, const struct profile *profile,
			const struct flamegraph_options *options, struct buf *out)
{
	struct chooser chooser = { .lister.profile = profile, .flame = flame, .options = options };
	struct page_lister *lister = &chooser.lister;
	struct annotation_options code_options = *options->listings;

	code_options.reach = CODE_REACH;
	code_options.only_running = true;
	annotator__init(&lister->annotator, profile, &code_options, &lister->no_code);
	chooser__match_functions(&chooser);

	buf__printf(out, ",\"listings\":{\"limit\":%g,\"events\":[", options->source_limit);
	chooser__add_events(&chooser, out);
	buf__puts(out, "],\"files\":");
	page_sources__add_json(&lister->sources, out);
	buf__puts(out, ",\"notes\":[");
	add_notes(&lister->notes, out);
	buf__puts(out, "]}");

	free(chooser.flame_functions);
	free(lister->has_lines);
	annotator__exit(&lister->annotator);
	page_sources__exit(&lister->sources);
	strpool__exit(&lister->notes);
	arena__exit(&lister->arena);
}
