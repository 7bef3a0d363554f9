/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * record --jit preloads the guard into every process of its command. Whether a switch is safe
 * depends on where and how a runtime starts, which is known only then. So the guard sets switches
 * in a runtime's own process, and keeps them from all others.
 *
 * It runs inside other people's programs. So it prints nothing, and allocates only in a runtime. So
 * that any C library can load it, it asks for no version of any symbol, and uses only those in
 * tests/shell/lib/libc-symbols.txt.
 */
#ifndef LIVEPERF_RUNTIME_GUARD_GUARD_H
#define LIVEPERF_RUNTIME_GUARD_GUARD_H

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "format/jit-guard.h"

#define __weak	   __attribute__((weak))
#define __exported __attribute__((visibility("default")))

/* Before glibc 2.34 it is in a library that few programs have. */
#pragma weak dlsym

/* The function that one of ours stands in front of; or NULL. */
#define find_next(function) ((typeof(&(function)))(dlsym ? dlsym(RTLD_NEXT, #function) : NULL))

/* An LD_PRELOAD of only this and the guard is removed as soon as it has done its work. */
#define JUST_THIS_ONCE "::"

#define JVM_FALLBACK JVM_FRAME_POINTER " " JVM_MAP_SWITCHES

/* For a Node.js that lacks the third of NODE_SWITCHES. */
#define OLD_NODE_SWITCHES "--perf-prof --perf-basic-prof"

#define OWN_DESCRIPTORS "/proc/self/fd"

/* It is there only in Node.js. */
extern char node_module_register[] __weak;

/* Set before main(), and never again. */
struct guard {
	char path[PATH_MAX]; /* its own, as LD_PRELOAD has it; empty if it is not there */
	/* What it gives a JVM. The agent's option tells that from the user's own setting. */
	char jvm_switches[PATH_MAX + 128];
	const char *node_switches; /* what it gave this process, or NULL */
	bool moves_node_dump, drops_node_log;
};

extern struct guard guard;

void guard__report(enum guard_report what);
/* Takes out of @env, in place, all that the recorder or the guard added for Node.js and the JVM. */
void guard__strip(char **env);
void guard__prepare_exec(void);
void guard__prepare_files(void);
void guard__prepare_marker(void);

/* Whether this Node.js allows @option in NODE_OPTIONS. */
bool node__takes(const char *option);
/* Whether the emulator that the program at the path @erlexec starts takes ERLANG_SWITCHES. */
bool erlang__has_jit(const char *erlexec);

/* From glibc 2.38 on, its headers turn strtol() into a symbol that no earlier one has. */
static inline unsigned long leading_number(const char *text)
{
	unsigned long number = 0;

	for (; *text >= '0' && *text <= '9'; text++)
		number = number * 10 + (*text - '0');
	return number;
}

/*
 * An environment is a NULL-terminated list of writable settings. A shell has a getenv() and a
 * setenv() of its own, which do not work before its main().
 */
char **env__find(char *const *env, const char *name);
/* "" if it is not set. */
const char *env__value(char *const *env, const char *name);
void env__unset(char **env, const char *name);
/* Removes @words and a separator, and the setting if that was all. False if they are not there. */
bool env__remove(char **env, const char *name, const char *words);

#endif
