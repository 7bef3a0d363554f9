/* SPDX-License-Identifier: GPL-2.0-only */
/* The language runtimes that we know: how to tell them, and what makes their code visible. */
#ifndef LIVEPERF_RUNTIME_RUNTIME_H
#define LIVEPERF_RUNTIME_RUNTIME_H

#include "base/types.h"

enum runtime {
	RUNTIME_NODE,
	RUNTIME_JVM,
	RUNTIME_DOTNET,
	RUNTIME_ERLANG,
	RUNTIME_JULIA,
	RUNTIME_PHP,
	RUNTIME_RUBY,
	RUNTIME_LUAJIT,
	RUNTIME_PYPY,
	RUNTIME_PYTHON,
	NR_RUNTIMES,
};

/* The runtime whose program or library is at @path, or NR_RUNTIMES. */
enum runtime runtime__of_file(const char *path);
const char *runtime__name(enum runtime runtime);
/* How to get names for its code, as a clause. */
const char *runtime__remedy(enum runtime runtime);

#endif
