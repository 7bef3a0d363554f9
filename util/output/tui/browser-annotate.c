// SPDX-License-Identifier: GPL-2.0-only
/* The browser's view of a function's code. */
#include "output/percent.h"
#include "output/text/listing-text.h"
#include "output/tui/browser.h"

struct viewer {
	struct screen *screen;
	const struct listing *listing;
	bool hide_source;
	u32_vec shown; /* indexes in the listing's lines */
	struct scroll_list list;
	struct buf title, search;
};

static const struct listing_line *viewer__line(const struct viewer *viewer, size_t index)
{
	return &viewer->listing->lines.items[viewer->shown.items[index]];
}

static enum style viewer__describe(void *ctx, size_t index, struct buf *out)
{
	const struct viewer *viewer = ctx;
	const struct listing_line *line = viewer__line(viewer, index);
	double percent = percent__of(line->weight.period, viewer->listing->weight.period);

	if (listing_line__has_share(line) && line->weight.count)
		buf__printf(out, "%7.2f  ", percent);
	else
		buf__fill(out, ' ', 9);
	listing_line__add_text(line, out);
	return listing_line__has_share(line) ? style__of_share(percent) : STYLE_SOURCE;
}

static void viewer__go_to(struct viewer *viewer, size_t index)
{
	viewer->list.cursor = index;
	viewer->list.top = index - min(index, 8);
}

/* Goes to the hottest instruction that is colder than the one at the cursor, or to the hottest. */
static void viewer__go_to_hot(struct viewer *viewer, bool next)
{
	size_t from = viewer->list.cursor, best = SIZE_MAX, hottest = 0;
	u64 ceiling = next && viewer->shown.nr ? viewer__line(viewer, from)->weight.period : 0,
	    most = 0, most_below = 0;

	for (size_t i = 0; i < viewer->shown.nr; i++) {
		u64 period = listing_line__has_share(viewer__line(viewer, i)) ?
				     viewer__line(viewer, i)->weight.period :
				     0;

		hottest = period > most ? i : hottest;
		most = max(most, period);
		if (period > most_below && (period < ceiling || (period == ceiling && i > from))) {
			most_below = period;
			best = i;
		}
	}
	viewer__go_to(viewer, best == SIZE_MAX ? hottest : best);
}

static void viewer__show(struct viewer *viewer, const struct annotation *annotation, size_t index)
{
	const struct listing *listing = viewer->listing = &annotation->listings.items[index];

	viewer->shown.nr = viewer->title.len = 0;
	for (u32 i = 0; i < listing->lines.nr; i++) {
		if (!viewer->hide_source || listing->lines.items[i].kind != LINE_SOURCE)
			vec__push(&viewer->shown, i);
	}
	buf__printf(&viewer->title, "%s  %s  %" PRIu64 " samples", listing->name,
		    listing->dso ? listing->dso->short_name : "", listing->weight.count);
	if (annotation->listings.nr > 1)
		buf__printf(&viewer->title, "  (%zu of %zu; c for the next)", index + 1,
			    annotation->listings.nr);
	viewer->list = (struct scroll_list){
		.title = buf__str(&viewer->title),
		.header = listing->note ?: "Percent",
		.status =
			"H hottest   Tab next hottest   Enter follow jump   s source   / search   n next   q back",
		.nr = viewer->shown.nr,
		.describe = viewer__describe,
		.ctx = viewer
	};
	viewer__go_to_hot(viewer, false);
}

static void viewer__find(struct viewer *viewer)
{
	struct buf text = { 0 };

	for (size_t i = 1; i <= viewer->shown.nr; i++) {
		size_t index = (viewer->list.cursor + i) % viewer->shown.nr;

		text.len = 0;
		listing_line__add_text(viewer__line(viewer, index), &text);
		if (strcasestr(buf__str(&text), buf__str(&viewer->search))) {
			viewer__go_to(viewer, index);
			break;
		}
	}
	buf__exit(&text);
}

