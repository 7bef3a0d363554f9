/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The table of runtimes. A row names a folder of util/runtime, whose runtime.c defines
 * FOLDER_runtime (runtime/runtime.h), and whose inside/guard.c, if there is one, defines
 * FOLDER_guard (runtime/guard/guard.h).
 *
 * Where a process has the files of several, the earliest row is taken for its main runtime. So the
 * ones that other programs embed come last.
 */
#ifndef LIVEPERF_RUNTIME_TABLE_H
#define LIVEPERF_RUNTIME_TABLE_H

/* clang-format off */
#define RUNTIME_TABLE(row)	\
	row(NODE, node)		\
	row(DENO, deno)		\
	row(BUN, bun)		\
	row(JVM, jvm)		\
	row(DOTNET, dotnet)	\
	row(ERLANG, erlang)	\
	row(JULIA, julia)	\
	row(PHP, php)		\
	row(RUBY, ruby)		\
	row(LUAJIT, luajit)	\
	row(PYPY, pypy)		\
	row(PYTHON, python)
/* clang-format on */

#define RUNTIME_ENUMERATOR(NAME, folder) RUNTIME_##NAME,

enum runtime {
	RUNTIME_TABLE(RUNTIME_ENUMERATOR) NR_RUNTIMES,
	NO_RUNTIME = NR_RUNTIMES,
};

#define for_each_runtime(each) for (enum runtime each = 0; each < NR_RUNTIMES; each++)

/* A bit for each enum runtime. */
typedef unsigned int runtime_set;

_Static_assert(NR_RUNTIMES < 32, "a runtime_set has no more bits");

static inline runtime_set runtime_set__of(enum runtime runtime)
{
	return runtime == NO_RUNTIME ? 0 : 1U << runtime;
}

/* Returns the earliest row that is in @set, or NO_RUNTIME if it is empty. */
static inline enum runtime runtime_set__first(runtime_set set)
{
	return set ? (enum runtime)__builtin_ctz(set) : NO_RUNTIME;
}

#endif
