// SPDX-License-Identifier: GPL-2.0-only
/* perf stacks: options, and the one look at every thread. */
#include "base/clock.h"
#include "builtin/watch.h"
#include "output/text/thread-stacks.h"
#include "record/wall/wall.h"

#define FREQUENCY  2000
#define RING_PAGES 128
/* How long a thread that is not blocked gets to be sampled. */
#define PATIENCE_NS (500 * NSEC_PER_MSEC)

struct stacks_command {
	struct watch watch;
	struct stack_group_options shown;
	bool json, native_only;
};

static int stacks_command__sample(struct stacks_command *command)
{
	struct recorder *rec = &command->watch.rec;
	struct error *err = &command->watch.analysis.err;
	u64 deadline = clock__now_ns() + PATIENCE_NS;
	int ret;

	do
		ret = recorder__poll(rec, -1, err);
	while (!rec->done && !wall__has_shown_all(rec->pipeline.ctx.wall) &&
	       clock__now_ns() < deadline);
	return recorder__finish(rec, ret ? NULL : err) ?: ret;
}

static int stacks_command__print(struct stacks_command *command)
{
	struct analysis *analysis = &command->watch.analysis;
	struct stack_groups groups;
	struct buf out = { 0 };

	if (!analysis->profile.samples.nr)
		return error__set(&analysis->err, -ESRCH,
				  "the threads have ended; name a process that is running");
	stack_groups__build(&groups, &analysis->profile, &command->shown);
	if (command->json)
		stack_groups__add_json(&groups, &out);
	else
		stack_groups__add_text(&groups, terminal__columns(), &out);
	stack_groups__exit(&groups);
	return analysis__print(analysis, &out);
}

static int stacks_command__run(struct stacks_command *command)
{
	struct watch *watch = &command->watch;
	struct record_options *options = &watch->rec.options;
	struct profile_options *profile = &watch->analysis.profile_options;
	const struct target_options *target = &options->target;
	int ret;

	if (!target->pids && !target->tids && !target->user && !target->all_cpus)
		return error__set(&watch->analysis.err, -EINVAL,
				  "stacks needs threads to look at; give -p PID");
	options->wall = options->snapshot = options->no_bpf_event = true;
	options->frequency =
		min(FREQUENCY, host__sysctl(&watch->host, "perf_event_max_sample_rate", FREQUENCY));
	options->ring_pages = RING_PAGES;
	record_options__imply_wall(options, false, &watch->analysis.diag);
	if (!command->native_only)
		watch__read_runtimes(watch, false);
	ret = watch__start(watch, UINT64_MAX);
	if (ret)
		return ret;
	ret = stacks_command__sample(command);
	if (ret)
		return ret;
	ret = watch__look_back(watch);
	if (ret)
		return ret;
	/* The name of a wait is a frame too, and has to outlast the choice of frames. */
	command->shown.lang_only = profile->lang_only;
	profile->lang_only = false;
	profile->stacks = profile->samples = profile->lines = true;
	watch__build(watch);
	return stacks_command__print(command);
}

int cmd_stacks(int argc, const char **argv)
{
	struct stacks_command command = { .shown.kernel = true };
	struct analysis *analysis = &command.watch.analysis;
	struct target_options *target = &command.watch.rec.options.target;
	const struct option options[] = {
		OPT_STRING('p', "pid", &target->pids, "list", "these processes"),
		OPT_BOOL(0, "children", &target->children, "with -p, their descendants too"),
		OPT_STRING('t', "tid", &target->tids, "list", "these threads"),
		OPT_STRING('u', "uid", &target->user, "user", "this user's processes"),
		OPT_BOOL('a', "all-cpus", &target->all_cpus, "every thread of the machine"),
		OPT_BOOL(0, "json", &command.json, "print JSON"),
		OPT_BOOL(0, "kernel", &command.shown.kernel,
			 "show the kernel's frames where they may be read (the default)"),
		OPT_BOOL(0, "native-only", &command.native_only,
			 "do not read the frames of runtimes"),
		OPT_BOOL(0, "full-source-path", &analysis->profile_options.full_paths,
			 "show the whole path of a source file"),
		OPT_BOOL(0, "force", &analysis->session_options.recording.force,
			 "read perf maps that others own"),
		OPT_COUNT('v', "verbose", &analysis->diag.verbose, "say more"),
		STACK_OPTIONS(analysis),
		SYMBOL_OPTIONS(analysis),
		OPT_END(),
	};

	watch__init(&command.watch);
	argc = builtin__parse_options(options, "stacks [<options>] [<pid>]", 0, argc, argv);
	if (argc > 1 || (argc && target->pids))
		return watch__exit(
			&command.watch,
			error__set(&analysis->err, -EINVAL,
				   "stacks: unexpected '%s'; give -p a list such as 12,34",
				   argv[argc - 1]));
	target->pids = argc ? argv[0] : target->pids;
	return watch__exit(&command.watch, stacks_command__run(&command));
}
