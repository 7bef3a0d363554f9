// SPDX-License-Identifier: GPL-2.0-only
/* perf script: options and wiring. */
#include <unistd.h>

#include "builtin/analysis.h"
#include "live/live.h"
#include "output/text/dump.h"
#include "output/text/script.h"

/* The kinds of side-band record that can be shown among the samples. */
enum {
	SHOW_MMAP,
	SHOW_TASK,
	SHOW_SWITCH,
	SHOW_NAMESPACE,
	SHOW_CGROUP,
	SHOW_LOST,
	SHOW_BPF,
	SHOW_TEXT_POKE,
	NR_SHOWN
};

static const u64 shown_types[NR_SHOWN] = {
	[SHOW_MMAP] = BIT(PERF_RECORD_MMAP) | BIT(PERF_RECORD_MMAP2),
	[SHOW_TASK] = BIT(PERF_RECORD_COMM) | BIT(PERF_RECORD_FORK) | BIT(PERF_RECORD_EXIT),
	[SHOW_SWITCH] = BIT(PERF_RECORD_SWITCH) | BIT(PERF_RECORD_SWITCH_CPU_WIDE),
	[SHOW_NAMESPACE] = BIT(PERF_RECORD_NAMESPACES),
	[SHOW_CGROUP] = BIT(PERF_RECORD_CGROUP),
	[SHOW_LOST] = BIT(PERF_RECORD_LOST) | BIT(PERF_RECORD_LOST_SAMPLES),
	[SHOW_BPF] = BIT(PERF_RECORD_KSYMBOL) | BIT(PERF_RECORD_BPF_EVENT),
	[SHOW_TEXT_POKE] = BIT(PERF_RECORD_KSYMBOL) | BIT(PERF_RECORD_TEXT_POKE),
};

struct script_command {
	struct analysis analysis;
	struct script_options options;
	struct live live; /* zeroed unless it follows a pipe */
	bool show[NR_SHOWN];
	bool dump, itrace;
	bool shows_names, reader_left;
};

static int parse_fields(void *value, const char *arg, bool negated __maybe_unused,
			struct error *err)
{
	return field_choice__parse(value, arg, err);
}

/* Prints what the session has now: the whole recording, or a batch. */
static int script_command__print(struct script_command *command)
{
	struct analysis *analysis = &command->analysis;
	bool first = !analysis->built;
	struct buf summary = { 0 };
	struct script script;
	int ret = script__init(&script, &command->options, &analysis->session, &analysis->filter,
			       &analysis->profile_options, &analysis->err);

	if (!ret) {
		command->shows_names = script__shows_names(&script);
		analysis__build(analysis);
		ret = first ? analysis__begin_text(analysis) : 0;
	}
	if (!ret) {
		script__begin(&script, &analysis->profile);
		if (command->options.per_event)
			ret = script__write_dumps(&script, &summary, &analysis->err);
	}
	if (!ret) {
		ret = script__print(&script, STDOUT_FILENO);
		if (!ret)
			ret = buf__flush(&summary, STDOUT_FILENO);
		command->reader_left = ret == -EPIPE;
		command->options.origin = script.options.origin;
		ret = analysis__wrote(analysis, ret);
	}
	buf__exit(&summary);
	script__exit(&script);
	return ret;
}

static int script_command__samples(struct script_command *command)
{
	struct analysis *analysis = &command->analysis;
	const struct stream *stream = &analysis->session.recording.stream;
	int ret;

	for (size_t i = 0; i < NR_SHOWN; i++)
		command->options.record_types |= command->show[i] ? shown_types[i] : 0;
	if (event_switch__is_used(&analysis->event_switch))
		command->options.event_switch = &analysis->event_switch;
	ret = script_command__print(command);
	if (ret || !stream->following)
		return ret;
	live__init(&command->live, &analysis->session);
	while (!ret && !stream->ended && !command->reader_left) {
		ret = live__follow_pipe(&command->live, command->shows_names, &analysis->err);
		if (ret)
			return ret;
		ret = script_command__print(command);
	}
	return ret;
}

