// SPDX-License-Identifier: GPL-2.0-only
/* Gives Bun its switch as it starts, if that is safe there, whatever its program is called. */
#include "runtime/v8/inside/guard.h"

#include "runtime/bun/switches.h"

/* A variable that is set if the switch is not the user's. */
#define SWITCH_IS_OURS "LIVEPERF_JIT_BUN"

static void bun__start(const char *const *args __attribute__((unused)))
{
	enum bun_note obstacle;

	if (!napi_create_function || !v8_current_isolate || v8_version)
		return;
	if (env__find(environ, BUN_VARIABLE)) {
		guard__report(RUNTIME_BUN, GUARD_USERS_OWN);
		return;
	}
	obstacle =
		bun__check_directory(env__value(environ, "BUN_JSC_jitDumpDirectory"),
				     env__value(environ, "TMPDIR"), !access(OWN_DESCRIPTORS, R_OK));
	if (!loaded_file__has(napi_create_function, BUN_OPTION, strlen(BUN_OPTION)))
		obstacle = BUN_TOO_OLD;
	if (obstacle)
		guard__report(RUNTIME_BUN, obstacle);
	else if (!setenv(SWITCH_IS_OURS, "1", 1))
		setenv(BUN_VARIABLE, "1", 1);
}

static void bun__strip(char **env)
{
	if (!env__find(env, SWITCH_IS_OURS))
		return;
	env__unset(env, SWITCH_IS_OURS);
	env__unset(env, BUN_VARIABLE);
}

static const char *bun__fall_back(char *const *env __attribute__((unused)))
{
	guard__report(RUNTIME_BUN, BUN_HIDDEN);
	return NULL;
}

const struct guard_ops bun_guard = {
	.start = bun__start,
	.strip = bun__strip,
	.fall_back = bun__fall_back,
	.programs = STR_LIST("bun", "bunx"),
};
