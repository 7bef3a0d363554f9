// SPDX-License-Identifier: GPL-2.0-only
/* The functions get the lines that the other sections leave. */
#include "output/text/summary.h"

#include "output/amount.h"
#include "output/notes.h"
#include "output/percent.h"
#include "output/shorten.h"

/* A log should stay readable too, so even there a line has an end. */
#define MAX_COLUMNS_IN_PIPE 300
#define MIN_COLUMNS	    50
#define LABEL_WIDTH	    12
#define NAME_INDENT	    17
#define MAX_PARTS	    5
#define MAX_PART_COLUMNS    24
#define MAX_CALLERS	    3
#define MAX_NOTE_LINES	    10
#define FEW_SAMPLES	    100
/* The least percentages that are worth a word: of the whole, and of a function's self time. */
#define LEAST_OF_WHOLE	  0.5
#define LEAST_OF_FUNCTION 10
#define MANY_IDLE	  25
#define LEAST_SHOWN	  0.05 /* any less is printed as 0.0 */

struct printer {
	const struct summary *summary;
	int columns;
	bool wraps;
};

static size_t count_lines(const struct buf *text)
{
	size_t nr = 0;

	for (size_t i = 0; i < text->len; i++)
		nr += text->data[i] == '\n';
	return nr;
}

static void add_count(const char *before, u64 nr, const char *noun, const char *plural_ending,
		      struct buf *out)
{
	buf__printf(out, "%s%" PRIu64 " %s%s", before, nr, noun, nr == 1 ? "" : plural_ending);
}

static double printer__share(const struct printer *printer, u64 period)
{
	return percent__of(period, printer->summary->period);
}

/* Turns what @out has from @start on into lines that fit, all but the first after @indent. */
static void printer__end_paragraph(const struct printer *printer, size_t start, int indent,
				   struct buf *out)
{
	__autofree char *text = xstrdup(buf__str(out) + start);
	int used = 0;

	out->len = start;
	for (const char *word = text; *word;) {
		size_t blanks = strspn(word, " "), len = blanks + strcspn(word + blanks, " ");

		if (printer->wraps && used > indent &&
		    used + text__columns(word, len) > printer->columns) {
			buf__putc(out, '\n');
			buf__fill(out, ' ', indent);
			used = indent;
			word += blanks;
			len -= blanks;
		}
		start = out->len;
		buf__add(out, word, len);
		used += buf__shorten(out, start, printer->columns - indent);
		word += len;
	}
	buf__putc(out, '\n');
}

/* Ends a line with @name and @suffix. The name gives way. */
static void printer__end_with_name(const struct printer *printer, const char *name,
				   const char *suffix, struct buf *out)
{
	size_t start = out->len;

	buf__puts(out, name);
	buf__shorten_to_line(out, start,
			     max(printer->columns - text__columns(suffix, strlen(suffix)), 1));
	buf__printf(out, "%s\n", suffix);
}

static void printer__event(const struct printer *printer, const char *before, const char *name,
			   struct buf *out)
{
	buf__printf(out, "%s%s", before, name);
	buf__shorten(out, out->len - strlen(name), printer->columns - (int)strlen("--summary="));
}

static void printer__title(const struct printer *printer, struct buf *out)
{
	const struct summary *summary = printer->summary;
	const struct recording *recording = &summary->profile->session->recording;
	size_t start = out->len;

	buf__add_printable(out, recording->path, strlen(recording->path));
	buf__shorten(out, start, printer->columns - 1);
	buf__puts(out, ": ");
	evsel__add_amount(summary->event->evsel, summary->period, out);
	printer__event(printer, " of ", summary->event->name, out);
	if (summary->duration)
		buf__printf(out, " over %.3f s", (double)summary->duration / NSEC_PER_SEC);
	add_count(", ", summary->count, "sample", "s", out);
	add_count(", ", summary->nr_threads, "thread", "s", out);
	add_count(" in ", summary->nr_processes, "process", "es", out);
	buf__putc(out, '.');
	if (summary->period < summary->unfiltered_period)
		buf__printf(out, " Shares are of the %.1f%% that the filters pass.",
			    percent__of(summary->period, summary->unfiltered_period));
	if (summary->other_events.parts.nr)
		printer__event(printer, " It has other events too; try --summary=",
			       summary->other_events.parts.items->text, out);
	printer__end_paragraph(printer, start, 0, out);
}

