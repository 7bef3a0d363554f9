// SPDX-License-Identifier: GPL-2.0-only
/* perf report: options and wiring. */
#include <unistd.h>

#include "base/saturate.h"
#include "base/str.h"
#include "builtin/analysis.h"
#include "output/export/summary-json.h"
#include "output/text/dump.h"
#include "output/text/report.h"
#include "output/text/summary.h"
#include "output/text/tasks.h"
#include "output/text/thread-counts.h"
#include "output/tui/browser.h"

struct report_command {
	struct analysis analysis;
	struct report_options options;
	bool stats, dump, tasks, mmaps, stdio, tui, skip_empty, threads;
	bool summary, json;
	const char *summary_event; /* or NULL for the first that has samples */
};

static int parse_callgraph(void *value, const char *arg, bool negated, struct error *err)
{
	return callgraph_options__parse(value, negated ? "none" : arg ?: "", err);
}

static int parse_percent_limit(void *value, const char *arg, bool negated __maybe_unused,
			       struct error *err)
{
	struct report_options *options = value;
	char *end;

	options->percent_limit = options->callgraph.threshold = strtod(arg, &end);
	if (end == arg || (*end && strcmp(end, "%")) ||
	    !(options->percent_limit >= 0 && options->percent_limit <= 100))
		return error__set(err, -EINVAL, "--percent-limit %s: give a number from 0 to 100",
				  arg);
	return 0;
}

static int parse_inverted(void *value, const char *arg __maybe_unused, bool negated,
			  struct error *err __maybe_unused)
{
	*(int *)value = !negated;
	return 0;
}

static int parse_summary(void *value, const char *arg, bool negated,
			 struct error *err __maybe_unused)
{
	struct report_command *command = value;

	command->summary = !negated;
	command->summary_event = arg;
	return 0;
}

static int parse_time_quantum(void *value, const char *arg, bool negated __maybe_unused,
			      struct error *err)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	char *unit;
	double length = strtod(arg, &unit);

	unit += strspn(unit, " ");
	for (size_t i = 0; i < ARRAY_SIZE(units); i++, length *= 1000) {
		if (length >= 1 && (!*unit || !strcmp(unit, units[i]))) {
			*(u64 *)value = saturate_u64(length + 0.5);
			return 0;
		}
		if (!*unit)
			break;
	}
	return error__set(err, -EINVAL,
			  "--time-quantum %s: give a time in s, ms, us or ns, such as 50ms", arg);
}

static void rebuild(void *analysis)
{
	analysis__build(analysis);
}

static int report_command__browse(struct report_command *command,
				  const struct report_layout *layout)
{
	struct analysis *analysis = &command->analysis;
	const struct browser_source source = { .layout = layout,
					       .profile = &analysis->profile,
					       .listings = &analysis->listing_options,
					       .messages = &analysis->messages,
					       .lang_only = &analysis->profile_options.lang_only,
					       .renew = rebuild,
					       .ctx = analysis };
	struct screen screen = { 0 };
	int ret = screen__open(&screen, &analysis->err);

	if (!ret)
		browser__run(&screen, &source);
	screen__close(&screen);
	return ret;
}

static int report_command__print(struct report_command *command, const struct report_layout *layout)
{
	struct analysis *analysis = &command->analysis;
	struct buf out = { 0 };
	int ret;

	if (analysis__begin_text(analysis))
		return -EIO;
	if (!analysis->header && !analysis->quiet)
		buf__puts(&out,
			  "# For the recording's header, use --header or --header-only.\n#\n");
	if (analysis__print(analysis, &out))
		return -EIO;
	ret = analysis__wrote(analysis, report__print(layout, &analysis->profile, STDOUT_FILENO));
	if (ret || !command->threads)
		return ret;
	if (!analysis->session.recording.counts[PERF_RECORD_READ])
		diag__warn(
			&analysis->diag,
			"%s: it has no counts by thread; use 'record -s' on a program that starts threads or processes",
			analysis->input);
	thread_counts__print(&analysis->profile.events, &out);
	return analysis__print(analysis, &out);
}

static void report_command__build(struct report_command *command)
{
	struct analysis *analysis = &command->analysis;

	if (event_switch__is_used(&analysis->event_switch)) {
		event_switch__scan(&analysis->event_switch, &analysis->session, &analysis->filter);
		analysis->profile_options.event_switch = &analysis->event_switch;
	}
	analysis__build(analysis);
}

