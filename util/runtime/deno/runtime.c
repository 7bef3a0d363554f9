// SPDX-License-Identifier: GPL-2.0-only
/* Deno writes a jitdump and a perf map when DENO_V8_FLAGS has V8's switches for them. */
#include "runtime/deno/switches.h"
#include "runtime/launch.h"
#include "runtime/v8/v8.h"

static const struct guard_note guard_notes[] = {
	[DENO_UNWRITABLE] = { .text = "nothing is switched on: it would fail or log to standard output, since /tmp or its working directory is not writable" },
	[DENO_ENV_FILE] = { .text = "nothing is switched on: that could override DENO_V8_FLAGS in its --env-file; set that variable outside the file" },
	[DENO_NOEXEC] = { .text = "nothing is switched on: it would abort, since its jitdump is on a noexec mount; run 'deno run --v8-flags=--perf-basic-prof' for names" },
	[DENO_HIDDEN] = { .text = "nothing is switched on in another root directory or for another user; set DENO_V8_FLAGS=--perf-prof there",
			  .is_precaution = true },
};

static bool deno__has_env_file(const struct launch *launch)
{
	for (const char *const *word = launch->command.items; *word; word++) {
		if (deno__env_file(*word))
			return true;
	}
	return false;
}

static void deno__switch_on(struct launch *launch)
{
	const char *users_flags = getenv("DENO_V8_FLAGS");

	/* Without the guard, its log is among the files that would be removed. */
	if (!launch->guarded && users_flags && deno__list_asks_for_log(users_flags))
		launch__keep_files(launch);
	if (launch__variable_has("DENO_V8_FLAGS", "--perf-") ||
	    v8__asks_for_files(launch->command.items))
		launch__keep_files(launch);
	if (launch->guarded)
		diag__debug(launch->diag,
			    "--jit: for Deno, the guard adds DENO_V8_FLAGS=" DENO_SWITCHES);
	else if (!v8__can_write_files())
		launch__leave_out_as(launch, DENO_UNWRITABLE);
	else if (!users_flags && deno__has_env_file(launch))
		launch__leave_out_as(launch, DENO_ENV_FILE);
	else if (is_noexec("."))
		launch__leave_out_as(launch, DENO_NOEXEC);
	else
		launch__prepend(launch, "DENO_V8_FLAGS", DENO_SWITCHES, ',');
}

const struct runtime_ops deno_runtime = {
	.name = "Deno",
	.language = "JavaScript",
	.frame_type = "v8js",
	.programs = STR_LIST("deno"),
	ADVISE_SWITCHES(
		"DENO_V8_FLAGS=--perf-prof,--perf-basic-prof,--interpreted-frames-native-stack"),
	.switch_on = deno__switch_on,
	.handles_noexec = true,
	.guard_notes = guard_notes,
	.nr_guard_notes = ARRAY_SIZE(guard_notes),
	.parse_name = v8__parse_name,
	.files = V8_FILES(deno__asks_for_log),
};
