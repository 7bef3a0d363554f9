// SPDX-License-Identifier: GPL-2.0-only
#include "output/export/summary-json.h"

#include "base/markup.h"
#include "output/amount.h"
#include "output/notes.h"
#include "output/percent.h"

#define VERSION 1
/* How many parts a list has: of the whole, and of one function. */
#define MAX_PARTS	   10
#define MAX_FUNCTION_PARTS 3

/* Appends @before, which ends in a member's name, and @text as its value. */
static void add_text(const char *before, const char *text, struct buf *out)
{
	buf__puts(out, before);
	buf__add_json(out, text);
}

static void add_share(const char *name, u64 period, u64 whole, struct buf *out)
{
	buf__printf(out, ", \"%s\": %.2f", name, percent__of(period, whole));
}

static void add_breakdown(const char *name, const struct breakdown *breakdown, size_t most,
			  u64 whole, struct buf *out)
{
	buf__printf(out, "\"%s\": [", name);
	for (size_t i = 0; i < min(breakdown->parts.nr, most); i++) {
		const struct part *part = &breakdown->parts.items[i];
		const struct site *site = part->spot.site;

		add_text(i ? ", {\"name\": " : "{\"name\": ", part->text, out);
		add_share("percent", part->period, whole, out);
		if (site && site->file && site->line) {
			add_text(", \"file\": ", site->file, out);
			buf__printf(out, ", \"line\": %u", site->line);
		}
		buf__puts(out, part->is_far ? ", \"indirect\": true}" : "}");
	}
	buf__putc(out, ']');
}

static void add_function(const struct summary *summary, const struct hot_function *function,
			 struct buf *out)
{
	const struct {
		const char *name;
		const struct breakdown *breakdown;
	} lists[] = { { "lines", &function->lines },
		      { "callers", &function->callers },
		      { "down_in", &function->hidden },
		      { "states", &function->states } };

	add_text("\n    {\"name\": ", function->name, out);
	add_text(", \"library\": ", function->dso, out);
	add_text(", \"language\": ", function->language, out);
	buf__printf(out, ", \"samples\": %" PRIu64 ", \"period\": %" PRIu64, function->count,
		    function->self);
	add_share("self_percent", function->self, summary->period, out);
	if (summary->has_stacks)
		add_share("total_percent", function->total, summary->period, out);
	add_share("inlined_percent", function->inlined, function->self, out);
	buf__printf(out, ", \"error_points\": %.2f", summary__error(summary, function));
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		buf__puts(out, ",\n     ");
		add_breakdown(lists[i].name, lists[i].breakdown, MAX_FUNCTION_PARTS, function->self,
			      out);
	}
	buf__putc(out, '}');
}

static void add_totals(const struct summary *summary, struct buf *out)
{
	buf__printf(out, "{\n  \"version\": %d", VERSION);
	add_text(",\n  \"recording\": ", summary->profile->session->recording.path, out);
	add_text(",\n  \"event\": ", summary->event->name, out);
	add_text(", \"unit\": ", evsel__counts_time(summary->event->evsel) ? "ns" : "events", out);
	buf__printf(out, ", \"period\": %" PRIu64 ", \"samples\": %" PRIu64, summary->period,
		    summary->count);
	add_share("filtered_percent", summary->unfiltered_period - summary->period,
		  summary->unfiltered_period, out);
	buf__printf(out,
		    ",\n  \"duration_ns\": %" PRIu64
		    ", \"processes\": %u, \"threads\": %u, \"idle_threads\": %u",
		    summary->duration, summary->nr_processes, summary->nr_threads,
		    summary->nr_idle_threads);
	buf__printf(out, ",\n  \"inline_self\": %s, \"lang_only\": %s,\n  \"other_events\": [",
		    summary->profile->options.inline_self ? "true" : "false",
		    summary->hides_runtime ? "true" : "false");
	vec__for_each(event, &summary->other_events.parts)
		add_text(event == summary->other_events.parts.items ? "" : ", ", event->text, out);
	buf__putc(out, ']');
}

static void add_overview(const struct summary *summary, struct buf *out)
{
	const struct {
		const char *name;
		const struct breakdown *breakdown;
	} lists[] = { { "languages", &summary->languages },
		      { "states", &summary->states },
		      { "libraries", &summary->libraries },
		      { "commands", &summary->commands } };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		buf__puts(out, ",\n  ");
		add_breakdown(lists[i].name, lists[i].breakdown, MAX_PARTS, summary->period, out);
	}
}

static void add_path(const struct summary *summary, struct buf *out)
{
	buf__puts(out, ",\n  \"heaviest_chain\": [");
	for (size_t i = 0; i < summary->path.nr; i++) {
		const struct path_step *step = &summary->path.steps[i];

		add_text(i ? ",\n    {\"name\": " : "\n    {\"name\": ", step->name, out);
		add_text(", \"library\": ", step->dso, out);
		add_share("total_percent", step->total, summary->period, out);
		buf__printf(out, ", \"depth\": %u}", step->depth + 1);
	}
	buf__putc(out, ']');
}

static void add_trust(const struct summary *summary, struct buf *out)
{
	struct notes notes;
	size_t nr = 0;

	buf__printf(out, ",\n  \"trust\": {\"error_points\": %.2f, \"lost_percent\": %.2f",
		    summary__error(summary, NULL),
		    session__lost_percent(summary->profile->session));
	add_share("unnamed_percent", summary->unnamed, summary->period, out);
	if (summary->stacks_weight)
		add_share("cut_percent", summary->cut_weight, summary->stacks_weight, out);
	else
		buf__puts(out, ", \"cut_percent\": null");
	buf__puts(out, "},\n  \"notes\": [");
	notes__collect(summary->profile, &notes);
	vec__for_each(note, &notes.list) {
		if (!note__is_shown(note, summary->profile))
			continue;
		add_text(nr++ ? ",\n    {\"cause\": " : "\n    {\"cause\": ", note->cause, out);
		buf__printf(out, ", \"percent\": %.2f", note->share);
		add_text(", \"problem\": ", note->problem, out);
		add_text(", \"remedy\": ", note->remedy, out);
		buf__putc(out, '}');
	}
	buf__putc(out, ']');
	notes__exit(&notes);
}

void summary__add_json(const struct summary *summary, struct buf *out)
{
	add_totals(summary, out);
	add_overview(summary, out);
	buf__puts(out, ",\n  \"functions\": [");
	for (size_t i = 0; i < summary->nr_functions; i++) {
		buf__puts(out, i ? "," : "");
		add_function(summary, &summary->functions[i], out);
	}
	buf__putc(out, ']');
	add_path(summary, out);
	add_trust(summary, out);
	buf__puts(out, "\n}\n");
}
