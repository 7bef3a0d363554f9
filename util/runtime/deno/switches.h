/* SPDX-License-Identifier: GPL-2.0-only */
/* Deno's switches, for the recorder and the guard alike. */
#ifndef LIVEPERF_RUNTIME_DENO_SWITCHES_H
#define LIVEPERF_RUNTIME_DENO_SWITCHES_H

#include "runtime/guard/protocol.h"
#include "runtime/v8/switches.h"

/* Deno does not start with a switch that its V8 lacks, and every V8 of Deno's has these. */
#define DENO_SWITCHES "--perf-prof,--interpreted-frames-native-stack,--perf-basic-prof"

enum deno_note {
	DENO_UNWRITABLE = FIRST_GUARD_NOTE,
	DENO_ENV_FILE,
	DENO_NOEXEC,
	DENO_HIDDEN,
};

/* Returns whether a list of V8's switches, with commas between them, has V8 write its log. */
static inline bool deno__list_asks_for_log(const char *list)
{
	for (const char *word = list; word; word = strchr(word, ',')) {
		char start[sizeof("--log-level")] = "";

		word += *word == ',';
		for (size_t i = 0; i + 1 < sizeof(start) && word[i] && word[i] != ','; i++)
			start[i] = word[i];
		if (v8__is_log_switch(start))
			return true;
	}
	return false;
}

/*
 * If @word is the option that loads variables from a file, returns that file's name. Or else NULL.
 */
static inline const char *deno__env_file(const char *word)
{
	if (str__is_any(word, STR_LIST("--env-file", "--env")))
		return ".env";
	if (!strncmp(word, "--env-file=", strlen("--env-file=")) ||
	    !strncmp(word, "--env=", strlen("--env=")))
		return strchr(word, '=') + 1;
	return NULL;
}

static inline bool deno__asks_for_log(const char *const *args)
{
	static const char option[] = "--v8-flags=";

	for (; *args; args++) {
		if (!strncmp(*args, option, strlen(option)) &&
		    deno__list_asks_for_log(*args + strlen(option)))
			return true;
	}
	return false;
}

#endif
