// SPDX-License-Identifier: GPL-2.0-only
#include "output/tui/browser.h"

#include "base/saturate.h"
#include "base/str.h"
#include "output/notes.h"
#include "output/percent.h"
#include "output/shorten.h"

#define INDENT	   3
#define MARK_WIDTH 1

/* An entry, or a step of a call chain below it. */
struct line {
	const struct hist_entry *entry;
	u64 key;   /* by its text, so that it outlasts the profile */
	u32 label; /* NO_ID for the entry itself */
	u32 depth;
	double share; /* below 0 for a step that only follows the one before */
	char mark;    /* '+' or '-' if it has something below it */
};

struct browser {
	struct screen *screen;
	const struct browser_source *source;
	struct report_layout layout;
	struct hists hists;
	struct report_table table;
	u32 event; /* the first of the table that is shown */

	/* What the user has narrowed the view to. */
	struct buf dso, comm, search;
	s32 tid;
	struct filter filter;

	struct u64map unfolded;
	bool unfold_all, whole_names, has_language;
	VEC(struct line) lines;
	struct scroll_list list;
	struct buf title, header, status;
	size_t messages_seen;
};

static const char *const help[] = {
	"Up, Down, Page Up, Page Down, Space, Home, End    move",
	"Right, Left     scroll sideways",
	"Enter, +, e     unfold or fold call chains",
	"E, C            unfold all, fold all",
	"a               annotate this function",
	"d               zoom to this dso, or back",
	"t               zoom to this thread, or back",
	"k               zoom to the kernel, or back",
	"l               only the language's frames, or all",
	"w               whole names, or names that fit",
	"/               show only entries with this text",
	"Esc, Left       zoom out",
	"Tab, Shift-Tab  next or previous event",
	"n               warnings, and why frames are unnamed",
	"h, ?            this help",
	"q               quit",
};

static bool browser__is_unfolded(const struct browser *browser, u64 key)
{
	u32 state = u64map__get(&browser->unfolded, key);

	return state == NO_ID ? browser->unfold_all : state;
}

static void browser__add_nodes(struct browser *browser, const struct line *above,
			       struct call_tree *tree, const struct call_node *parent)
{
	const struct callgraph_options *options = &browser->layout.options.callgraph;
	u64 total =
		options->mode == CALLGRAPH_FRACTAL ? parent->period : browser->hists.totals->period;
	call_node_vec children = { 0 };
	struct buf text = { 0 };

	call_tree__split(
		tree, parent,
		browser->unfold_all ? saturate_u64((double)total * options->threshold / 100) : 0,
		&children);
	vec__for_each(node, &children) {
		struct line line = { .entry = above->entry,
				     .label = call_node__label(node, node->first),
				     .depth = above->depth + 1,
				     .share = percent__of(node->period, total),
				     .mark = ' ' };

		text.len = 0;
		hists__add_label(&browser->hists, line.label, &text);
		line.key = hash_pair(above->key, hash_bytes(text.data, text.len));
		/* An only child has nothing to choose between, so it starts unfolded. */
		if (children.nr == 1 && u64map__get(&browser->unfolded, line.key) == NO_ID)
			*u64map__slot(&browser->unfolded, line.key) = true;
		if (node->end > node->first + 1 || node->own_count < node->count)
			line.mark = browser__is_unfolded(browser, line.key) ? '-' : '+';
		vec__push(&browser->lines, line);
		if (line.mark != '-')
			continue;
		for (u32 step = node->first + 1; step < node->end; step++)
			vec__push(&browser->lines,
				  (struct line){ .entry = line.entry,
						 .key = line.key + step,
						 .label = call_node__label(node, step),
						 .depth = line.depth + 1,
						 .share = -1,
						 .mark = ' ' });
		browser__add_nodes(browser, &line, tree, node);
	}
	vec__exit(&children);
	buf__exit(&text);
}