static void viewer__follow_jump(struct viewer *viewer)
{
	const struct listing_line *line = viewer__line(viewer, viewer->list.cursor);

	for (size_t i = 0; line->kind == LINE_INSTRUCTION && i < viewer->shown.nr; i++) {
		if (viewer->shown.items[i] == line->target_line)
			viewer__go_to(viewer, i);
	}
}

static void viewer__run(struct viewer *viewer, const struct annotation *annotation)
{
	size_t index = 0;
	int key;

	viewer__show(viewer, annotation, index);
	while ((key = screen__run(viewer->screen, &viewer->list)) != 'q' && key != SCREEN_ESCAPE &&
	       key != SCREEN_LEFT && key != SCREEN_QUIT) {
		if (key == 's' || key == 'c') {
			viewer->hide_source ^= key == 's';
			index = (index + (key == 'c')) % annotation->listings.nr;
			viewer__show(viewer, annotation, index);
		} else if (key == 'H' || key == '\t') {
			viewer__go_to_hot(viewer, key == '\t');
		} else if (key == 'n' ||
			   (key == '/' && screen__ask(viewer->screen, "Find: ", &viewer->search))) {
			viewer__find(viewer);
		} else if (key == '\n' && viewer->shown.nr) {
			viewer__follow_jump(viewer);
		}
	}
}

static void view_function(struct screen *screen, struct annotator *annotator, u32 function,
			  u32 event)
{
	static const char *const nothing = "No sample was taken in this function itself.";
	struct viewer viewer = { .screen = screen };
	struct annotation annotation;

	annotator__annotate(annotator, function, event, &annotation);
	if (annotation.listings.nr)
		viewer__run(&viewer, &annotation);
	else
		screen__show(screen, "Annotate", &nothing, 1);
	annotation__exit(&annotation);
	vec__exit(&viewer.shown);
	buf__exit(&viewer.title);
	buf__exit(&viewer.search);
}

void browser__annotate(struct screen *screen, const struct profile *profile,
		       const struct annotation_options *options, u32 function, u32 event)
{
	struct annotator annotator;
	struct error err;

	if (annotator__init(&annotator, profile, options, &err))
		screen__show(screen, "Annotate", &(const char *){ err.text }, 1);
	else
		view_function(screen, &annotator, function, event);
	annotator__exit(&annotator);
}

struct chooser {
	const struct profile *profile;
	const annotate_pick_vec *picks;
};

static enum style chooser__describe(void *ctx, size_t index, struct buf *out)
{
	const struct chooser *chooser = ctx;
	const struct profile *profile = chooser->profile;
	const struct annotate_pick *pick = &chooser->picks->items[index];
	const struct function *function = &profile->functions.items[pick->function];
	const char *event = profile->events.list.items[pick->event].name;

	buf__printf(out, "%7.2f%%  ", pick->percent);
	if (chooser->picks->items[0].event != vec__last(chooser->picks)->event) {
		buf__add_printable(out, event, strlen(event));
		buf__puts(out, "  ");
	}
	buf__printf(out, "%-20s  %s", profile__dso(profile, function->dso)->short_name,
		    function->name);
	return style__of_share(pick->percent);
}

void browser__annotate_picks(struct screen *screen, struct annotator *annotator,
			     const annotate_pick_vec *picks)
{
	struct chooser chooser = { annotator->profile, picks };
	struct scroll_list list = { .title = "Functions with samples",
				    .status = "Enter annotate   q quit",
				    .nr = picks->nr,
				    .describe = chooser__describe,
				    .ctx = &chooser };
	int key = '\n';

	do {
		if (picks->nr > 1)
			key = screen__run(screen, &list);
		if (key == '\n' || key == 'a')
			view_function(screen, annotator, picks->items[list.cursor].function,
				      picks->items[list.cursor].event);
	} while (picks->nr > 1 && key != 'q' && key != SCREEN_ESCAPE && key != SCREEN_QUIT);
}
