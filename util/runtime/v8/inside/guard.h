/* SPDX-License-Identifier: GPL-2.0-only */
/* The guard keeps the files that the switches make V8 write out of the working directory. */
#ifndef LIVEPERF_RUNTIME_V8_INSIDE_GUARD_H
#define LIVEPERF_RUNTIME_V8_INSIDE_GUARD_H

#include "runtime/guard/guard.h"
#include "runtime/v8/switches.h"

/* Node.js exports all of V8. Runtimes that only imitate Node.js do not have this. */
const char *v8_version(void) __asm__("_ZN2v82V810GetVersionEv") __weak;

/* How the guard has switched V8 on. The strings are constants. */
struct v8_setup {
	const char *variable, *switches;
	char separator;
	bool moves_dump, drops_log;
};

/*
 * Adds the switches to this process's environment, until V8 has read them. Call it before main().
 */
void v8__switch_on(const struct v8_setup *setup);

#endif