/* Returns the first of the options given that a summary has no use for, or NULL. */
static const char *report_command__table_option(const struct report_command *command)
{
	const struct report_options *options = &command->options;
	const struct {
		const char *name;
		bool is_given;
	} list[] = {
		{ "--tui", command->tui },
		{ "--sort", options->sort && strcmp(options->sort, builtin__default_sort_order()) },
		{ "--fields", options->fields },
		{ "--hierarchy", options->hierarchy },
		{ "--field-separator", options->separator },
		{ "--branch-stack", options->branches > 0 },
		{ "--mem-mode", options->memory },
		{ "--latency", options->latency },
		{ "--parallelism", command->analysis.filter_options.parallelism },
		{ "--parent", options->parent },
		{ "--exclude-other", command->analysis.filter_options.with_parent },
		{ "--threads", command->threads },
		{ "--header", command->analysis.header },
		{ "--header-only", command->analysis.session_options.recording.header_only },
		{ "--stats", command->stats },
		{ "--dump-raw-trace", command->dump },
		{ "--tasks", command->tasks },
		{ "--mmaps", command->mmaps },
	};

	for (size_t i = 0; i < ARRAY_SIZE(list); i++) {
		if (list[i].is_given)
			return list[i].name;
	}
	return NULL;
}

/* Sets *@index to the event that the user has named, or to the first that has samples. */
static int report_command__choose_event(struct report_command *command, u32 *index)
{
	const struct profile *profile = &command->analysis.profile;
	__autofree bool *is_sampled = xcalloc(profile->events.list.nr, sizeof(*is_sampled));
	str_vec names = { 0 };
	int ret;

	vec__for_each(row, &profile->rows)
		is_sampled[profile__event(profile, &profile->contexts.items[row->context])->index] =
			true;
	vec__for_each(event, &profile->events.list) {
		if (is_sampled[event->index])
			vec__push(&names, event->name);
	}
	ret = analysis__choose_event(&command->analysis, &names, &command->summary_event);
	vec__for_each(event, &profile->events.list) {
		if (event->name == command->summary_event)
			*index = event->index;
	}
	vec__exit(&names);
	return ret;
}

/* A word after the options is text to look for in symbols, even after --summary. */
static int report_command__refuse_empty_summary(struct report_command *command)
{
	struct analysis *analysis = &command->analysis;
	const char *word = analysis->filter_options.symbol_part;

	vec__for_each(event, &analysis->profile.events.list) {
		if (word && str__starts(event->name, word))
			return error__set(
				&analysis->err, -EINVAL,
				"no symbol has '%s' in it; for that event, write --summary=%s",
				word, event->name);
	}
	return analysis__refuse_no_samples(analysis);
}

static int report_command__summarize(struct report_command *command)
{
	struct analysis *analysis = &command->analysis;
	struct summary_options options = { .filter = &analysis->filter,
					   .lang_only = analysis__wants_language(analysis) };
	const char *unfit = report_command__table_option(command);
	struct summary summary;
	struct buf out = { 0 };
	int ret;

	if (unfit)
		return error__set(&analysis->err, -EINVAL,
				  "--summary and %s do not go together; leave one out", unfit);
	analysis->session_options.wants_names = true;
	ret = analysis__open(analysis);
	if (ret)
		return ret;
	analysis__want_event(analysis, command->summary_event, false);
	summary__prepare(&analysis->profile_options);
	analysis->profile_options.inline_self &= !analysis->outer_self;
	report_command__build(command);
	ret = report_command__choose_event(command, &options.event);
	if (ret)
		return ret;
	summary__build(&summary, &analysis->profile, &options);
	if (!summary.count)
		ret = report_command__refuse_empty_summary(command);
	else if (command->json)
		summary__add_json(&summary, &out);
	else
		summary__print(&summary, command->options.columns, &out);
	summary__exit(&summary);
	return ret ?: analysis__print(analysis, &out);
}