/* One line: as many of the parts as fit, and then the rest as one. */
static void printer__breakdown(const struct printer *printer, const char *label,
			       const struct breakdown *breakdown, struct buf *out)
{
	const int room = printer->columns - (int)strlen(", other 100.0%");
	u64 rest = printer->summary->period;
	size_t line = out->len;

	buf__printf(out, "  %-*s", LABEL_WIDTH - 2, label);
	for (size_t i = 0; i < min(breakdown->parts.nr, MAX_PARTS); i++) {
		const struct part *part = &breakdown->parts.items[i];
		/* "other" would say less of the last part, in as much room. */
		double least = part->period == rest ? LEAST_SHOWN : LEAST_OF_WHOLE;
		size_t before = out->len, start;

		buf__puts(out, i ? ", " : "");
		start = out->len;
		buf__puts(out, part->text);
		if (printer->wraps)
			buf__shorten(out, start, MAX_PART_COLUMNS);
		buf__printf(out, " %.1f%%", printer__share(printer, part->period));
		if (i && (printer__share(printer, part->period) < least ||
			  text__columns(out->data + line, out->len - line) >
				  (part->period == rest ? printer->columns : room))) {
			out->len = before;
			break;
		}
		rest -= part->period;
	}
	if (printer__share(printer, rest) >= LEAST_SHOWN)
		buf__printf(out, ", other %.1f%%", printer__share(printer, rest));
	buf__putc(out, '\n');
}

static void printer__overview(const struct printer *printer, struct buf *out)
{
	const struct summary *summary = printer->summary;
	size_t start;

	buf__printf(out, "\nWhere the %s went\n",
		    evsel__counts_time(summary->event->evsel) ? "time" : "events");
	printer__breakdown(printer, "language", &summary->languages, out);
	printer__breakdown(printer, "state", &summary->states, out);
	printer__breakdown(printer, "library", &summary->libraries, out);
	if (summary->commands.parts.nr > 1)
		printer__breakdown(printer, "command", &summary->commands, out);
	if (summary->nr_idle_threads == summary->nr_threads ||
	    printer__share(printer, summary->idle_period) < MANY_IDLE)
		return;
	start = out->len;
	buf__printf(out, "  %.1f%% is in", printer__share(printer, summary->idle_period));
	add_count(" ", summary->nr_idle_threads, "idle thread", "s", out);
	buf__puts(out, "; --hide-idle leaves that out.");
	printer__end_paragraph(printer, start, 2, out);
}

static void printer__detail(const struct printer *printer, const struct hot_function *function,
			    const char *relation, const struct part *part, struct buf *out)
{
	buf__printf(out, "%*.0f%% %s ", NAME_INDENT + 3, percent__of(part->period, function->self),
		    relation);
	printer__end_with_name(printer, part->text, "", out);
}

static bool part__matters(const struct part *part, const struct hot_function *function)
{
	return percent__of(part->period, function->self) >= LEAST_OF_FUNCTION;
}

/* A compiler may leave most of a function without lines, and the rest then says nothing. */
static bool hot_function__knows_hottest_line(const struct hot_function *function)
{
	u64 with_line = 0;

	vec__for_each(line, &function->lines.parts)
		with_line += line->period;
	return with_line && (with_line >= function->self / 2 ||
			     part__matters(function->lines.parts.items, function));
}

static void printer__function(const struct printer *printer, const struct hot_function *function,
			      struct buf *out)
{
	struct buf suffix = { 0 };

	if (function->inlined == function->self)
		buf__puts(&suffix, " (inlined)");
	if (!function->lines.parts.nr && !function->of_language)
		buf__printf(&suffix, " in %s", function->dso);
	buf__printf(out, "%6.1f%%", printer__share(printer, function->self));
	if (printer->summary->has_stacks)
		buf__printf(out, "%7.1f%%  ", printer__share(printer, function->total));
	else
		buf__printf(out, "%8s  ", "-");
	printer__end_with_name(printer, function->name, buf__str(&suffix), out);
	buf__exit(&suffix);

	if (hot_function__knows_hottest_line(function))
		printer__detail(printer, function, "at", function->lines.parts.items, out);
	if (function->hidden.parts.nr && part__matters(function->hidden.parts.items, function))
		printer__detail(printer, function, "down in", function->hidden.parts.items, out);
	for (size_t i = 0; i < min(function->callers.parts.nr, MAX_CALLERS); i++) {
		const struct part *caller = &function->callers.parts.items[i];

		if (part__matters(caller, function))
			printer__detail(printer, function, caller->is_far ? "under" : "from",
					caller, out);
	}
}

