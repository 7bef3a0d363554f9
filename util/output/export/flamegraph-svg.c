// SPDX-License-Identifier: GPL-2.0-only
/*
 * The still picture. It has no script; a frame's title gives its share. The root is at the top,
 * because that is the part of a tall picture that a viewer shows first.
 */
#include <math.h>
#include <stdio.h>

#include "base/markup.h"
#include "base/str.h"
#include "output/export/svg-legend.h"
#include "output/flamegraph.h"
#include "output/percent.h"
#include "output/shorten.h"
#include "profile/order.h"

#define LEGEND_TOP 38
#define LEGEND_GAP 4
#define MIN_WIDTH  0.1
#define MIN_LABEL  3 /* columns */
#define NR_SHADES  24

/* What is summed for each node: the profile, its baseline, and with --wall the profile's states. */
enum side {
	SIDE_NOW,
	SIDE_BASELINE,
	SIDE_STATES,
	NR_SIDES = SIDE_STATES + NR_THREAD_STATES,
};

/* As on the page. */
static const char *const state_fills[NR_THREAD_STATES] = {
	[STATE_NONE] = "#c4c4c8",
	[STATE_RUNNING] = "#f59e57",
	[STATE_RUNNABLE] = "url(#stripes)",
	[STATE_SLEEPING] = "#d5dfeb",
	[STATE_IO] = "#62aaf0",
};

static const struct {
	const char *name;
	u8 rgb[3];
} kinds[] = {
	[FLAME_UNKNOWN] = { "unknown", { 190, 190, 196 } },
	[FLAME_KERNEL] = { "kernel", { 247, 176, 100 } },
	[FLAME_BPF] = { "BPF", { 205, 160, 235 } },
	[FLAME_NATIVE] = { "native", { 130, 180, 240 } },
	[FLAME_JIT] = { "language or JIT", { 130, 210, 140 } },
	[FLAME_INLINED] = { "inlined", { 135, 215, 220 } },
	[FLAME_COMMAND] = { "command", { 215, 210, 200 } },
};

struct colour {
	char text[sizeof("#rrggbb")];
};

/* The tree as it is drawn: the flame's own, or with every stack turned over. */
struct picture {
	const struct flame *flame;
	const struct view_events *events;
	INTERN(struct flame_node) nodes;
	bool is_wall, is_time;
	int nr_sides;
	u64_vec totals[NR_SIDES];
	u64 sums[NR_SIDES];
};

static void picture__add_weight(struct picture *picture, u32 node, u64 *const *weights, u32 from)
{
	for (int side = 0; side < picture->nr_sides; side++) {
		while (picture->totals[side].nr <= node)
			vec__push(&picture->totals[side], 0);
		picture->totals[side].items[node] += weights[side][from];
		picture->sums[side] += weights[side][from];
	}
}

static void picture__build(struct picture *picture, const struct flamegraph_options *options)
{
	const struct flame *flame = picture->flame;
	u64 *weights[NR_SIDES] = { flame__weights(flame, options->event, false, true),
				   flame__weights(flame, options->event, true, true) };

	for (int side = SIDE_STATES; side < picture->nr_sides; side++)
		weights[side] = flame__state_weights(flame, options->event, side - SIDE_STATES);
	for (u32 i = 0; i < flame->nodes.nr; i++) {
		u32 node = NO_ID;

		if (!options->inverted)
			node = intern__id(&picture->nodes, &flame->nodes.items[i],
					  sizeof(struct flame_node));
		for (u32 at = i; options->inverted &&
				 (weights[SIDE_NOW][i] || weights[SIDE_BASELINE][i]) && at != NO_ID;
		     at = flame->nodes.items[at].parent) {
			const struct flame_node turned = { node, flame->nodes.items[at].function };

			node = intern__id(&picture->nodes, &turned, sizeof(turned));
		}
		if (node != NO_ID)
			picture__add_weight(picture, node, weights, i);
	}
	for (size_t i = picture->nodes.nr; i--;) {
		for (int side = 0;
		     side < picture->nr_sides && picture->nodes.items[i].parent != NO_ID; side++)
			picture->totals[side].items[picture->nodes.items[i].parent] +=
				picture->totals[side].items[i];
	}
	for (int side = 0; side < picture->nr_sides; side++)
		free(weights[side]);
}

static double picture__share(const struct picture *picture, int side, u32 node)
{
	return percent__of(picture->totals[side].items[node], picture->sums[side]);
}

