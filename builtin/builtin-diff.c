// SPDX-License-Identifier: GPL-2.0-only
/* perf diff: options and wiring. */
#include <unistd.h>

#include "builtin/analysis.h"
#include "output/text/diff.h"
#include "output/text/report-layout.h"

/* Apart from 1, so that a script can tell a regression from a failure to compare. */
#define EXIT_REGRESSION 2

struct diff_command {
	struct analysis before, after;
	struct diff_options options;
	struct report_options report;
	struct diff_worst worst;
	double fail_above;
};

static int parse_mode(void *value, const char *arg, bool negated __maybe_unused, struct error *err)
{
	static const char *const names[] = {
		[DIFF_DELTA_ABS] = "delta-abs", [DIFF_DELTA] = "delta", [DIFF_RATIO] = "ratio"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(arg, names[i])) {
			*(enum diff_mode *)value = i;
			return 0;
		}
	}
	return error__set(err, -EINVAL,
			  "--compute %s is not supported; use delta-abs, delta or ratio", arg);
}

static int diff_command__load(struct diff_command *command, struct analysis *analysis,
			      struct report_layout *layout)
{
	int ret = analysis__open(analysis);

	analysis->profile_options.lasting_names = true;
	if (!ret)
		ret = report_layout__init(layout, &command->report, &analysis->session.recording,
					  &analysis->filter, &analysis->profile_options,
					  &analysis->err);
	if (!ret && command->report.children && !layout->hists.children)
		ret = error__set(&analysis->err, -EINVAL,
				 "%s: it has no call chains for --children; record with -g",
				 analysis->input);
	/* Entries of one name are compared as one, and a stack with both must count once. */
	layout->hists.by_text = layout->hists.children;
	if (!ret)
		analysis__build(analysis);
	command->after.err = analysis->err;
	return ret;
}

static int diff_command__compare(struct diff_command *command, struct report_layout layouts[2])
{
	const struct view_events *events = &command->after.profile.events;
	struct analysis *empty =
		command->before.profile.nr_samples ? &command->after : &command->before;
	struct buf out = { 0 };

	if (!empty->profile.nr_samples) {
		analysis__refuse_no_samples(empty);
		command->after.err = empty->err;
		return -ENODATA;
	}
	vec__for_each(event, &events->list) {
		const struct view_event *partner =
			view_events__find_alike(&command->before.profile.events, events, event);
		struct hists before, after;

		if (!partner || evsel__is_dummy(event->evsel))
			continue;
		layouts[0].hists.first_event = partner->index;
		layouts[1].hists.first_event = event->index;
		layouts[0].hists.nr_events = layouts[1].hists.nr_events = 1;
		hists__build(&before, &command->before.profile, &layouts[0].hists);
		hists__build(&after, &command->after.profile, &layouts[1].hists);
		if (before.totals->count && after.totals->count)
			diff__print(&before, &after, &command->options, &command->worst, &out);
		hists__exit(&before);
		hists__exit(&after);
	}
	if (!out.len)
		return error__set(
			&command->after.err, -EINVAL,
			"%s and %s have no event with samples in common; record both with the same -e",
			command->before.input, command->after.input);
	pager__start(&command->after.pager);
	return analysis__print(&command->after, &out);
}

static int diff_command__run(struct diff_command *command, int argc, const char **argv)
{
	struct report_layout layouts[2] = { 0 };
	int ret;

	analysis__init_like(&command->before, &command->after);
	if (argc > 2)
		return error__set(
			&command->after.err, -EINVAL,
			"diff compares two recordings, not %d; for several slices on a side, name their folder or quote their pattern",
			argc);
	command->before.input = argc == 2 ? argv[0] : "perf.data.old";
	command->after.input = argc ? argv[argc - 1] : "perf.data";
	command->options.quiet = command->after.quiet;
	ret = diff_command__load(command, &command->before, &layouts[0]);
	if (!ret)
		ret = diff_command__load(command, &command->after, &layouts[1]);
	if (!ret)
		ret = diff_command__compare(command, layouts);
	report_layout__exit(&layouts[0]);
	report_layout__exit(&layouts[1]);
	return ret;
}

int cmd_diff(int argc, const char **argv)
{
	struct diff_command command = { .options.colour = terminal__has_colour(),
					.options.columns = terminal__columns(),
					.report.sort = "dso,symbol",
					.fail_above = -1 };
	struct analysis *after = &command.after;
	struct filter_options *filter = &after->filter_options;
	const struct option options[] = {
		OPT_STRING('s', "sort", &command.report.sort, "keys",
			   "what makes an entry; dso,symbol by default"),
		OPT_CALLBACK('c', "compute", &command.options.mode, ARG_REQUIRED, "mode",
			     "delta-abs (the default), delta or ratio", parse_mode),
		OPT_TRISTATE(0, "children", &command.report.children,
			     "count callees' time in their callers"),
		OPT_DOUBLE(0, "fail-above", &command.fail_above, "points",
			   "exit with 2 if a share grew by more, beyond noise"),
		OPT_DOUBLE(0, "percent-limit", &command.options.percent_limit, "percent",
			   "hide what is below this share in both"),
		OPT_BOOL('b', "baseline-only", &command.options.baseline_only,
			 "show only what the baseline has"),
		OPT_BOOL('p', "period", &command.options.show_periods, "add columns of periods"),
		OPT_STRING('t', "field-separator", &command.options.separator, "text",
			   "put this between columns"),
		OPT_BOOL('q', "quiet", &after->quiet, "print the entries and nothing else"),
		OPT_BOOL('f', "force", &after->session_options.recording.force,
			 "read files that others own"),
		OPT_STRING('C', "comms", &filter->comms, "list", "only these commands"),
		OPT_STRING('d', "dsos", &filter->dsos, "list", "only these dsos"),
		OPT_STRING('S', "symbols", &filter->symbols, "list", "only these symbols"),
		OPT_STRING(0, "pid", &filter->pids, "list", "only these processes"),
		OPT_STRING(0, "tid", &filter->tids, "list", "only these threads"),
		OPT_CALLBACK(0, "percentage", &command.report.relative, ARG_REQUIRED, "kind",
			     "absolute, or relative to what the filters pass",
			     analysis__parse_percentage),
		OPT_COUNT('v', "verbose", &after->diag.verbose, "say more"),
		OPT_STRING(0, "cpu", &filter->cpus, "list", "only these CPUs"),
		OPT_STRING(0, "time", &filter->times, "ranges", "only these times"),
		HYBRID_OPTIONS(after),
		STACK_OPTIONS(after),
		SELF_OPTIONS(after),
		SYMBOL_OPTIONS(after),
		OPT_END(),
	};
	bool regressed;
	int ret;

	analysis__init(after);
	argc = builtin__parse_options(options, "diff [<options>] [<baseline>] [<recording>]", 0,
				      argc, argv);
	ret = diff_command__run(&command, argc, argv);
	regressed = !ret && command.fail_above >= 0 && command.worst.growth > command.fail_above;
	if (regressed)
		builtin__fail("%s grew by %.2f points, more than %g", buf__str(&command.worst.name),
			      command.worst.growth, command.fail_above);
	buf__exit(&command.worst.name);
	analysis__exit(&command.before, 0);
	return analysis__exit(after, ret) ?: regressed ? EXIT_REGRESSION : 0;
}
