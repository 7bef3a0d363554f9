// SPDX-License-Identifier: GPL-2.0-only
/* perf annotate: options and wiring. */
#include <unistd.h>

#include "builtin/analysis.h"
#include "output/annotate.h"

struct annotate_command {
	struct analysis analysis;
	struct annotate_options options;
	bool source, intel_syntax, stdio;
};

static int parse_percent_type(void *value, const char *arg, bool negated __maybe_unused,
			      struct error *err)
{
	return annotate_options__set_percent_type(value, arg, err);
}

static int parse_style(void *value, const char *arg, bool negated __maybe_unused, struct error *err)
{
	if (strcmp(arg, "intel") && strcmp(arg, "att"))
		return error__set(err, -EINVAL, "-M %s: use intel or att", arg);
	*(bool *)value = !strcmp(arg, "intel");
	return 0;
}

static int annotate_command__run(struct annotate_command *command)
{
	struct analysis *analysis = &command->analysis;
	const struct annotation_options how = { command->intel_syntax, !command->source,
						&analysis->filter };
	const char *symbol = command->options.symbol;
	struct annotate_totals totals = { 0 };
	struct annotator annotator;
	int ret = analysis__open(analysis);

	if (ret)
		return ret;
	command->options.quiet = analysis->quiet;
	analysis->profile_options.inlines = false;
	analysis__build(analysis);
	ret = annotator__init(&annotator, &analysis->profile, &how, &analysis->err);
	if (!ret) {
		pager__start(&analysis->pager);
		ret = analysis__wrote(analysis, annotate__print(&annotator, &command->options,
								STDOUT_FILENO, &totals));
	}
	annotator__exit(&annotator);
	if (ret || totals.with_code)
		return ret;
	if (totals.listings)
		return error__set(&analysis->err, -ENODATA, "%s", totals.first_problem.text);
	return error__set(&analysis->err, -ENOENT,
			  "%s: it has no samples in %s; the report command lists what it has",
			  analysis->input, symbol ?: "a function with a name");
}

int cmd_annotate(int argc, const char **argv)
{
	struct annotate_command command = { .source = true,
					    .options.colour = terminal__has_colour() };
	struct annotate_options *annotate = &command.options;
	const struct option options[] = {
		INPUT_OPTIONS(&command.analysis),
		OPT_BOOL('q', "quiet", &command.analysis.quiet, "leave out notes and warnings"),
		OPT_STRING('s', "symbol", &annotate->symbol, "name", "the function to show"),
		OPT_BOOL(0, "stdio", &command.stdio, "show every address (the default)"),
		OPT_BOOL(0, "stdio2", &annotate->compact,
			 "show arrows, and only the offsets jumped to"),
		OPT_BOOL('l', "print-line", &annotate->print_lines, "sum up by source line"),
		OPT_BOOL('P', "full-paths", &annotate->full_paths,
			 "show source files' whole paths"),
		OPT_BOOL(0, "source", &command.source, "show source lines (the default)"),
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
		OPT_CALLBACK('M', "disassembler-style", &command.intel_syntax, ARG_REQUIRED,
			     "style", "att (the default) or intel", parse_style),
		FILTER_OPTIONS(&command.analysis, 'd'),
		SYMBOL_OPTIONS(&command.analysis),
		OPT_END(),
	};

	analysis__init(&command.analysis);
	argc = builtin__parse_options(options, "annotate [<options>] [<symbol>]", 0, argc, argv);
	if (argc + !!annotate->symbol > 1) {
		builtin__fail("annotate: name one symbol, or several with -S");
		_exit(EXIT_USAGE);
	}
	annotate->symbol = argc ? argv[0] : annotate->symbol;
	return analysis__exit(&command.analysis, annotate_command__run(&command));
}