static int script_command__run(struct script_command *command)
{
	struct analysis *analysis = &command->analysis;
	int ret;

	if (command->itrace)
		return error__set(&analysis->err, -ENOTSUP,
				  "--itrace is not supported; decode AUX data with upstream perf");
	analysis->session_options.wants_names = !command->dump;
	if (!command->dump && !analysis->header &&
	    !analysis->session_options.recording.header_only && !analysis->filter_options.times &&
	    script_options__suit_batches(&command->options))
		analysis->session_options.recording.follow_after_ms = STREAM_LIVE_AFTER_MS;

	ret = analysis__open(analysis);
	if (ret)
		return ret;
	if (!command->dump && !analysis->session_options.recording.header_only)
		return script_command__samples(command);
	ret = analysis__begin_text(analysis);
	if (ret || analysis->session_options.recording.header_only)
		return ret;
	return analysis__wrote(analysis, dump__records(&analysis->session, STDOUT_FILENO));
}

int cmd_script(int argc, const char **argv)
{
	struct script_command command = { 0 };
	struct script_options *script = &command.options;
	const struct option options[] = {
		INPUT_OPTIONS(&command.analysis),
		OPT_CALLBACK('F', "fields", &script->fields, ARG_REQUIRED, "list",
			     "the fields to print; +field and -field change the default",
			     parse_fields),
		OPT_BOOL('G', "hide-call-graph", &script->hide_chains, "leave call chains out"),
		OPT_BOOL(0, "ns", &script->nanoseconds, "show times to the nanosecond"),
		OPT_BOOL(0, "reltime", &script->relative_time, "count times from the first sample"),
		OPT_BOOL(0, "deltatime", &script->delta_time,
			 "count times from the previous sample"),
		OPT_BOOL(0, "full-source-path", &script->full_paths,
			 "show the whole path in srcline"),
		OPT_BOOL(0, "show-kernel-path", &script->kernel_paths,
			 "show the files of the kernel and its modules as their dso"),
		OPT_BOOL(0, "per-event-dump", &script->per_event,
			 "write each event's samples to RECORDING.EVENT.dump"),
		OPT_BOOL(0, "show-mmap-events", &command.show[SHOW_MMAP], "show mappings"),
		OPT_BOOL(0, "show-task-events", &command.show[SHOW_TASK],
			 "show names, forks and exits"),
		OPT_BOOL(0, "show-switch-events", &command.show[SHOW_SWITCH],
			 "show context switches"),
		OPT_BOOL(0, "show-namespace-events", &command.show[SHOW_NAMESPACE],
			 "show namespaces"),
		OPT_BOOL(0, "show-cgroup-events", &command.show[SHOW_CGROUP], "show cgroups"),
		OPT_BOOL(0, "show-lost-events", &command.show[SHOW_LOST],
			 "show where records were lost"),
		OPT_BOOL(0, "show-bpf-events", &command.show[SHOW_BPF],
			 "show BPF programs as they come and go"),
		OPT_BOOL(0, "show-text-poke-events", &command.show[SHOW_TEXT_POKE],
			 "show changes to the kernel's text"),
		HEADER_OPTIONS(&command.analysis),
		OPT_BOOL('D', "dump-raw-trace", &command.dump, "print every record"),
		OPT_BOOL(0, "itrace", &command.itrace,
			 "only as --no-itrace: AUX data is never decoded"),
		SWITCH_OPTIONS(&command.analysis),
		FILTER_OPTIONS(&command.analysis, 0),
		STACK_OPTIONS(&command.analysis),
		SYMBOL_OPTIONS(&command.analysis),
		OPT_END(),
	};
	int status;

	analysis__init(&command.analysis);
	if (argc > 1 && (!strcmp(argv[1], "record") || !strcmp(argv[1], "report") ||
			 !strcmp(argv[1], "flamegraph")))
		return builtin__fail(
			"script %s: Perl and Python scripts are not supported; use upstream perf, or for a flame graph the flamegraph command",
			argv[1]);
	analysis__parse(&command.analysis, options, "script [<options>]", argc, argv);
	status = analysis__exit(&command.analysis, script_command__run(&command));
	live__exit(&command.live);
	return status;
}
