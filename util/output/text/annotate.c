// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/annotate.h"

#include "base/str.h"
#include "output/percent.h"
#include "output/shorten.h"

#define HOT_PERCENT  5.0
#define WARM_PERCENT 0.5

struct printer {
	const struct annotate_options *options;
	const struct view_event *event;
	const struct listing *listing;
	struct weight total; /* of the event */
	struct buf out;
};

/* A function, or a source line. */
struct ranked {
	struct weight weight;
	const char *name, *dso_name;
	u64 number;
	u32 function;
};

typedef VEC(struct ranked) ranked_vec;

int annotate_options__set_percent_type(struct annotate_options *options, const char *text,
				       struct error *err)
{
	static const char *const names[] = { "local-period", "local-hits", "global-period",
					     "global-hits" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(text, names[i])) {
			options->by_hits = i & 1;
			options->global = i & 2;
			return 0;
		}
	}
	return error__set(
		err, -EINVAL,
		"--percent-type %s: use local-period, local-hits, global-period or global-hits",
		text);
}

static int compare_names(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	if (order)
		return order;
	order = strcmp(a->dso_name, b->dso_name);
	if (order)
		return order;
	return compare(a->number, b->number);
}

static int compare_weights(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return compare(b->weight.period, a->weight.period) ?: compare_names(a, b);
}

static double printer__percent(const struct printer *printer, struct weight weight)
{
	struct weight whole = printer->options->global ? printer->total : printer->listing->weight;

	return printer->options->by_hits ? percent__of(weight.count, whole.count) :
					   percent__of(weight.period, whole.period);
}

static int printer__width(const struct printer *printer)
{
	return printer->options->show_period ? 12 : 8;
}

static const char *printer__column(const struct printer *printer)
{
	return printer->options->show_period  ? "Period" :
	       printer->options->show_samples ? "Samples" :
						"Percent";
}

static const char *printer__file(const struct printer *printer, const char *file)
{
	return printer->options->full_paths ? file : str__basename(file);
}

static void printer__add_weight(struct printer *printer, struct weight weight)
{
	const struct annotate_options *options = printer->options;
	double percent = printer__percent(printer, weight);
	bool coloured = options->colour && percent >= WARM_PERCENT;
	struct buf *out = &printer->out;

	if (coloured)
		buf__puts(out, percent >= HOT_PERCENT ? "\033[31m" : "\033[32m");
	if (!weight.count && options->compact)
		buf__fill(out, ' ', printer__width(printer));
	else if (options->show_period || options->show_samples)
		buf__udec(out, options->show_period ? weight.period : weight.count,
			  printer__width(printer));
	else if (weight.count)
		buf__printf(out, "%8.2f", percent);
	else
		buf__puts(out, "    0.00");
	if (coloured)
		buf__puts(out, "\033[m");
}

/* The start of a line that has no samples. */
static void printer__add_margin(struct printer *printer)
{
	buf__fill(&printer->out, ' ', printer__width(printer));
	buf__puts(&printer->out, printer->options->compact ? "   " : " : ");
}

static void printer__add_summary(struct printer *printer)
{
	ranked_vec lines = { 0 };
	size_t nr = 0;

	vec__for_each(line, &printer->listing->lines) {
		if (listing_line__has_share(line) && line->weight.count && line->file)
			vec__push(&lines, (struct ranked){ .weight = line->weight,
							   .name = line->file,
							   .dso_name = "",
							   .number = line->line });
	}
	vec__sort(&lines, compare_names);
	vec__for_each(line, &lines) {
		if (nr && !compare_names(line, &lines.items[nr - 1]))
			weight__add(&lines.items[nr - 1].weight, line->weight);
		else
			lines.items[nr++] = *line;
	}
	lines.nr = nr;
	vec__sort(&lines, compare_weights);
	buf__printf(&printer->out, "\nSorted summary for file %s\n", printer->listing->dso->name);
	buf__fill(&printer->out, '-', 46);
	buf__puts(&printer->out, "\n\n");
	vec__for_each(line, &lines) {
		if (printer__percent(printer, line->weight) > WARM_PERCENT)
			buf__printf(&printer->out, "%8.2f %s:%" PRIu64 "\n",
				    printer__percent(printer, line->weight),
				    printer__file(printer, line->name), line->number);
	}
	vec__exit(&lines);
}

