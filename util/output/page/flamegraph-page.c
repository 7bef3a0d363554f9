// SPDX-License-Identifier: GPL-2.0-only
/* The page: the files in page/, with the flame as JSON between them. */
#include "base/markup.h"
#include "output/flamegraph.h"
#include "output/percent.h"
#include "output/text/listing-text.h"

#define MAX_ANNOTATED	  20
#define MAX_LISTINGS	  3
#define MAX_LISTING_LINES 3000

#define EMBED(name, path)                                                           \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"util/output/page/" path \
		"\"\n.byte 0\n.popsection");                                        \
	extern const char name[]

EMBED(page_style, "style.css");
EMBED(page_body, "body.html");
EMBED(page_model, "model.js");
EMBED(page_graph, "graph.js");
EMBED(page_states, "states.js");
EMBED(page_lanes, "lanes.js");
EMBED(page_panels, "panels.js");
EMBED(page_main, "main.js");

static void add_functions(const struct flame *flame, struct buf *out)
{
	buf__puts(out, ",\"strings\":[");
	vec__for_each(function, &flame->functions) {
		buf__puts(out, function == flame->functions.items ? "" : ",");
		buf__add_json(out, strpool__str(&flame->strings, function->name));
		buf__putc(out, ',');
		buf__add_json(out, strpool__str(&flame->strings, function->dso));
	}
	buf__puts(out, "],\"kinds\":\"");
	vec__for_each(function, &flame->functions)
		buf__putc(out, '0' + function->kind);
	buf__puts(out, "\",\"series\":[");
	vec__for_each(series, &flame->series) {
		buf__printf(out, "%s{\"tid\":%d,\"baseline\":%s,\"comm\":",
			    series == flame->series.items ? "" : ",", series->tid,
			    series->is_baseline ? "true" : "false");
		buf__add_json(out, strpool__str(&flame->strings, series->comm));
		buf__puts(out, ",\"event\":");
		buf__add_json(out, strpool__str(&flame->strings, series->event));
		if (series->is_wall)
			buf__printf(out, ",\"state\":%u", series->state);
		buf__putc(out, '}');
	}
	buf__putc(out, ']');
}

/* For each event that sums several PMUs: its name, and their shares. */
static void add_pmu_shares(const struct view_events *events, struct buf *out)
{
	struct buf shares = { 0 };

	buf__puts(out, ",\"pmus\":[");
	vec__for_each(event, &events->list) {
		if (event->nr_parts == 1)
			continue;
		buf__puts(out, shares.len ? ",[" : "[");
		buf__add_json(out, event->name);
		buf__putc(out, ',');
		shares.len = 0;
		view_events__add_shares(events, event, &shares);
		buf__add_json(out, buf__str(&shares));
		buf__putc(out, ']');
	}
	buf__putc(out, ']');
	buf__exit(&shares);
}

/* Nodes and cells are numbers of seven bits a byte, each as a step from the one before. */
static void add_numbers(const struct flame *flame, struct buf *out)
{
	struct flame_cell last = { 0 };
	struct buf numbers = { 0 };
	u64 unit = 0;

	for (u32 i = 0; i < flame->nodes.nr; i++) {
		buf__uleb(&numbers, flame->nodes.items[i].parent == NO_ID ?
					    0 :
					    i - flame->nodes.items[i].parent);
		buf__uleb(&numbers, flame->nodes.items[i].function);
	}
	vec__for_each(cell, &flame->cells) {
		bool as_before = cell->period == unit * cell->count;

		buf__uleb(&numbers, cell->series_slice - last.series_slice);
		buf__uleb(&numbers,
			  cell->node - (cell->series_slice == last.series_slice ? last.node : 0));
		/* The period is left out where each sample weighs what one did in the last cell. */
		buf__uleb(&numbers, 2 * cell->count + !as_before);
		if (!as_before) {
			buf__uleb(&numbers, cell->period);
			unit = cell->period / cell->count;
		}
		last = *cell;
	}
	buf__printf(out, ",\"nodeCount\":%zu,\"cellCount\":%zu,\"numbers\":\"", flame->nodes.nr,
		    flame->cells.nr);
	buf__add_base64(out, buf__span(&numbers));
	buf__putc(out, '"');
	buf__exit(&numbers);
}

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

void flamegraph__add_page(const struct flame *flame, const struct profile *profile,
			  const struct flamegraph_options *options, struct buf *out)
{
	buf__puts(
		out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>");
	buf__add_xml(out, options->title, strlen(options->title));
	buf__printf(
		out,
		"</title>\n<style>\n%s</style>\n%s<script id=\"data\" type=\"application/json\">{\"event\":",
		page_style, page_body);
	buf__add_json(out, options->event);
	buf__printf(out, ",\"inverted\":%s,\"slices\":%d,\"seconds\":%.6f",
		    options->inverted ? "true" : "false", FLAME_SLICES,
		    (double)flame->duration / NSEC_PER_SEC);
	add_pmu_shares(&profile->events, out);
	add_functions(flame, out);
	add_numbers(flame, out);
	if (recording__has_wall(&profile->session->recording))
		add_running_annotations(flame, profile, options, out);
	else
		add_annotations(flame, profile, options, out);
	buf__printf(out, "}</script>\n<script>\n\"use strict\";\n%s%s%s%s%s%s</script>\n</html>\n",
		    page_model, page_graph, page_states, page_lanes, page_panels, page_main);
}
