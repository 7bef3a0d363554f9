// SPDX-License-Identifier: GPL-2.0-only
/* perf flamegraph: options and wiring. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/str.h"
#include "builtin/analysis.h"
#include "output/flamegraph.h"

#define USAGE	  "flamegraph [<options>] [<recording> | -- <command>...]"
#define MIN_WIDTH 100
/* With fewer samples, trimming the heap takes more time than it is worth. */
#define MANY_SAMPLES (4 << 20)

struct flamegraph_command {
	struct analysis analysis;
	struct flamegraph_options options;
	const char *output, *frequency, *call_graph, *pids;
	bool all_cpus, descendants;
	struct flame flame;
	int workload_status;
};

/* In a process of its own, since record may end by the signal that stopped it. */
static int flamegraph_command__record(struct flamegraph_command *command, const char **workload)
{
	const char *path = command->analysis.input ?: "perf.data";
	const char *const fixed[] = { builtin__name(), "record", "--jit", "-g", "-o", path };
	struct stat before = { 0 }, after;
	str_vec args = { 0 };
	int status = 0;
	pid_t pid;

	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		vec__push(&args, fixed[i]);
	if (command->frequency) {
		vec__push(&args, "-F");
		vec__push(&args, command->frequency);
	}
	if (command->call_graph) {
		vec__push(&args, "--call-graph");
		vec__push(&args, command->call_graph);
	}
	if (command->pids) {
		vec__push(&args, "-p");
		vec__push(&args, command->pids);
	}
	if (command->analysis.wall)
		vec__push(&args, "--wall");
	if (command->descendants)
		vec__push(&args, "--children");
	if (command->all_cpus)
		vec__push(&args, "-a");
	if (command->analysis.quiet)
		vec__push(&args, "-q");
	vec__push(&args, "--");
	do
		vec__push(&args, *workload);
	while (*workload++);

	stat(path, &before);
	pid = fork();
	if (!pid) {
		execv("/proc/self/exe", (char **)args.items);
		_exit(127);
	}
	signal(SIGINT, SIG_IGN);
	while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		;
	signal(SIGINT, SIG_DFL);
	vec__exit(&args);
	command->analysis.input = path;
	/* Ctrl-C is the usual way to end a recording. */
	if (WIFEXITED(status))
		command->workload_status = WEXITSTATUS(status);
	else if (WTERMSIG(status) != SIGINT)
		command->workload_status = 128 + WTERMSIG(status);
	if (stat(path, &after) || !memcmp(&after.st_mtim, &before.st_mtim, sizeof(after.st_mtim)))
		return error__set(&command->analysis.err, -ENODATA,
				  "nothing was recorded, so there is nothing to draw");
	return 0;
}

static bool flamegraph_command__is_still(const struct flamegraph_command *command)
{
	return str__ends(command->output, ".svg");
}

static int flamegraph_command__open(struct flamegraph_command *command, struct analysis *analysis)
{
	int ret = analysis__open(analysis);

	if (!ret)
		ret = analysis__check_output(analysis, command->output);
	command->analysis.err = analysis->err;
	if (!ret)
		analysis__want_event(analysis, command->options.event, false);
	return ret;
}

static void flamegraph_command__add(struct flamegraph_command *command, struct analysis *analysis)
{
	bool is_page = !flamegraph_command__is_still(command);
	bool is_baseline = analysis != &command->analysis;

	analysis->profile_options.stacks = true;
	analysis->profile_options.by_cut = is_page;
	analysis->profile_options.lasting_names = command->options.baseline;
	analysis->profile_options.nr_slices = is_page && !is_baseline ? FLAME_SLICES : 0;
	analysis__build(analysis);
	if (analysis->profile.nr_samples > MANY_SAMPLES)
		heap__trim();
	flame__add(&command->flame, &analysis->profile, &analysis->filter, is_baseline);
	profile__drop_slices(&analysis->profile);
	if (analysis->profile.nr_samples > MANY_SAMPLES)
		heap__trim();
}

static void flamegraph_command__pair_events(struct flamegraph_command *command,
					    const struct analysis *baseline)
{
	const struct analysis *analysis = &command->analysis;
	struct view_events events, earlier;

	view_events__init(&events, &analysis->session.recording,
			  analysis->profile_options.split_pmus);
	view_events__init(&earlier, &baseline->session.recording,
			  baseline->profile_options.split_pmus);
	flame__pair_events(&command->flame, &events, &earlier);
	view_events__exit(&events);
	view_events__exit(&earlier);
}

/* Opens the input, and adds the baseline if there is one. */
static int flamegraph_command__prepare(struct flamegraph_command *command)
{
	struct analysis baseline;
	int ret;

	if (!command->options.baseline)
		return flamegraph_command__open(command, &command->analysis);
	analysis__init_like(&baseline, &command->analysis);
	baseline.input = command->options.baseline;
	ret = flamegraph_command__open(command, &baseline) ?:
		      flamegraph_command__open(command, &command->analysis);
	if (!ret) {
		flamegraph_command__pair_events(command, &baseline);
		flamegraph_command__add(command, &baseline);
	}
	analysis__exit(&baseline, 0);
	return ret;
}

