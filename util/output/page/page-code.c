// SPDX-License-Identifier: GPL-2.0-only
/* A function's instructions for the page: those near its samples, in its hottest compilations. */
#include "base/markup.h"
#include "base/str.h"
#include "output/page/page-lister.h"
#include "output/percent.h"
#include "output/text/listing-text.h"

#define MAX_COMPILATIONS       3
#define MAX_LISTING_LINES      2000
#define MAX_EVENT_INSTRUCTIONS 20000
/* Code with less than this percentage leaves half of that room to the rest, which may come later.
 */
#define MINOR_SHARE 0.5

/* Returns the first of the MAX_LISTING_LINES lines that are around the hottest. */
static size_t listing__first_shown(const struct listing *listing)
{
	const struct listing_line *lines = listing->lines.items;
	size_t hottest = 0;

	if (listing->lines.nr <= MAX_LISTING_LINES)
		return 0;
	for (size_t i = 0; i < listing->lines.nr; i++) {
		if (lines[i].weight.period > lines[hottest].weight.period)
			hottest = i;
	}
	return hottest - min(hottest, MAX_LISTING_LINES / 2);
}

static void page_lister__add_source_line(struct page_lister *lister,
					 const struct listing_line *line, struct buf *out)
{
	u32 file = page_sources__file(&lister->sources, line->file);

	if (*line->text)
		page_sources__keep(&lister->sources, file, line->line, str__span(line->text));
	buf__printf(out, "[%u,%u]", file, line->line);
}

static void add_instruction(const struct listing_line *line, u64 total, struct buf *text,
			    struct buf *out)
{
	text->len = 0;
	listing_line__add_text(line, text);
	if (line->weight.period)
		buf__printf(out, "[%.4g,", percent__of(line->weight.period, total));
	buf__add_json(out, buf__str(text));
	buf__puts(out, line->weight.period ? "]" : "");
}

static void page_lister__add_listing(struct page_lister *lister, const struct listing *listing,
				     struct buf *out)
{
	size_t first = listing__first_shown(listing),
	       end = min(listing->lines.nr, first + MAX_LISTING_LINES);
	const char *note = listing->lines.nr ? NULL : listing->note;
	struct buf text = { 0 };

	if (listing->lines.nr > MAX_LISTING_LINES)
		note = "only the hottest part; 'perf annotate' shows all of it";
	buf__puts(out, "{\"name\":");
	buf__add_json(out, listing->name);
	if (note)
		buf__printf(out, ",\"note\":%u", page_lister__note(lister, note));
	buf__puts(out, ",\"lines\":[");
	for (size_t i = first; i < end; i++) {
		const struct listing_line *line = &listing->lines.items[i];
		bool is_source = line->kind == LINE_SOURCE;

		buf__puts(out, i == first ? "" : ",");
		/* A line of source goes with the instruction after it. */
		if (i != first && line[-1].kind != LINE_SOURCE && line[is_source].follows_gap)
			buf__puts(out, "0,");
		if (is_source)
			page_lister__add_source_line(lister, line, out);
		else
			add_instruction(line, listing->weight.period, &text, out);
	}
	buf__puts(out, "]}");
	lister->nr_instructions += end - first;
	buf__exit(&text);
}

void page_lister__add_code(struct page_lister *lister, u32 function, u32 event, double share,
			   struct buf *out)
{
	size_t room = MAX_EVENT_INSTRUCTIONS / (share < MINOR_SHARE ? 2 : 1);
	struct annotation annotation;

	if (*lister->no_code.text || lister->nr_instructions >= room) {
		buf__printf(
			out, ",\"codeNote\":%u",
			page_lister__note(
				lister,
				*lister->no_code.text ?
					lister->no_code.text :
					"the page has no room for more instructions; 'perf annotate' shows them"));
		return;
	}
	annotator__annotate(&lister->annotator, function, event, &annotation);
	if (annotation.listings.nr > MAX_COMPILATIONS)
		buf__printf(
			out, ",\"codeNote\":%u",
			page_lister__note(lister, "only the hottest copies of its code are shown"));
	buf__puts(out, ",\"code\":[");
	for (size_t i = 0; i < min(annotation.listings.nr, MAX_COMPILATIONS); i++) {
		buf__puts(out, i ? "," : "");
		page_lister__add_listing(lister, &annotation.listings.items[i], out);
	}
	buf__putc(out, ']');
	annotation__exit(&annotation);
}
