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
#include <stdlib.h>

#include "base/str-list.h"
#include "runtime/conditions.h"
#include "runtime/guard/protocol.h"

#define __weak	   __attribute__((weak))
#define __exported __attribute__((visibility("default")))

/* Before glibc 2.34 it is in a library that few programs have. */
#pragma weak dlsym

/* The function that one of ours stands in front of; or NULL. */
#define find_next(function) ((typeof(&(function)))(dlsym ? dlsym(RTLD_NEXT, #function) : NULL))

/* An LD_PRELOAD of only this and the guard is removed as soon as it has done its work. */
#define JUST_THIS_ONCE "::"

#define OWN_DESCRIPTORS "/proc/self/fd"

#define MAX_FALLBACK 256

/* A runtime's part of the guard, in its inside/guard.c. Any member may be NULL. */
struct guard_ops {
	/* Runs before main() in every process, and acts only if that is of this runtime. */
	void (*start)(const char *const *args);
	/* Takes out of @env, in place, all that the recorder or start() has added. */
	void (*strip)(char **env);
	/* The variable whose text strip() changes, and which gets the fallback. */
	const char *variable;
	/*
	 * The next program cannot load the guard. Returns switches that are safe to leave to it, of
	 * less than MAX_FALLBACK bytes, or NULL. This may be the child of a vfork.
	 */
	const char *(*fall_back)(char *const *env);
	/* The names of the programs that get their switches from the guard alone. */
	const char *const *programs;
};

/* A runtime that needs no part in the guard leaves its symbol undefined. */
#define GUARD_DECLARATION(NAME, folder) \
	extern const struct guard_ops folder##_guard __attribute__((weak, visibility("hidden")));
RUNTIME_TABLE(GUARD_DECLARATION)

/* Never NULL. */
const struct guard_ops *guard__ops(enum runtime runtime);

/* The guard's own, as LD_PRELOAD has it, or empty if it is not there. It is set before main(). */
extern char guard_path[PATH_MAX];

/* Only glibc has it. */
extern char gnu_get_libc_version[] __weak;

void guard__report(enum runtime runtime, unsigned int note);
/* Runs each runtime's strip(). */
void guard__strip(char **env);
void guard__prepare_exec(void);
void guard__prepare_marker(void);

/* Returns whether the loaded file around the address @inside has these @size bytes. */
bool loaded_file__has(const void *inside, const char *bytes, size_t size);
/* Returns whether a file of options has any of @parts, or cannot be looked into. */
bool option_file__may_have(const char *path, const char *const *parts);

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
/* Puts @options before the user's own in this process, which therefore win. It allocates. */
void env__prepend(const char *name, const char *options, char separator);
/* Returns whether the variable @name of this process contains any of @parts. */
bool env__has(const char *name, const char *const *parts);

static inline bool guard__reads_vms(void)
{
	return env__find(environ, READS_VMS);
}

#endif