/* Adds a function's name, and after it an @ending that has to fit on the line too. */
static void printer__add_name(struct printer *printer, const char *name, const char *ending)
{
	int columns = printer->options->columns;
	struct buf *out = &printer->out;
	size_t start = out->len;

	buf__puts(out, name);
	buf__shorten_to_line(out, start, columns ? max(columns - (int)strlen(ending), 1) : 0);
	buf__puts(out, ending);
}

static void printer__add_heading(struct printer *printer)
{
	const struct annotate_options *options = printer->options;
	const struct listing *listing = printer->listing;
	const char *scope = options->global ? "global" : "local";
	const char *unit = options->by_hits ? "hits" : "period";
	struct buf *out = &printer->out;
	size_t start = out->len;

	if (options->compact)
		buf__printf(out, "Samples: %" PRIu64 " of event '", listing->weight.count);
	else
		buf__printf(out, "%*s |\tSource code %sof %s for ", printer__width(printer),
			    printer__column(printer),
			    listing->has_only_source ? "" : "& Disassembly ",
			    listing->dso->short_name);
	buf__add_printable(out, printer->event->name, strlen(printer->event->name));
	if (options->compact) {
		__autofree char *ending = xasprintf("() %s", listing->dso->name);

		buf__printf(out, "', Event count (approx.): %" PRIu64 ", [percent: %s %s]\n",
			    listing->weight.period, scope, unit);
		printer__add_name(printer, listing->name, ending);
		buf__printf(out, "\n%*s\n", printer__width(printer), printer__column(printer));
	} else {
		buf__printf(out, " (%" PRIu64 " samples, percent: %s %s)\n", listing->weight.count,
			    scope, unit);
		buf__fill(out, '-', out->len - start + 4);
		buf__putc(out, '\n');
	}
	printer__add_margin(printer);
	if (!listing->has_only_source && (listing->address || listing->lines.nr))
		buf__printf(out, "%016" PRIx64 " ", listing->address);
	buf__putc(out, '<');
	printer__add_name(printer, listing->name, ">:");
	buf__putc(out, '\n');
	if (listing->note && (!options->quiet || !listing->lines.nr)) {
		printer__add_margin(printer);
		buf__printf(out, "(%s)\n", listing->note);
	}
}

static const char *arrow_of(const struct listing *listing, const struct listing_line *line)
{
	if (line->target_line != NO_ID)
		return listing->lines.items[line->target_line].offset > line->offset ? "↓ " : "↑ ";
	if (line->instruction == INSTRUCTION_CALL || line->instruction == INSTRUCTION_JUMP)
		return "→ ";
	return line->instruction == INSTRUCTION_RETURN ? "← " : "  ";
}

static void printer__add_instruction(struct printer *printer, const struct listing_line *line)
{
	const struct listing *listing = printer->listing;
	const struct listing_line *target =
		line->target_line == NO_ID ? NULL : &listing->lines.items[line->target_line];
	bool compact = printer->options->compact;
	struct buf *out = &printer->out;

	printer__add_weight(printer, line->weight);
	if (!compact) {
		buf__puts(out, line->is_jump_target ? " : > " : " :   ");
		buf__hex(out, line->address, 0);
		buf__puts(out, ":   ");
	} else if (line->is_jump_target) {
		buf__hex(out, line->offset, 7);
		buf__printf(out, ": %s", arrow_of(listing, line));
	} else {
		buf__fill(out, ' ', 9);
		buf__puts(out, arrow_of(listing, line));
	}
	if (target && compact) {
		buf__add(out, line->text, strrchr(line->text, ' ') + 1 - line->text);
		buf__hex(out, target->offset, 0);
	} else {
		buf__puts(out, line->text);
	}
	if (target && !compact)
		buf__printf(out, " <+0x%x>", target->offset);
	if (line->target_name) {
		buf__puts(out, " <");
		printer__add_name(printer, line->target_name, ">");
	}
	if (printer->options->print_lines && line->file &&
	    printer__percent(printer, line->weight) > WARM_PERCENT)
		buf__printf(out, " // %s:%u", printer__file(printer, line->file), line->line);
}

