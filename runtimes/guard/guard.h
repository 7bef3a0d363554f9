/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * record --jit preloads the guard into every process of its command. Whether a switch is safe
 * depends on where and how a runtime starts, which is known only then. So the guard sets switches
 * in a runtime's own process, and keeps them from all others.
 *
 * It runs inside other people's programs. So it prints nothing, asks for no version of any symbol,
 * which lets any C library load it, and allocates only in a runtime.
 */
#ifndef LIVEPERF_RUNTIMES_GUARD_GUARD_H
#define LIVEPERF_RUNTIMES_GUARD_GUARD_H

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

/* Set before main(), and never again. */
struct guard {
	char path[PATH_MAX]; /* its own, as LD_PRELOAD has it; empty if it is not there */
	/* What it gives a JVM. The agent's option tells that from the user's own setting. */
	char jvm_switches[PATH_MAX + 128];
	bool gave_node_switches, moves_node_dump, drops_node_log;
};

extern struct guard guard;

void guard__report(enum guard_report what);
/* Takes out of @env, in place, all that the recorder or the guard added for Node.js and the JVM. */
void guard__strip(char **env);
void guard__prepare_exec(void);
void guard__prepare_files(void);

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
