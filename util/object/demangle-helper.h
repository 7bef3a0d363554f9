/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs libiberty in a child process, which has a very large stack and little time for each name. If
 * it dies of a name, that name stays mangled. The child is forked when it is first needed, serves
 * every thread in turn, and ends when it has been idle for a while.
 */
#ifndef LIVEPERF_OBJECT_DEMANGLE_HELPER_H
#define LIVEPERF_OBJECT_DEMANGLE_HELPER_H

#include "object/demangle-library.h"

/* As mangled__expand(), for any name. Safe across threads. */
char *mangled__expand_apart(const struct mangled *mangled);
/* Forks it now. After a fork, each page of the heap so far faults when it is next written. */
void demangle_helper__start_early(void);

#endif
