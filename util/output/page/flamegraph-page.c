// SPDX-License-Identifier: GPL-2.0-only
/* The page: the files in page/, with the flame as JSON between them. */
#include "base/markup.h"
#include "output/flamegraph.h"
#include "output/page/page-listings.h"

#define EMBED(name, path)                                                           \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"util/output/page/" path \
		"\"\n.byte 0\n.popsection");                                        \
	extern const char name[]

EMBED(page_style, "style.css");
EMBED(page_listings_style, "listings.css");
EMBED(page_body, "body.html");
EMBED(page_model, "model.js");
EMBED(page_graph, "graph.js");
EMBED(page_states, "states.js");
EMBED(page_lanes, "lanes.js");
EMBED(page_listings, "listings.js");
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
		"</title>\n<style>\n%s%s</style>\n%s<script id=\"data\" type=\"application/json\">{\"event\":",
		page_style, page_listings_style, page_body);
	buf__add_json(out, options->event);
	buf__printf(out, ",\"inverted\":%s,\"slices\":%d,\"seconds\":%.6f",
		    options->inverted ? "true" : "false", FLAME_SLICES,
		    (double)flame->duration / NSEC_PER_SEC);
	add_pmu_shares(&profile->events, out);
	add_functions(flame, out);
	add_numbers(flame, out);
	page__add_listings(flame, profile, options, out);
	buf__printf(out,
		    "}</script>\n<script>\n\"use strict\";\n%s%s%s%s%s%s%s</script>\n</html>\n",
		    page_model, page_graph, page_states, page_lanes, page_listings, page_panels,
		    page_main);
}