/* With a baseline, it has to be an event that both recordings have. */
static int flamegraph_command__choose_event(struct flamegraph_command *command)
{
	struct flamegraph_options *options = &command->options;
	struct analysis *analysis = &command->analysis;
	const struct flame *flame = &command->flame;
	bool was_named = options->event;
	int ret = analysis__choose_event(analysis, &flame->events, &options->event);

	if (ret || !options->baseline || flame__compares(flame, options->event))
		return ret;
	if (was_named)
		return error__set(
			&analysis->err, -ENOENT,
			"%s: it has no samples to compare with '%s'; record both with the same -e",
			options->baseline, options->event);
	vec__for_each(event, &flame->events) {
		if (flame__compares(flame, *event)) {
			options->event = *event;
			return 0;
		}
	}
	return error__set(
		&analysis->err, -ENOENT,
		"%s and %s have no event with samples in common; record both with the same -e",
		options->baseline, analysis->input);
}

static int flamegraph_command__run(struct flamegraph_command *command, const char **workload)
{
	struct analysis *analysis = &command->analysis;
	bool still = flamegraph_command__is_still(command);
	bool records = *workload || command->pids || command->all_cpus;
	struct buf out = { 0 };
	int ret = 0;

	if (command->options.width < MIN_WIDTH)
		return error__set(&analysis->err, -EINVAL, "--width takes at least %d pixels",
				  MIN_WIDTH);
	if (!records && (command->frequency || command->call_graph || command->descendants))
		return error__set(
			&analysis->err, -EINVAL,
			"--freq, --call-graph and --descendants are for recording; give -p, or a command after --");
	analysis->session_options.wants_names = true;
	if (records)
		ret = flamegraph_command__record(command, workload);
	if (!ret)
		ret = flamegraph_command__prepare(command);
	if (ret)
		return ret;
	flamegraph_command__add(command, analysis);
	if (still && !command->options.event && !command->options.baseline)
		analysis__note_other_events(analysis, &command->flame.events);
	ret = flamegraph_command__choose_event(command);
	if (ret)
		return ret;

	flame__finish(&command->flame);
	command->options.input = analysis->input;
	command->options.listings = &analysis->listing_options;
	if (!command->options.title)
		command->options.title =
			(command->pids || command->all_cpus ? NULL : *workload) ?: analysis->input;
	if (still)
		flamegraph__add_svg(&command->flame, &analysis->profile, &command->options, &out);
	else
		flamegraph__add_page(&command->flame, &analysis->profile, &command->options, &out);
	ret = file__replace(command->output, 0644, buf__span(&out), &analysis->err);
	if (!ret && !analysis->quiet && strcmp(command->output, "-"))
		fprintf(stderr, "Wrote %s\n", command->output);
	buf__exit(&out);
	return ret;
}

int cmd_flamegraph(int argc, const char **argv)
{
	struct flamegraph_command command = { .output = "flamegraph.html",
					      .options.width = 1200,
					      .options.source_limit = 0.5 };
	const struct option options[] = {
		INPUT_OPTIONS(&command.analysis),
		OPT_STRING('o', "output", &command.output, "file",
			   "a page, or a still picture if it ends in .svg"),
		OPT_STRING(0, "diff", &command.options.baseline, "file",
			   "colour frames by their change since this recording"),
		OPT_STRING(0, "title", &command.options.title, "text", "the heading"),
		OPT_STRING('e', "event", &command.options.event, "name", "the event to show first"),
		OPT_BOOL('G', "inverted", &command.options.inverted, "start stacks at the callee"),
		OPT_INT(0, "width", &command.options.width, "pixels", "of a still picture"),
		OPT_STRING('p', NULL, &command.pids, "pids",
			   "record these processes, while the command runs or until Ctrl-C"),
		OPT_BOOL(0, "descendants", &command.descendants,
			 "with -p, also record the children that they have already"),
		OPT_BOOL('a', "all-cpus", &command.all_cpus, "record the whole machine"),
		OPT_STRING('F', "freq", &command.frequency, "hz", "when it records, as for record"),
		OPT_STRING(0, "call-graph", &command.call_graph, "mode",
			   "when it records, as for record"),
		OPT_BOOL('q', "quiet", &command.analysis.quiet, "print nothing but errors"),
		HYBRID_OPTIONS(&command.analysis),
		FILTER_OPTIONS(&command.analysis, 'd'),
		STACK_OPTIONS(&command.analysis),
		OPT_DOUBLE(0, "source-limit", &command.options.source_limit, "percent",
			   "show the source of functions from this share; 0.5 by default"),
		LISTING_OPTIONS(&command.analysis),
		SYMBOL_OPTIONS(&command.analysis),
		OPT_END(),
	};
	int ret;

	analysis__init(&command.analysis);
	argc = builtin__parse_options(options, USAGE, OPTIONS_STOP_AT_WORD, argc, argv);
	if (argc && input__names_a_recording(argv[0])) {
		const char *path = argv[0];

		analysis__add_input(&command.analysis, path);
		/* More options and slices may follow it. */
		argv[0] = "flamegraph";
		argc = builtin__parse_options(options, USAGE, 0, argc, argv);
		argc = analysis__take_inputs(&command.analysis, argc, argv);
		if (argc || command.pids || command.all_cpus) {
			builtin__fail(
				"flamegraph: '%s' is a recording to draw, so it goes with no command, -p or -a",
				path);
			_exit(EXIT_USAGE);
		}
	}
	/* It is where a new recording goes, so the last -i counts. */
	if (argc || command.pids || command.all_cpus)
		command.analysis.earlier_inputs.nr = 0;
	ret = flamegraph_command__run(&command, argv);
	flame__exit(&command.flame);
	return analysis__exit(&command.analysis, ret) ?: command.workload_status;
}
