// SPDX-License-Identifier: GPL-2.0-only
/* Gives Node.js its switches as it starts, if they are safe there. */
#include "runtime/v8/inside/guard.h"

#include "runtime/node/switches.h"

/* For a Node.js that lacks one of NODE_SWITCHES. */
#define OLD_SWITCHES "--perf-prof --perf-basic-prof"

/* Every Node.js with this V8 or a later one takes all our switches, and is spared the search. */
#define V8_OF_NODE_14 8

extern char node_module_register[] __weak, v8dbg_SmiTag[] __weak;

/* Returns whether this Node.js allows @option in NODE_OPTIONS. */
static bool node__takes(const char *option)
{
	return leading_number(v8_version()) >= V8_OF_NODE_14 ||
	       loaded_file__has(node_module_register, option, strlen(option) + 1);
}

static bool node__has(const char *const *args, const char *const *parts)
{
	return str_list__contains_any(args, parts) || env__has("NODE_OPTIONS", parts);
}

/* The variable would win over the setting in such a file. */
static bool node__has_options_in_file(const char *const *args)
{
	for (; *args && !env__find(environ, "NODE_OPTIONS"); args++) {
		const char *equals = strchr(*args, '='), *path = equals ? equals + 1 : args[1];

		if (!strncmp(*args, "--env-file", strlen("--env-file")) && path &&
		    option_file__may_have(path, STR_LIST("NODE_OPTIONS")))
			return true;
	}
	return false;
}

static const char *node__switches(const char *const *args)
{
	static const char interpreted[] = "--interpreted-frames-native-stack";

	if (node__takes(interpreted))
		return NODE_SWITCHES;
	if (!str_list__contains_any(args, STR_LIST(interpreted)))
		guard__report(RUNTIME_NODE, NODE_OLD);
	return OLD_SWITCHES;
}

static bool node__is_read(void)
{
#ifdef __x86_64__
	const char *version = v8_version(), *dot = strchr(version, '.');

	return guard__reads_vms() && v8dbg_SmiTag && dot &&
	       v8__is_read(leading_number(version), leading_number(dot + 1));
#else
	return false;
#endif
}

static void node__start(const char *const *args)
{
	struct v8_setup setup = { .variable = "NODE_OPTIONS", .separator = ' ' };

	if (!node_module_register || !v8_version)
		return;
	setup.users_own = v8__is_switched_on(args, setup.variable);
	setup.drops_log = !setup.users_own && !node__asks_for_log(args) &&
			  !env__has("NODE_OPTIONS", STR_LIST("--prof", "--log"));
	if (setup.users_own)
		guard__report(RUNTIME_NODE, GUARD_USERS_OWN);
	if (node__is_read() && !setup.users_own)
		return;
	if (!v8_setup__can_write(&setup)) {
		guard__report(RUNTIME_NODE, NODE_UNWRITABLE);
	} else if (node__has(args, STR_LIST("--jitless", "--snapshot-blob", "--build-snapshot"))) {
		guard__report(RUNTIME_NODE, NODE_REFUSES);
	} else if (node__has_options_in_file(args)) {
		guard__report(RUNTIME_NODE, NODE_ENV_FILE);
	} else if (!v8_setup__can_mark_dump(&setup)) {
		guard__report(RUNTIME_NODE, NODE_NOEXEC);
	} else if (!node__takes("--perf-prof") || !node__takes("--perf-basic-prof")) {
		if (!setup.users_own)
			guard__report(RUNTIME_NODE, NODE_TOO_OLD);
	} else {
		setup.switches = node__switches(args);
		v8__switch_on(&setup);
	}
}

static void node__strip(char **env)
{
	env__remove(env, "NODE_OPTIONS", NODE_SWITCHES);
}

static const char *node__fall_back(char *const *env __attribute__((unused)))
{
	if (v8__can_write_files() && !is_noexec("."))
		return NODE_SWITCHES;
	guard__report(RUNTIME_NODE, NODE_HIDDEN);
	return NULL;
}

const struct guard_ops node_guard = {
	.start = node__start,
	.strip = node__strip,
	.variable = "NODE_OPTIONS",
	.fall_back = node__fall_back,
	.programs = STR_LIST("node", "nodejs"),
};