static int report_command__tables(struct report_command *command)
{
	struct analysis *analysis = &command->analysis;
	const struct recording *recording = &analysis->session.recording;
	struct report_layout layout;
	int ret;

	command->options.show_empty = !command->skip_empty;
	command->options.quiet = analysis->quiet;
	command->options.times = analysis->filter_options.times;
	ret = report_layout__init(&layout, &command->options, recording, &analysis->filter,
				  &analysis->profile_options, &analysis->err);
	if (!ret) {
		if (command->tui)
			analysis__prefer_language(analysis, &layout.hists);
		report_command__build(command);
		report_layout__trim(&layout, &analysis->profile);
		if (!analysis->profile.nr_samples)
			analysis__warn_of_no_samples(analysis);
		else if (!analysis->profile.rows.nr && analysis->profile_options.named_only)
			diag__warn(&analysis->diag, "%s: no sample has a name; leave out -U",
				   analysis->input);
		ret = (command->tui && analysis->profile.rows.nr ?
			       report_command__browse :
			       report_command__print)(command, &layout);
	}
	report_layout__exit(&layout);
	return ret;
}

static int report_command__run(struct report_command *command)
{
	struct analysis *analysis = &command->analysis;
	bool header_only = analysis->session_options.recording.header_only;
	bool has_tables = !command->stats && !command->dump && !command->tasks && !command->mmaps;
	struct buf out = { 0 };
	int ret;

	if (command->summary || command->json)
		return report_command__summarize(command);
	if (command->tui && (command->options.hierarchy || command->threads))
		return error__set(&analysis->err, -ENOTSUP,
				  "--%s is supported only as text; leave out --tui",
				  command->threads ? "threads" : "hierarchy");
	/* Some options describe text, and so ask for it. */
	command->tui |= !command->stdio && !analysis->header && !header_only && has_tables &&
			!analysis->quiet && !command->options.hierarchy &&
			!command->options.separator && !command->threads &&
			command->options.callgraph.mode < CALLGRAPH_FLAT && screen__is_available();
	if (command->tui)
		analysis__hold_messages(analysis);
	analysis->session_options.wants_names = has_tables;

	ret = analysis__open(analysis);
	if (ret)
		return ret;
	if (!header_only && has_tables)
		return report_command__tables(command);

	ret = analysis__begin_text(analysis);
	if (ret || header_only)
		return ret;
	if (command->dump)
		ret = analysis__wrote(analysis, dump__records(&analysis->session, STDOUT_FILENO));
	if (command->dump || command->stats)
		dump__stats(&analysis->session.recording, !command->skip_empty, &out);
	if (command->tasks || command->mmaps)
		tasks__print(&analysis->session.recording, command->mmaps, &out);
	return analysis__print(analysis, &out) ?: ret;
}

