// SPDX-License-Identifier: GPL-2.0-only
/* Node.js writes a jitdump and a perf map when NODE_OPTIONS has V8's switches for them. */
#include "runtime/launch.h"
#include "runtime/node/switches.h"
#include "runtime/v8/isolates.h"
#include "runtime/v8/v8.h"

#define MAP_SWITCHES "--interpreted-frames-native-stack --perf-basic-prof"

static const struct guard_note guard_notes[] = {
	[NODE_UNWRITABLE] = { .text = "nothing is switched on: it would fail or log to standard output, since /tmp or its working directory is not writable" },
	[NODE_REFUSES] = { .text = "nothing is switched on: with --jitless or a snapshot it might refuse to start" },
	[NODE_ENV_FILE] = { .text = "nothing is switched on: that would override NODE_OPTIONS in its --env-file; set that variable outside the file" },
	[NODE_OLD] = { .text = "only compiled functions have names: this version refuses a switch in NODE_OPTIONS; run 'node --interpreted-frames-native-stack' for the rest" },
	[NODE_TOO_OLD] = { .text = "nothing is switched on: this version refuses the switches in NODE_OPTIONS; run 'node --perf-basic-prof' for names" },
	[NODE_NOEXEC] = { .text = "nothing is switched on: it would abort, since its jitdump is on a noexec mount and /proc is missing; run 'node --perf-basic-prof' for names" },
	[NODE_HIDDEN] = { .text = "nothing is switched on in another root directory or for another user, where /tmp or the working directory is not writable, or the latter is mounted noexec",
			  .is_precaution = true },
};

/* Returns the note that says why it can have no switches, or 0. */
static enum node_note node__find_obstacle(const struct launch *launch)
{
	static const struct switch_trial trial = {
		.program = "node",
		.version_flag = "--version",
		.variable = "NODE_OPTIONS",
		.switches = NODE_SWITCHES,
	};

	if (!v8__can_write_files())
		return NODE_UNWRITABLE;
	if (launch__variable_has("NODE_OPTIONS", "jitless") ||
	    launch__command_has(launch, "--jitless"))
		return NODE_REFUSES;
	return launch__is_refused(launch, &trial) ? NODE_TOO_OLD : 0;
}

/* The guard judges each process anew. What is set here is for a command that does not load it. */
static void node__switch_on(struct launch *launch)
{
	enum node_note obstacle = node__find_obstacle(launch);

	if (launch__variable_has("NODE_OPTIONS", "--perf-") ||
	    v8__asks_for_files(launch->command.items))
		launch__keep_files(launch);
	if (!obstacle && !is_noexec(".")) {
		launch__prepend(launch, "NODE_OPTIONS", NODE_SWITCHES, ' ');
	} else if (!obstacle && !launch->guarded) {
		launch__prepend(launch, "NODE_OPTIONS", MAP_SWITCHES, ' ');
		launch__leave_out(
			launch,
			"names come from a perf map, without lines: its working directory is mounted noexec");
	} else if (!launch->guarded) {
		launch__leave_out_as(launch, obstacle);
	}
}

const struct runtime_ops node_runtime = {
	.name = "Node.js",
	.language = "JavaScript",
	.frame_type = "v8js",
	.programs = STR_LIST("node", "nodejs", "libnode.so*"),
	.advice =
		"run 'perf record --jit -g -- COMMAND', or 'perf record --jit -g -p PID' on one that is running",
	.switches =
		"NODE_OPTIONS='--perf-prof --perf-basic-prof --interpreted-frames-native-stack'",
	.switch_on = node__switch_on,
	.handles_noexec = true,
	.guard_notes = guard_notes,
	.nr_guard_notes = ARRAY_SIZE(guard_notes),
	.parse_name = v8__parse_name,
#ifdef __x86_64__
	.vm = &v8_vm,
#endif
	.blind_spot =
		"WebAssembly has names only if Node.js is started with NODE_OPTIONS=--perf-basic-prof",
	.files = V8_FILES(node__asks_for_log),
};