static void browser__add_entry(struct browser *browser, const struct hist_entry *entry)
{
	struct line line = { .entry = entry,
			     .label = NO_ID,
			     .share = percent__of(entry->stats->total,
						  browser->hists.totals->period),
			     .mark = ' ' };
	bool found = !browser->search.len;
	struct call_tree tree;

	for (size_t i = 0; i < browser->layout.hists.nr_keys; i++) {
		line.key =
			hash_pair(line.key, hash_bytes(entry->texts[i], strlen(entry->texts[i])));
		found = found || strcasestr(entry->texts[i], buf__str(&browser->search));
	}
	if (!found || line.share < browser->layout.options.percent_limit)
		return;
	if (entry->last_origin != NO_ID)
		line.mark = browser__is_unfolded(browser, line.key) ? '-' : '+';
	vec__push(&browser->lines, line);
	if (line.mark != '-')
		return;
	call_tree__init(&tree, &browser->hists, entry);
	browser__add_nodes(browser, &line, &tree, &tree.root);
	call_tree__exit(&tree);
}

static enum style browser__describe(void *ctx, size_t index, struct buf *out)
{
	const struct browser *browser = ctx;
	const struct line *line = &browser->lines.items[index];
	size_t start;

	buf__fill(out, ' ', line->depth * INDENT);
	buf__putc(out, line->mark);
	if (line->label == NO_ID) {
		report_table__add_entry(&browser->table, line->entry, out);
		return style__of_share(line->share);
	}
	buf__putc(out, ' ');
	if (line->share >= 0)
		buf__printf(out, "%.2f%% ", line->share);
	start = out->len;
	hists__add_label(&browser->hists, line->label, out);
	buf__shorten_to_line(out, start, browser->layout.options.columns);
	return STYLE_PLAIN;
}

static void browser__make_title(struct browser *browser)
{
	struct buf *title = &browser->title, *status = &browser->status;
	const str_vec *messages = browser->source->messages;

	title->len = status->len = browser->header.len = 0;
	report_table__add_title(&browser->table, ", ", title);
	if (browser->comm.len)
		buf__printf(title, ", Thread: %s", buf__str(&browser->comm));
	if (browser->tid)
		buf__printf(title, "(%d)", browser->tid);
	if (browser->dso.len)
		buf__printf(title, ", DSO: %s", buf__str(&browser->dso));
	if (browser->search.len)
		buf__printf(title, ", Search: %s", buf__str(&browser->search));
	report_table__add_header(&browser->table, "   ", &browser->header);
	if (browser->has_language)
		buf__puts(status, *browser->source->lang_only ? "Language frames (l: all)   " :
								"All frames (l: language)   ");
	buf__puts(status, "? help   ");
	if (messages->nr > browser->messages_seen)
		buf__printf(status, "n %zu warning%s   ", messages->nr,
			    messages->nr == 1 ? "" : "s");
	buf__puts(status, "Enter unfold   a annotate   d dso   t thread   / search   q quit");
	browser->list.title = buf__str(title);
	browser->list.header = buf__str(&browser->header);
	browser->list.status = buf__str(status);
}

/* The cursor stays on its line if that is still there. */
static void browser__make_lines(struct browser *browser, bool follow)
{
	u64 key = follow && browser->list.cursor < browser->lines.nr ?
			  browser->lines.items[browser->list.cursor].key :
			  0;

	browser->lines.nr = 0;
	vec__for_each(entry, &browser->hists.sorted)
		browser__add_entry(browser, *entry);
	browser->list.nr = browser->lines.nr;
	browser->list.cursor = 0;
	for (size_t i = 0; key && i < browser->lines.nr && !browser->list.cursor; i++)
		browser->list.cursor = browser->lines.items[i].key == key ? i : 0;
	browser__make_title(browser);
}

static void browser__fit(void *ctx)
{
	struct browser *browser = ctx;
	int columns = max(screen__width(browser->screen) - MARK_WIDTH, 1);

	browser->layout.options.columns = browser->whole_names ? 0 : columns;
	report_table__init(&browser->table, &browser->layout, &browser->hists);
	browser__make_title(browser);
}