int cmd_report(int argc, const char **argv)
{
	struct report_command command = {
		.options = { .callgraph = CALLGRAPH_DEFAULTS,
			     .children = -1,
			     .group = -1,
			     .branches = -1,
			     .columns = terminal__columns(),
			     .colour = terminal__has_colour() },
		.skip_empty = true,
	};
	struct report_options *report = &command.options;
	const char **part = &command.analysis.filter_options.symbol_part;
	const struct option options[] = {
		INPUT_OPTIONS(&command.analysis),
		OPT_BOOL('q', "quiet", &command.analysis.quiet,
			 "print the entries and nothing else"),
		OPT_CALLBACK(0, "summary", &command, ARG_ATTACHED, "event",
			     "print one screen: the hottest functions, and how far to trust them",
			     parse_summary),
		OPT_BOOL(0, "json", &command.json, "print the summary as JSON"),
		OPT_BOOL(0, "stdio", &command.stdio, "print text, even on a terminal"),
		OPT_BOOL(0, "tui", &command.tui, "browse (the default on a terminal)"),
		OPT_CALLBACK(0, "stdio-color", &report->colour, ARG_OPTIONAL, "when",
			     "always, never or auto", analysis__parse_colour),
		OPT_STRING('s', "sort", &report->sort, "keys",
			   "what makes an entry; comm,dso,symbol by default"),
		OPT_STRING('F', "fields", &report->fields, "keys", "the columns to show"),
		OPT_TRISTATE(0, "children", &report->children,
			     "count callees' time in their callers (the default)"),
		OPT_CALLBACK('g', "call-graph", &report->callgraph, ARG_OPTIONAL, "spec",
			     "type,threshold,limit,order,key,value", parse_callgraph),
		OPT_CALLBACK('G', "inverted", &report->callgraph.caller_first, ARG_NONE, NULL,
			     "start call graphs at the caller", parse_inverted),
		OPT_BOOL('n', "show-nr-samples", &report->show_samples,
			 "add a column of sample counts"),
		OPT_BOOL(0, "show-total-period", &report->show_period, "add a column of periods"),
		OPT_BOOL(0, "show-cpu-utilization", &report->show_utilization,
			 "add columns of kernel and user time"),
		OPT_STRING('t', "field-separator", &report->separator, "text",
			   "put this between columns"),
		OPT_STRING('w', "column-widths", &report->widths, "list",
			   "the width of each column"),
		OPT_CALLBACK(0, "percent-limit", report, ARG_REQUIRED, "percent",
			     "hide what is below this share", parse_percent_limit),
		OPT_CALLBACK(0, "percentage", &report->relative, ARG_REQUIRED, "kind",
			     "absolute, or relative to what the filters pass",
			     analysis__parse_percentage),
		OPT_BOOL('H', "hierarchy", &report->hierarchy, "nest the entries by sort key"),
		OPT_TRISTATE(0, "group", &report->group, "show a group's events side by side"),
		OPT_TRISTATE('b', "branch-stack", &report->branches,
			     "count branch records, not samples"),
		OPT_BOOL(0, "mem-mode", &report->memory,
			 "sort by memory access, and count samples by their weight"),
		OPT_BOOL(0, "latency", &report->latency,
			 "sort by the share of elapsed time, from record --latency"),
		OPT_STRING(0, "parallelism", &command.analysis.filter_options.parallelism, "list",
			   "only samples with so many threads running"),
		OPT_BOOL('T', "threads", &command.threads,
			 "add each thread's counts, from record -s"),
		OPT_CALLBACK('p', "parent", &report->parent, ARG_REQUIRED, "regex",
			     "sort by the nearest of these functions in the call chain",
			     analysis__parse_regex),
		OPT_BOOL('x', "exclude-other", &command.analysis.filter_options.with_parent,
			 "only samples that have such a parent"),
		OPT_BOOL('U', "hide-unresolved", &command.analysis.profile_options.named_only,
			 "only samples and frames that have a name"),
		OPT_STRING(0, "symbol-filter", part, "text", "only symbols that contain this"),
		OPT_CALLBACK(0, "time-quantum", &report->time_quantum, ARG_REQUIRED, "time",
			     "the step of --sort time; 100ms by default", parse_time_quantum),
		OPT_BOOL(0, "ns", &command.analysis.profile_options.nanoseconds,
			 "show times to the nanosecond"),
		OPT_BOOL(0, "full-source-path", &command.analysis.profile_options.full_paths,
			 "show the whole path of a source file"),
		OPT_BOOL(0, "skip-empty", &command.skip_empty,
			 "leave out events with no samples (the default)"),
		HEADER_OPTIONS(&command.analysis),
		OPT_BOOL(0, "stats", &command.stats, "count the records by type"),
		OPT_BOOL(0, "stat", &command.stats, "the same as --stats"),
		OPT_BOOL(0, "tasks", &command.tasks, "list the threads"),
		OPT_BOOL(0, "mmaps", &command.mmaps, "list them with what each process mapped"),
		OPT_BOOL('D', "dump-raw-trace", &command.dump, "print every record"),
		SWITCH_OPTIONS(&command.analysis),
		HYBRID_OPTIONS(&command.analysis),
		FILTER_OPTIONS(&command.analysis, 'd'),
		STACK_OPTIONS(&command.analysis),
		SELF_OPTIONS(&command.analysis),
		LISTING_OPTIONS(&command.analysis),
		SYMBOL_OPTIONS(&command.analysis),
		OPT_END(),
	};

	analysis__init(&command.analysis);
	argc = builtin__parse_options(options, "report [<options>] [<text in a symbol>]", 0, argc,
				      argv);
	argc = analysis__take_inputs(&command.analysis, argc, argv);
	if (argc > 1 || (argc && (*part || input__names_a_recording(argv[0])))) {
		builtin__fail("report: unexpected '%s'; name a recording with -i", argv[argc - 1]);
		_exit(EXIT_USAGE);
	}
	*part = argc ? argv[0] : *part;
	return analysis__exit(&command.analysis, report_command__run(&command));
}