static struct colour colour__make(u8 red, u8 green, u8 blue)
{
	struct colour colour;

	snprintf(colour.text, sizeof(colour.text), "#%02x%02x%02x", red, green, blue);
	return colour;
}

static struct colour colour__of_kind(enum flame_kind kind, int shade)
{
	const u8 *rgb = kinds[kind].rgb;

	return colour__make(rgb[0] - shade, rgb[1] - shade, rgb[2] - shade);
}

static struct colour colour__of_change(double now, double before)
{
	int fade = 235 - (int)(140 * fabs(now - before) / max(now, before));

	return colour__make(now > before ? 240 : fade, fade, now > before ? fade : 240);
}

static const struct flame_function *picture__function(const struct picture *picture, u32 node)
{
	return &picture->flame->functions.items[picture->nodes.items[node].function];
}

static struct colour picture__colour(const struct picture *picture, u32 node, const char *name)
{
	if (picture->flame->has_baseline)
		return colour__of_change(picture__share(picture, SIDE_NOW, node),
					 picture__share(picture, SIDE_BASELINE, node));
	return colour__of_kind(picture__function(picture, node)->kind,
			       hash_bytes(name, strlen(name)) % NR_SHADES);
}

static bool picture__shows_states(const struct picture *picture)
{
	return picture->nr_sides > SIDE_STATES;
}

static void add_duration(u64 time, struct buf *out)
{
	if (time >= NSEC_PER_SEC)
		buf__printf(out, "%.3f s", (double)time / NSEC_PER_SEC);
	else
		buf__printf(out, "%.3f ms", (double)time / NSEC_PER_MSEC);
}

static void picture__add_times(const struct picture *picture, u32 node, struct buf *out)
{
	buf__puts(out, ", ");
	add_duration(picture->totals[SIDE_NOW].items[node], out);
	for (int side = SIDE_STATES; side < picture->nr_sides; side++) {
		if (!picture->totals[side].items[node])
			continue;
		buf__printf(out, "; %s ", thread_state__name(side - SIDE_STATES));
		add_duration(picture->totals[side].items[node], out);
	}
}

static void add_segment(enum thread_state state, double x, int y, double width, struct buf *out)
{
	buf__printf(out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>", x,
		    y, width, SVG_ROW_HEIGHT - 1, state_fills[state]);
}

static void picture__add_segments(const struct picture *picture, u32 node, double x, int y,
				  double width, struct buf *out)
{
	double scale = width / (double)picture->totals[SIDE_NOW].items[node];

	for (int state = 0; state < NR_THREAD_STATES; state++) {
		double part = (double)picture->totals[SIDE_STATES + state].items[node] * scale;

		if (part >= MIN_WIDTH / 2)
			add_segment(state, x, y, part, out);
		x += part;
	}
}

static void picture__explain_states(const struct picture *picture, struct svg_legend *legend)
{
	buf__puts(
		&legend->markup,
		"<pattern id=\"stripes\" width=\"5\" height=\"5\" patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\">"
		"<path d=\"M0 0h5v5h-5z\" fill=\"#fbf0a0\"/><path d=\"M0 0h2v5h-2z\" fill=\"#e6cb45\"/></pattern>\n");
	for (int state = 0; state < NR_THREAD_STATES; state++) {
		if (picture->sums[SIDE_STATES + state])
			svg_legend__add(legend, state_fills[state], thread_state__name(state));
	}
}

static void picture__explain_kinds(const struct picture *picture, struct svg_legend *legend)
{
	bool is_used[ARRAY_SIZE(kinds)] = { false };

	for (u32 node = 0; node < picture->nodes.nr; node++)
		is_used[picture__function(picture, node)->kind] |=
			!!picture->totals[SIDE_NOW].items[node];
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		if (is_used[kind])
			svg_legend__add(legend, colour__of_kind(kind, NR_SHADES / 2).text,
					kinds[kind].name);
	}
}

