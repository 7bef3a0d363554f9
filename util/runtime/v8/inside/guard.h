/* SPDX-License-Identifier: GPL-2.0-only */
/* The guard keeps the files that the switches make V8 write out of the working directory. */
#ifndef LIVEPERF_RUNTIME_V8_INSIDE_GUARD_H
#define LIVEPERF_RUNTIME_V8_INSIDE_GUARD_H

#include "runtime/guard/guard.h"
#include "runtime/v8/switches.h"

/* Node.js exports all of V8. Runtimes that only imitate Node.js do not have this. */
const char *v8_version(void) __asm__("_ZN2v82V810GetVersionEv") __weak;

/* Node.js, Deno and Bun all take Node.js's add-ons. Bun imitates this part of V8 for them. */
extern char napi_create_function[] __weak;
extern char v8_current_isolate[] __asm__("_ZN2v87Isolate10GetCurrentEv") __weak;

/* How the guard has switched V8 on. The strings are constants. */
struct v8_setup {
	const char *variable, *switches;
	char separator;
	bool users_own; /* the user has asked for its files too, so they stay where V8 puts them */
	bool drops_log;
};

/* Returns whether @args or @variable have one of V8's switches for perf. */
bool v8__is_switched_on(const char *const *args, const char *variable);
/* If V8 cannot write its files, it dies or logs to standard output. */
bool v8_setup__can_write(const struct v8_setup *setup);
/* V8 aborts if its dump can have neither a marker nor a stand-in. */
bool v8_setup__can_mark_dump(const struct v8_setup *setup);

/*
 * Adds the switches to this process's environment, until V8 has read them. Call it before main().
 */
void v8__switch_on(const struct v8_setup *setup);

#endif