static void browser__make_hists(struct browser *browser, bool follow)
{
	const struct profile *profile = browser->source->profile;
	struct hists_options *options = &browser->layout.hists;
	struct strpool dsos = { 0 }, comms = { 0 };
	struct u64map tids = { 0 };

	browser->filter = *browser->source->layout->hists.filter;
	if (browser->dso.len) {
		strpool__add(&dsos, buf__str(&browser->dso));
		browser->filter.dsos = dsos;
	}
	if (browser->tid) {
		*u64map__slot(&tids, (u32)browser->tid) = 1;
		browser->filter.tids = tids;
	} else if (browser->comm.len) {
		strpool__add(&comms, buf__str(&browser->comm));
		browser->filter.comms = comms;
	}
	options->filter = &browser->filter;
	options->first_event = browser->event;
	options->nr_events =
		report_layout__table_size(&browser->layout, &profile->events, browser->event);
	hists__exit(&browser->hists);
	hists__build(&browser->hists, profile, options);
	browser->has_language = profile__has_language(profile);
	browser__fit(browser);
	report_table__order(&browser->table, browser->hists.sorted.nr);
	browser__make_lines(browser, follow);
	strpool__exit(&dsos);
	strpool__exit(&comms);
	u64map__exit(&tids);
}

/* Moves to the next table that has samples, @step being 1 or -1; or with 0, stays if it can. */
static void browser__choose_event(struct browser *browser, int step)
{
	const struct profile *profile = browser->source->profile;
	size_t nr = profile->events.list.nr;
	__autofree bool *starts = xcalloc(nr, sizeof(*starts));

	for (u32 first = 0, size; first < nr; first += size) {
		size = report_layout__table_size(&browser->layout, &profile->events, first);
		vec__for_each(context, &profile->contexts)
			starts[first] |= profile__event(profile, context)->index - first < size;
	}
	for (size_t i = !!step; i < nr; i++) {
		size_t index = (browser->event + (step < 0 ? nr - i : i)) % nr;

		if (starts[index]) {
			browser->event = index;
			return;
		}
	}
}

static void set_or_clear(struct buf *text, const char *value)
{
	bool was_set = text->len;

	text->len = 0;
	if (!was_set && value)
		buf__puts(text, value);
}

static void browser__zoom_thread(struct browser *browser, const struct context *context)
{
	bool by_tid = false, was_zoomed = browser->comm.len;

	browser->comm.len = browser->tid = 0;
	if (was_zoomed || !context)
		return;
	for (size_t i = 0; i < browser->layout.hists.nr_keys; i++)
		by_tid |= !strcmp(browser->layout.hists.keys[i]->name + 1, "id");
	profile__add_comm(browser->source->profile, context->comm, context->tid, 0, &browser->comm);
	browser->tid = by_tid || context->comm == NO_ID ? context->tid : 0;
}

static void browser__show_notes(struct browser *browser)
{
	struct arena arena = { 0 };
	struct buf text = { 0 };
	str_vec lines = { 0 };

	vec__for_each(message, browser->source->messages)
		buf__printf(&text, "%s\n", *message);
	if (notes__print(browser->source->profile, "", &text))
		buf__puts(&text, "Notes on 1% of the samples or less are shown with -v.");
	str__split(text.len ? buf__str(&text) : "Every frame has its name.", "\n", &arena, &lines);
	screen__show(browser->screen, "Notes", lines.items, lines.nr);
	browser->messages_seen = browser->source->messages->nr;
	browser__make_title(browser);
	vec__exit(&lines);
	buf__exit(&text);
	arena__exit(&arena);
}

/* Returns false for a key that changes nothing about which samples are shown. */
static bool browser__zoom(struct browser *browser, int key, const struct line *line,
			  struct spot spot)
{
	const struct profile *profile = browser->source->profile;
	const struct dso *dso =
		profile__dso(profile, key == 'k' ? profile->session->machine.kernels.items->dso :
				      line	 ? spot.frame->dso :
						   NO_ID);