static void printer__add_listing(struct printer *printer, const struct listing *listing)
{
	struct buf *out = &printer->out;
	const char *file = "";

	printer->listing = listing;
	if (printer->options->print_lines && listing->lines.nr)
		printer__add_summary(printer);
	printer__add_heading(printer);
	vec__for_each(line, &listing->lines) {
		if (line->kind == LINE_INSTRUCTION) {
			printer__add_instruction(printer, line);
		} else if (line->kind == LINE_STATEMENT) {
			printer__add_weight(printer, line->weight);
			buf__printf(out, "%s%-5u %s", printer->options->compact ? "   " : " : ",
				    line->line, line->text);
		} else if (line->kind == LINE_PATCH) {
			printer__add_margin(printer);
			buf__printf(out, "      patched: %s", line->text);
		} else {
			printer__add_margin(printer);
			if (!*line->text || strcmp(line->file, file))
				buf__printf(out, "%s:", printer__file(printer, line->file));
			buf__udec(out, line->line, *line->text ? -5 : 0);
			buf__puts(out, line->text);
			file = line->file;
		}
		buf__putc(out, '\n');
	}
	buf__putc(out, '\n');
}

static void printer__rank(struct printer *printer, const struct annotator *annotator,
			  ranked_vec *ranks)
{
	const char *wanted = printer->options->symbol;
	size_t end = annotator__count_before(annotator, printer->event->index + 1, 0);

	printer->total = (struct weight){ 0 };
	for (size_t i = annotator__count_before(annotator, printer->event->index, 0); i < end;
	     i++) {
		const struct annotation_hit *hit =
			&annotator->hits.items[annotator->by_event.items[i].value];
		const struct function *function =
			&annotator->profile->functions.items[hit->function];

		if (function->inlined)
			continue;
		if (!hit->is_in_callee)
			weight__add(&printer->total, hit->weight);
		if (!function->name ||
		    (wanted && strcmp(function->name, wanted) &&
		     strcmp(profile__site_name(annotator->profile, hit->site), wanted) &&
		     !(function->lang == LANG_JIT && strstr(function->name, wanted))))
			continue;
		if (!ranks->nr || vec__last(ranks)->function != hit->function)
			vec__push(ranks,
				  (struct ranked){ .name = function->name,
						   .dso_name = profile__dso(annotator->profile,
									    function->dso)
								       ->name,
						   .number = function->start,
						   .function = hit->function });
		weight__add(&vec__last(ranks)->weight, hit->weight);
	}
	vec__sort(ranks, compare_weights);
	if (printer->options->max_functions > 0)
		ranks->nr = min(ranks->nr, (size_t)printer->options->max_functions);
	while (ranks->nr && percent__of(vec__last(ranks)->weight.period, printer->total.period) <
				    printer->options->percent_limit)
		ranks->nr--;
}

void annotate__pick(const struct annotator *annotator, const struct annotate_options *options,
		    annotate_pick_vec *picks)
{
	struct printer printer = { .options = options };
	ranked_vec ranks = { 0 };

	vec__for_each(event, &annotator->profile->events.list) {
		printer.event = event;
		ranks.nr = 0;
		printer__rank(&printer, annotator, &ranks);
		vec__for_each(rank, &ranks)
			vec__push(picks, (struct annotate_pick){
						 .function = rank->function,
						 .event = event->index,
						 .percent = percent__of(rank->weight.period,
									printer.total.period) });
	}
	vec__exit(&ranks);
}

int annotate__print(struct annotator *annotator, const struct annotate_options *options, int fd,
		    struct annotate_totals *totals)
{
	struct printer printer = { .options = options };
	ranked_vec ranks = { 0 };
	int ret = 0;

	*totals = (struct annotate_totals){ 0 };
	vec__for_each(event, &annotator->profile->events.list) {
		printer.event = event;
		ranks.nr = 0;
		printer__rank(&printer, annotator, &ranks);
		for (size_t i = 0; !ret && i < ranks.nr; i++) {
			struct annotation annotation;

			annotator__annotate(annotator, ranks.items[i].function, event->index,
					    &annotation);
			vec__for_each(listing, &annotation.listings) {
				if (!totals->listings++ && !listing->lines.nr)
					error__format(&totals->first_problem, "%.200s: %s",
						      listing->name, listing->note);
				totals->with_code += listing->lines.nr > 0;
				printer__add_listing(&printer, listing);
			}
			annotation__exit(&annotation);
			/* With no code at all, the command's one line says why. */
			if (totals->with_code)
				ret = buf__flush(&printer.out, fd);
		}
	}
	vec__exit(&ranks);
	buf__exit(&printer.out);
	return ret;
}
