// SPDX-License-Identifier: GPL-2.0-only
/* perf annotate: options and wiring. */
#include <unistd.h>

#include "builtin/analysis.h"
#include "output/tui/browser.h"

struct annotate_command {
	struct analysis analysis;
	struct annotate_options options;
	bool stdio, tui;
};

static int parse_percent_type(void *value, const char *arg, bool negated __maybe_unused,
			      struct error *err)
{
	return annotate_options__set_percent_type(value, arg, err);
}

static int annotate_command__refuse_empty(struct annotate_command *command)
{
	struct analysis *analysis = &command->analysis;
	bool filtered = filter__hides_any(&analysis->filter) || analysis->filter.cpus.nr ||
			analysis->filter.times.nr || command->options.percent_limit > 0;

	if (!analysis->profile.nr_samples)
		return analysis__refuse_no_samples(analysis);
	return error__set(&analysis->err, -ENOENT,
			  "%s: it has no samples in %s%s; the report command lists what it has",
			  analysis->input, command->options.symbol ?: "a function with a name",
			  filtered ? " that pass the filters and limits given" : "");
}

static int annotate_command__browse(struct annotate_command *command, struct annotator *annotator)
{
	annotate_pick_vec picks = { 0 };
	struct screen screen = { 0 };
	int ret;

	annotate__pick(annotator, &command->options, &picks);
	if (!picks.nr)
		return annotate_command__refuse_empty(command);
	ret = screen__open(&screen, &command->analysis.err);
	if (!ret)
		browser__annotate_picks(&screen, annotator, &picks);
	screen__close(&screen);
	vec__exit(&picks);
	return ret;
}

static int annotate_command__print(struct annotate_command *command, struct annotator *annotator)
{
	struct analysis *analysis = &command->analysis;
	struct annotate_totals totals;
	int ret;

	pager__start(&analysis->pager);
	ret = analysis__wrote(
		analysis, annotate__print(annotator, &command->options, STDOUT_FILENO, &totals));
	if (ret || totals.with_code)
		return ret;
	if (totals.listings)
		return error__set(&analysis->err, -ENODATA, "%s", totals.first_problem.text);
	return annotate_command__refuse_empty(command);
}

/* Some options describe text, and so ask for it. */
static bool annotate_command__wants_text(const struct annotate_command *command)
{
	const struct annotate_options *options = &command->options;

	return command->stdio || command->analysis.quiet || options->compact ||
	       options->print_lines || options->full_paths || options->show_samples ||
	       options->show_period || options->global || options->by_hits;
}

static int annotate_command__run(struct annotate_command *command)
{
	struct analysis *analysis = &command->analysis;
	struct annotator annotator;
	int ret;

	command->tui |= !annotate_command__wants_text(command) && screen__is_available();
	if (command->tui)
		analysis__hold_messages(analysis);
	ret = analysis__open(analysis);
	if (ret)
		return ret;
	command->options.quiet = analysis->quiet;
	analysis->profile_options.inlines = false;
	analysis->profile_options.stacks = machine__has_frame_dumps(&analysis->session.machine);
	/* A wait has no instructions. */
	if (!analysis->profile_options.states && recording__has_wall(&analysis->session.recording))
		analysis->profile_options.states = BIT(STATE_NONE) | BIT(STATE_RUNNING);
	analysis__build(analysis);
	ret = annotator__init(&annotator, &analysis->profile, &analysis->listing_options,
			      &analysis->err);
	if (!ret)
		ret = (command->tui ? annotate_command__browse :
				      annotate_command__print)(command, &annotator);
	annotator__exit(&annotator);
	return ret;
}

int cmd_annotate(int argc, const char **argv)
{
	struct annotate_command command = { .options = { .colour = terminal__has_colour(),
							 .columns = terminal__columns() } };
	struct annotate_options *annotate = &command.options;
	const struct option options[] = {
		INPUT_OPTIONS(&command.analysis),
		OPT_BOOL('q', "quiet", &command.analysis.quiet, "leave out notes and warnings"),
		OPT_STRING('s', "symbol", &annotate->symbol, "name", "the function to show"),
		OPT_BOOL(0, "stdio", &command.stdio, "print text, with every address"),
		OPT_BOOL(0, "tui", &command.tui, "browse (the default on a terminal)"),
		OPT_CALLBACK(0, "stdio-color", &annotate->colour, ARG_OPTIONAL, "when",
			     "always, never or auto", analysis__parse_colour),
		OPT_BOOL(0, "stdio2", &annotate->compact,
			 "show arrows, and only the offsets jumped to"),
		OPT_BOOL('l', "print-line", &annotate->print_lines, "sum up by source line"),
		OPT_BOOL('P', "full-paths", &annotate->full_paths,
			 "show source files' whole paths"),
		OPT_BOOL('n', "show-nr-samples", &annotate->show_samples,
			 "show counts, not shares"),
		OPT_BOOL(0, "show-total-period", &annotate->show_period,
			 "show periods, not shares"),
		OPT_CALLBACK(0, "percent-type", annotate, ARG_REQUIRED, "type",
			     "local-period, local-hits, global-period or global-hits",
			     parse_percent_type),
		OPT_DOUBLE(0, "percent-limit", &annotate->percent_limit, "percent",
			   "leave out functions below this share"),
		OPT_INT(0, "max-functions", &annotate->max_functions, "n",
			"show only the n hottest"),
		CHARGE_OPTIONS(&command.analysis),
		LISTING_OPTIONS(&command.analysis),
		HYBRID_OPTIONS(&command.analysis),
		FILTER_OPTIONS(&command.analysis, 'd'),
		SYMBOL_OPTIONS(&command.analysis),
		OPT_END(),
	};

	analysis__init(&command.analysis);
	argc = builtin__parse_options(options, "annotate [<options>] [<symbol>]", 0, argc, argv);
	argc = analysis__take_inputs(&command.analysis, argc, argv);
	if (argc + !!annotate->symbol > 1) {
		builtin__fail("annotate: name one symbol, or several with -S");
		_exit(EXIT_USAGE);
	}
	annotate->symbol = argc ? argv[0] : annotate->symbol;
	return analysis__exit(&command.analysis, annotate_command__run(&command));
}