	if (key == 'd' || key == 'k') {
		set_or_clear(&browser->dso, dso ? dso->short_name : NULL);
	} else if (key == 't') {
		browser__zoom_thread(browser, line ? line->entry->example.context : NULL);
	} else if (key == '\t' || key == SCREEN_BACK_TAB) {
		browser__choose_event(browser, key == '\t' ? 1 : -1);
	} else if (key != SCREEN_ESCAPE && key != SCREEN_LEFT) {
		return false;
	} else if (browser->search.len || browser->dso.len) {
		(browser->search.len ? &browser->search : &browser->dso)->len = 0;
	} else {
		browser__zoom_thread(browser, NULL);
	}
	return true;
}

static void browser__renew(struct browser *browser, bool follow)
{
	browser->source->renew(browser->source->ctx);
	browser__choose_event(browser, 0);
	browser__make_hists(browser, follow);
}

static void browser__handle(struct browser *browser, int key)
{
	const struct browser_source *source = browser->source;
	const struct line *line =
		browser->lines.nr ? &browser->lines.items[browser->list.cursor] : NULL;
	struct spot spot = !line		? (struct spot){ 0 } :
			   line->label == NO_ID ? line->entry->example.spot :
						  browser->hists.labels.items[line->label];

	if (key == 'k' && !browser->dso.len && browser->has_language && *source->lang_only) {
		/* The kernel's frames are among those that are hidden. */
		browser__zoom(browser, key, line, spot);
		*source->lang_only = false;
		browser__renew(browser, false);
	} else if (browser__zoom(browser, key, line, spot)) {
		browser__make_hists(browser, true);
	} else if (key == SCREEN_NEW_DATA) {
		browser__renew(browser, browser->list.cursor);
	} else if (key == 'l' && browser->has_language) {
		*source->lang_only = !*source->lang_only;
		browser__renew(browser, true);
	} else if (key == 'w') {
		browser->whole_names = !browser->whole_names;
		browser__fit(browser);
	} else if ((key == '\n' || key == '+' || key == 'e') && line && line->mark != ' ') {
		*u64map__slot(&browser->unfolded, line->key) = line->mark == '+';
		browser__make_lines(browser, true);
	} else if ((key == 'a' || key == '\n') && line) {
		browser__annotate(browser->screen, source->profile, source->listings,
				  spot.site->function, browser->event);
	} else if (key == 'E' || key == 'C') {
		u64map__exit(&browser->unfolded);
		browser->unfold_all = key == 'E';
		browser__make_lines(browser, true);
	} else if (key == '/') {
		if (!screen__ask(browser->screen, "Show only: ", &browser->search))
			browser->search.len = 0;
		browser__make_lines(browser, false);
	} else if (key == 'n') {
		browser__show_notes(browser);
	} else if (key == 'h' || key == '?') {
		screen__show(browser->screen, "Keys", help, ARRAY_SIZE(help));
	}
}

void browser__run(struct screen *screen, const struct browser_source *source)
{
	struct browser browser = { .screen = screen, .source = source, .layout = *source->layout };
	int key;

	browser.layout.options.colour = false;
	browser.layout.options.separator = NULL;
	browser.list = (struct scroll_list){ .describe = browser__describe,
					     .resized = browser__fit,
					     .ctx = &browser };
	browser__choose_event(&browser, 0);
	browser__make_hists(&browser, false);
	while ((key = screen__run(screen, &browser.list)) != 'q' && key != SCREEN_QUIT)
		browser__handle(&browser, key);

	hists__exit(&browser.hists);
	u64map__exit(&browser.unfolded);
	vec__exit(&browser.lines);
	buf__exit(&browser.dso);
	buf__exit(&browser.comm);
	buf__exit(&browser.search);
	buf__exit(&browser.title);
	buf__exit(&browser.header);
	buf__exit(&browser.status);
}
