// SPDX-License-Identifier: GPL-2.0-only
/* Gives Deno its switches as it starts, if they are safe there. */
#include "runtime/v8/inside/guard.h"

#include "runtime/deno/switches.h"

#define MAX_PARENTS 32

/* Deno looks for the file in each directory from the working one up. */
static bool env_file_may_have_flags(const char *name)
{
	char path[PATH_MAX + MAX_PARENTS * sizeof("../")], *end = path;

	for (int up = 0; up < MAX_PARENTS && strlen(name) < PATH_MAX; up++) {
		stpcpy(end, name);
		if (option_file__may_have(path, STR_LIST("DENO_V8_FLAGS")))
			return true;
		end = stpcpy(end, "../");
	}
	return false;
}

/* The variable would win over the setting in such a file. */
static bool deno__has_flags_in_file(const char *const *args)
{
	for (; *args && !env__find(environ, "DENO_V8_FLAGS"); args++) {
		const char *name = deno__env_file(*args);

		if (name && env_file_may_have_flags(name))
			return true;
	}
	return false;
}

/* Under another name it is a compiled program, whose arguments are its own. */
static bool deno__is_subcommand(const char *const *args, const char *subcommand)
{
	const char *slash = *args ? strrchr(*args, '/') : NULL;

	return *args && !strcmp(slash ? slash + 1 : *args, "deno") && args[1] &&
	       !strcmp(args[1], subcommand);
}

/* Returns whether the script is certainly allowed to start any program. */
static bool deno__may_run_anything(const char *const *args)
{
	if (str_list__contains_any(args, STR_LIST("--deny-run")))
		return false;
	if (deno__is_subcommand(args, "eval"))
		return true;
	if (!deno__is_subcommand(args, "run"))
		return false;
	for (args += 2; *args && **args == '-'; args++) {
		if (str__is_any(*args, STR_LIST("-A", "--allow-all", "--allow-run")))
			return true;
	}
	return false;
}

static void deno__start(const char *const *args)
{
	struct v8_setup setup = { .variable = "DENO_V8_FLAGS",
				  .switches = DENO_SWITCHES,
				  .separator = ',' };

	/* Of the runtimes that take Node.js's add-ons, Deno alone exports nothing of V8. */
	if (!napi_create_function || v8_current_isolate || v8_version)
		return;
	/* That is a shell, which runs no JavaScript itself. */
	if (deno__is_subcommand(args, "task"))
		return;
	/* A script with limited permissions may start no program while this variable is set. */
	if (!deno__may_run_anything(args))
		env__remove(environ, "LD_PRELOAD", guard_path);
	setup.users_own = v8__is_switched_on(args, setup.variable);
	setup.drops_log = !setup.users_own && !deno__asks_for_log(args) &&
			  !deno__list_asks_for_log(env__value(environ, "DENO_V8_FLAGS"));
	if (setup.users_own)
		guard__report(RUNTIME_DENO, GUARD_USERS_OWN);
	if (!v8_setup__can_write(&setup))
		guard__report(RUNTIME_DENO, DENO_UNWRITABLE);
	else if (deno__has_flags_in_file(args))
		guard__report(RUNTIME_DENO, DENO_ENV_FILE);
	else if (!v8_setup__can_mark_dump(&setup))
		guard__report(RUNTIME_DENO, DENO_NOEXEC);
	else
		v8__switch_on(&setup);
}

static void deno__strip(char **env)
{
	env__remove(env, "DENO_V8_FLAGS", DENO_SWITCHES);
}

static const char *deno__fall_back(char *const *env __attribute__((unused)))
{
	guard__report(RUNTIME_DENO, DENO_HIDDEN);
	return NULL;
}

const struct guard_ops deno_guard = {
	.start = deno__start,
	.strip = deno__strip,
	.variable = "DENO_V8_FLAGS",
	.fall_back = deno__fall_back,
	.programs = STR_LIST("deno"),
};