static void explain_changes(struct svg_legend *legend)
{
	static const struct {
		const char *label;
		double now, before;
	} examples[] = {
		{ "share halved", 1, 2 },
		{ "the same", 1, 1 },
		{ "doubled", 2, 1 },
		{ "new", 1, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		svg_legend__add(legend, colour__of_change(examples[i].now, examples[i].before).text,
				examples[i].label);
}

/* Says how much the whole width of one side stands for, after @role and the @name of its file. */
static void picture__explain_total(const struct picture *picture, enum side side, const char *role,
				   const char *name, struct svg_legend *legend)
{
	struct buf label = { 0 };

	buf__printf(&label, "%s ", role);
	if (name) {
		buf__add_printable(&label, name, strlen(name));
		buf__puts(&label, ": ");
	}
	if (picture->is_time)
		add_duration(picture->sums[side], &label);
	else
		buf__printf(&label, "%" PRIu64 " events", picture->sums[side]);
	if (side == SIDE_NOW && picture->sums[SIDE_BASELINE])
		buf__printf(&label, " (%+.1f%%)",
			    percent__of(picture->sums[SIDE_NOW], picture->sums[SIDE_BASELINE]) -
				    100);
	svg_legend__add(legend, NULL, buf__str(&label));
	buf__exit(&label);
}

static void picture__explain(const struct picture *picture,
			     const struct flamegraph_options *options, struct svg_legend *legend)
{
	if (picture->flame->has_baseline) {
		picture__explain_total(picture, SIDE_BASELINE, "before,", options->baseline,
				       legend);
		picture__explain_total(picture, SIDE_NOW, "after,", options->input, legend);
		svg_legend__end_row(legend);
		explain_changes(legend);
	} else {
		(picture__shows_states(picture) ? picture__explain_states :
						  picture__explain_kinds)(picture, legend);
		picture__explain_total(picture, SIDE_NOW, "total", NULL, legend);
	}
	svg_legend__add(legend, NULL,
			options->inverted ? "callers are below" : "callees are below");
	svg_legend__end_row(legend);
}

/* Returns "f<int>" for "a::b<c::d>::f<int>", and "f(a.B)" for "a.B.f(a.B)". */
static const char *name__skip_scopes(const char *name)
{
	const char *own = name;
	size_t head = strcspn(name, " (");
	const char *last_dot = name[head] == '(' ? memrchr(name, '.', head) : NULL;
	int depth = 0;

	for (const char *at = name; *at; at++) {
		depth += !!strchr("<(", *at) - !!strchr(">)", *at);
		if (!depth && str__starts(at, "::"))
			own = at + 2;
	}
	return own == name && last_dot && last_dot[1] != '(' ? last_dot + 1 : own;
}

/* In a narrow frame, the dots of buf__shorten() would take all the room. */
static void label__fit(struct buf *label, const char *name, size_t room)
{
	if (room < MIN_NAME_COLUMNS && strlen(name) > room)
		name = name__skip_scopes(name);
	buf__add_printable(label, name, strlen(name));
	if (room >= MIN_NAME_COLUMNS) {
		buf__shorten(label, 0, (int)room);
	} else if (label->len > room) {
		label->len = room - 1;
		while (label->len && (label->data[label->len] & 0xc0) == 0x80)
			label->len--;
		buf__puts(label, "\u2026");
	}
}

static void add_label(const char *name, double x, int y, double width, struct buf *out)
{
	size_t room = (size_t)(max(width - 6, 0) / SVG_CHAR_WIDTH);
	struct buf label = { 0 };

	if (room < MIN_LABEL)
		return;
	label__fit(&label, name, room);
	buf__printf(out, "<text x=\"%.1f\" y=\"%d\">", x + 3, y + 12);
	buf__add_xml(out, label.data, label.len);
	buf__puts(out, "</text>");
	buf__exit(&label);
}

static void picture__add_frame(const struct picture *picture, u32 node, double x, int y,
			       double width, struct buf *out)
{
	const char *name =
		strpool__str(&picture->flame->strings, picture__function(picture, node)->name);

	buf__puts(out, "<g><title>");
	buf__add_xml(out, name, strlen(name));
	buf__printf(out, " (%.2f%%", picture__share(picture, SIDE_NOW, node));
	if (picture->flame->has_baseline)
		buf__printf(out, ", was %.2f%%", picture__share(picture, SIDE_BASELINE, node));
	if (picture->is_wall)
		picture__add_times(picture, node, out);
	buf__puts(out, ")</title>");
	if (picture__shows_states(picture)) {
		picture__add_segments(picture, node, x, y, width > 2 ? width - 1 : width, out);
	} else {
		buf__printf(
			out,
			"<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" rx=\"2\" fill=\"%s\"/>",
			x, y, width > 1.5 ? width - 0.5 : width, SVG_ROW_HEIGHT - 1,
			picture__colour(picture, node, name).text);
	}
	add_label(name, x, y, width, out);
	buf__puts(out, "</g>\n");
}

/* Without a title of the document's own, Chromium looks for one anew at that of each frame. */
static void add_heading(const struct view_events *events, const struct flamegraph_options *options,
			struct buf *out)
{
	struct buf text = { 0 }, shares = { 0 };

	buf__add_xml(&text, options->title, strlen(options->title));
	buf__puts(&text, " &#183; ");
	buf__add_xml(&text, options->event, strlen(options->event));
	vec__for_each(event, &events->list) {
		if (event->nr_parts > 1 && !shares.len && !strcmp(event->name, options->event))
			view_events__add_shares(events, event, &shares);
	}
	if (shares.len) {
		buf__puts(&text, " &#183; ");
		buf__add_xml(&text, shares.data, shares.len);
	}
	buf__printf(out, "<title>%s</title>\n", buf__str(&text));
	buf__puts(out, "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
	buf__printf(
		out,
		"<text x=\"%d\" y=\"26\" font-family=\"sans-serif\" font-size=\"16\">%s</text>\n",
		SVG_MARGIN, buf__str(&text));
	buf__exit(&shares);
	buf__exit(&text);
}

static void picture__draw(const struct picture *picture, const struct flamegraph_options *options,
			  struct buf *out)
{
	size_t nr = picture->nodes.nr;
	__autofree u32 *parents = xcalloc(nr, sizeof(u32));
	__autofree u32 *keys = xcalloc(nr, sizeof(u32));
	__autofree int *depths = xcalloc(nr, sizeof(int));
	__autofree double *next_x = xcalloc(nr + 1, sizeof(double)); /* by parent, plus one */
	__autofree u32 *ranks = NULL;
	__autofree u32 *order = NULL;
	double scale = (options->width - 2.0 * SVG_MARGIN) / 100;
	struct svg_legend legend = { .width = options->width, .top = LEGEND_TOP };
	int top, rows = 1, height;

	for (size_t i = 0; i < nr; i++) {
		parents[i] = picture->nodes.items[i].parent;
		keys[i] = picture->nodes.items[i].function;
		depths[i] = parents[i] == NO_ID ? 0 : depths[parents[i]] + 1;
		if (picture__share(picture, SIDE_NOW, i) * scale >= MIN_WIDTH)
			rows = max(rows, depths[i] + 1);
	}
	ranks = tree__preorder(parents, keys, nr);
	order = ranks__invert(ranks, nr);
	picture__explain(picture, options, &legend);
	top = legend.top + LEGEND_GAP;
	height = top + rows * SVG_ROW_HEIGHT + SVG_MARGIN;
	buf__printf(
		out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" font-family=\"monospace\" font-size=\"11\">\n",
		options->width, height, options->width, height);
	add_heading(picture->events, options, out);
	buf__add(out, legend.markup.data, legend.markup.len);
	buf__exit(&legend.markup);
	for (size_t i = 0; i < nr; i++) {
		u32 node = order[i];
		double width = picture__share(picture, SIDE_NOW, node) * scale,
		       x = next_x[(u32)(parents[node] + 1)];

		next_x[node + 1] = x;
		next_x[(u32)(parents[node] + 1)] += width;
		if (width >= MIN_WIDTH)
			picture__add_frame(picture, node, SVG_MARGIN + x,
					   top + SVG_ROW_HEIGHT * depths[node], width, out);
	}
	buf__puts(out, "</svg>\n");
}

void flamegraph__add_svg(const struct flame *flame, const struct profile *profile,
			 const struct flamegraph_options *options, struct buf *out)
{
	struct picture picture = { .flame = flame, .events = &profile->events };

	picture.is_wall = flame__is_wall(flame, options->event);
	picture.is_time = picture.is_wall;
	vec__for_each(event, &profile->events.list)
		picture.is_time |=
			!strcmp(event->name, options->event) && evsel__is_clock(event->evsel);
	picture.nr_sides = picture.is_wall && !flame->has_baseline ? NR_SIDES : SIDE_STATES;
	picture__build(&picture, options);
	picture__draw(&picture, options, out);
	intern__exit(&picture.nodes);
	for (int side = 0; side < picture.nr_sides; side++)
		vec__exit(&picture.totals[side]);
}
