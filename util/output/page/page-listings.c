// SPDX-License-Identifier: GPL-2.0-only
#include "output/page/page-listings.h"

#include "base/markup.h"
#include "output/percent.h"
#include "output/text/listing-text.h"

#define MAX_ANNOTATED	  20
#define MAX_LISTINGS	  3
#define MAX_LISTING_LINES 3000

static void add_listing(const struct listing *listing, struct buf *out)
{
	const char *note = listing->note ?: "";
	size_t hottest = 0, first;
	struct buf text = { 0 };

	for (size_t i = 0; i < listing->lines.nr; i++) {
		if (listing->lines.items[i].weight.period >
		    listing->lines.items[hottest].weight.period)
			hottest = i;
	}
	if (listing->lines.nr > MAX_LISTING_LINES)
		note = "Only the hottest part; annotate shows all of it.";
	first = hottest - min(hottest, MAX_LISTING_LINES / 2);
	buf__puts(out, "{\"name\":");
	buf__add_json(out, listing->name);
	buf__puts(out, ",\"note\":");
	buf__add_json(out, note);
	buf__puts(out, ",\"lines\":[");
	for (size_t i = first; i < min(listing->lines.nr, first + MAX_LISTING_LINES); i++) {
		const struct listing_line *line = &listing->lines.items[i];

		text.len = 0;
		listing_line__add_text(line, &text);
		buf__printf(out, "%s[%d,%.4g,", i == first ? "" : ",", line->kind == LINE_SOURCE,
			    percent__of(line->weight.period, listing->weight.period));
		buf__add_json(out, buf__str(&text));
		buf__putc(out, ']');
	}
	buf__puts(out, "]}");
	buf__exit(&text);
}

static void add_annotations(const struct flame *flame, const struct profile *profile,
			    const struct flamegraph_options *options, struct buf *out)
{
	__autofree u64 *weights =
		flame__is_wall(flame, options->event) ?
			flame__state_weights(flame, options->event, STATE_RUNNING) :
			flame__weights(flame, options->event, false, true);
	__autofree struct keyed *hottest = xcalloc(flame->functions.nr, sizeof(*hottest));
	struct annotator annotator;
	size_t nr = 0;

	for (size_t i = 0; i < flame->functions.nr; i++)
		hottest[i] = (struct keyed){ UINT64_MAX, i };
	/* An inlined function's instructions are in the function around it. */
	for (u32 i = 0; i < flame->nodes.nr; i++) {
		u32 node = i;

		while (flame->functions.items[flame->nodes.items[node].function].kind ==
		       FLAME_INLINED)
			node = flame->nodes.items[node].parent;
		hottest[flame->nodes.items[node].function].key -= weights[i];
	}
	keyed__sort(hottest, flame->functions.nr);
	buf__puts(out, ",\"listings\":{");
	if (annotator__init(&annotator, profile, options->listings, NULL))
		nr = MAX_ANNOTATED;
	for (size_t i = 0;
	     i < flame->functions.nr && nr < MAX_ANNOTATED && hottest[i].key != UINT64_MAX; i++) {
		u32 function = flame->functions.items[hottest[i].value].original;
		struct annotation annotation;

		if (function == NO_ID)
			continue;
		annotator__annotate(&annotator, function, NO_ID, &annotation);
		buf__printf(out, "%s\"%" PRIu64 "\":[", nr++ ? "," : "", hottest[i].value);
		for (size_t n = 0; n < min(annotation.listings.nr, MAX_LISTINGS); n++) {
			buf__puts(out, n ? "," : "");
			add_listing(&annotation.listings.items[n], out);
		}
		buf__putc(out, ']');
		annotation__exit(&annotation);
	}
	annotator__exit(&annotator);
	buf__putc(out, '}');
}

/* No instruction runs during a wait, so the annotator is shown a profile without those rows. */
static void add_running_annotations(const struct flame *flame, const struct profile *profile,
				    const struct flamegraph_options *options, struct buf *out)
{
	__autofree struct row *rows = xcalloc(profile->rows.nr, sizeof(*rows));
	struct profile running = *profile;

	running.rows.items = rows;
	running.rows.nr = 0;
	vec__for_each(row, &profile->rows) {
		u16 state = profile->contexts.items[row->context].state;

		if (state == STATE_NONE || state == STATE_RUNNING)
			rows[running.rows.nr++] = *row;
	}
	add_annotations(flame, &running, options, out);
}

void page__add_listings(const struct flame *flame, const struct profile *profile,
			const struct flamegraph_options *options, struct buf *out)
{
	if (recording__has_wall(&profile->session->recording))
		add_running_annotations(flame, profile, options, out);
	else
		add_annotations(flame, profile, options, out);
}
