/* SPDX-License-Identifier: GPL-2.0-only */
/* V8's switches and files, for the recorder and the guard alike. */
#ifndef LIVEPERF_RUNTIME_V8_SWITCHES_H
#define LIVEPERF_RUNTIME_V8_SWITCHES_H

#include "base/str-list.h"
#include "runtime/conditions.h"

/* The start of the name of each directory that the guard makes for a dump. */
#define V8_DUMP_DIR "/tmp/liveperf-jit-"

/* The versions whose frames are read from outside, on x86-64. */
#define FIRST_READ_V8 11
#define LAST_READ_V8  14
#define READ_NODES    "Node.js 20 to 26"

static inline bool v8__is_read(unsigned long major, unsigned long minor)
{
	return major <= LAST_READ_V8 &&
	       (major > FIRST_READ_V8 || (major == FIRST_READ_V8 && minor >= 3));
}

/*
 * Returns whether @word has V8 write its log. An application's --log-level or --profile does not.
 */
static inline bool v8__is_log_switch(const char *word)
{
	const char *name = word + strspn(word, "-");
	const char *rest = name == word		     ? NULL :
			   !strncmp(name, "prof", 4) ? name + 4 :
			   !strncmp(name, "log", 3)  ? name + 3 :
						       NULL;

	return rest && (!*rest || !strncmp(rest, "file", 4) ||
			(strchr("-_=", *rest) && strncmp(rest + 1, "level", 5)));
}

/* Without the guard, V8 puts its dump and its log in the working directory, and its map in /tmp. */
static inline bool v8__can_write_files(void)
{
	return can_create_files(".") && can_create_files("/tmp");
}

#endif