/* Adds whole functions for as long as @out has at most @nr_lines. */
static void printer__functions(const struct printer *printer, size_t nr_lines, struct buf *out)
{
	const struct summary *summary = printer->summary;
	size_t start;

	buf__putc(out, '\n');
	start = out->len;
	buf__puts(out, "Hottest functions.");
	if (summary->profile->options.inline_self)
		buf__puts(out, " Self goes to the innermost inlined function.");
	if (summary->hides_runtime)
		buf__puts(
			out,
			" A language's function includes the native code under it; --no-lang-only shows that.");
	printer__end_paragraph(printer, start, 0, out);
	buf__puts(out, "   Self   Total  Function, and parts of its self\n");
	for (size_t i = 0; i < summary->nr_functions; i++) {
		start = out->len;
		printer__function(printer, &summary->functions[i], out);
		if (count_lines(out) > nr_lines ||
		    (i && printer__share(printer, summary->functions[i].self) < LEAST_OF_WHOLE)) {
			out->len = start;
			break;
		}
	}
}

static void printer__path(const struct printer *printer, struct buf *out)
{
	const struct heavy_path *path = &printer->summary->path;

	if (path->nr < 2)
		return;
	buf__puts(out, "\nHeaviest chain of calls, where it divides\n  Total   Depth  Function\n");
	for (size_t i = 0; i < path->nr; i++) {
		const struct path_step *step = &path->steps[i];
		__autofree char *place = xasprintf(" in %s", step->dso);

		buf__printf(out, "%6.1f%%%8u  ", printer__share(printer, step->total),
			    step->depth + 1);
		printer__end_with_name(printer, step->name,
				       strcmp(step->name, UNNAMED_NAME) ? "" : place, out);
	}
}

static void printer__notes(const struct printer *printer, struct buf *out)
{
	const struct profile *profile = printer->summary->profile;
	size_t most = count_lines(out) + MAX_NOTE_LINES, nr_left = 0;
	struct notes notes;

	notes__collect(profile, &notes);
	vec__for_each(note, &notes.list) {
		size_t start = out->len;

		if (!note__is_shown(note, profile))
			continue;
		buf__puts(out, "  ");
		note__print(note, out);
		printer__end_paragraph(printer, start, 4, out);
		if (nr_left || count_lines(out) > most) {
			out->len = start;
			nr_left++;
		}
	}
	if (nr_left) {
		add_count("  --json has ", nr_left, "more note", "s", out);
		buf__puts(out, ".\n");
	}
	notes__exit(&notes);
}

static void printer__trust(const struct printer *printer, struct buf *out)
{
	const struct summary *summary = printer->summary;
	size_t start;

	buf__puts(out, "\nHow far to trust it\n");
	start = out->len;
	if (summary__error(summary, NULL) > 0)
		buf__printf(
			out,
			"  Sampling error (95%%): %.1f points on the hottest function, at most %.1f on any.%s",
			summary__error(summary, summary->functions), summary__error(summary, NULL),
			summary->count < FEW_SAMPLES ? " So few samples say little." : "");
	else
		buf__puts(out, "  No sampling error: all of it was counted or measured.");
	printer__end_paragraph(printer, start, 4, out);
	start = out->len;
	buf__printf(out, "  Lost %.1f%%, unnamed %.1f%%, ",
		    session__lost_percent(summary->profile->session),
		    printer__share(printer, summary->unnamed));
	if (summary->stacks_weight)
		buf__printf(out, "cut stacks %.1f%%.",
			    percent__of(summary->cut_weight, summary->stacks_weight));
	else if (summary->has_stacks)
		buf__puts(out, "cut stacks unknown: the kernel's chains do not say.");
	else
		buf__puts(out, "no call chains: record with -g for callers.");
	printer__end_paragraph(printer, start, 4, out);
	printer__notes(printer, out);
}

void summary__print(const struct summary *summary, int columns, struct buf *out)
{
	const struct printer printer = { .summary = summary,
					 .columns = columns ? max(columns, MIN_COLUMNS) :
							      MAX_COLUMNS_IN_PIPE,
					 .wraps = columns };
	struct buf head = { 0 }, tail = { 0 };

	printer__path(&printer, &tail);
	printer__trust(&printer, &tail);
	printer__title(&printer, &head);
	printer__overview(&printer, &head);
	printer__functions(&printer, MAX_SUMMARY_LINES - count_lines(&tail), &head);
	buf__add(out, head.data, head.len);
	buf__add(out, tail.data, tail.len);
	buf__exit(&head);
	buf__exit(&tail);
}
