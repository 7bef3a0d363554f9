/* SPDX-License-Identifier: GPL-2.0-only */
/* The switches of Node.js, for the recorder and the guard alike. */
#ifndef LIVEPERF_RUNTIME_NODE_SWITCHES_H
#define LIVEPERF_RUNTIME_NODE_SWITCHES_H

#include "runtime/guard/protocol.h"
#include "runtime/v8/switches.h"

/* The guard knows ours by their text, so this is not the order that users are told to write. */
#define NODE_SWITCHES "--perf-prof --interpreted-frames-native-stack --perf-basic-prof"

enum node_note {
	NODE_UNWRITABLE = FIRST_GUARD_NOTE,
	NODE_REFUSES,
	NODE_ENV_FILE,
	NODE_OLD,
	NODE_TOO_OLD,
	NODE_NOEXEC,
	NODE_HIDDEN,
};

/* A word after an option may be its value, unless it is a script and the option loads none. */
static inline bool node__is_value_of(const char *option, const char *word)
{
	const char *suffix = strrchr(word, '.') ?: "";
	bool is_script = strstr(suffix, "js") || strstr(suffix, "ts");

	if (*option != '-' || strchr(option, '=') || !strncmp(option, "--no-", 5))
		return false;
	return !is_script || strstr(suffix, "json") || strstr(option, "require") ||
	       strstr(option, "import") || strstr(option, "loader") || strstr(option, "eval") ||
	       strlen(option) == 2;
}

/*
 * Returns whether @args, which start with the program, have a switch for V8's log before the
 * script.
 */
static inline bool node__asks_for_log(const char *const *args)
{
	for (; args[0] && args[1] && strcmp(args[1], "--"); args++) {
		if (*args[1] != '-' && !node__is_value_of(args[0], args[1]))
			break;
		if (v8__is_log_switch(args[1]))
			return true;
	}
	return false;
}

#endif
