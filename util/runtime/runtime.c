// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/runtime.h"

#include <fnmatch.h>

#include "base/str.h"

/* No runtime has a longer name, and matching a long one can be slow. */
#define MAX_PROGRAM_NAME 40

#define RUNTIME_ROW(NAME, folder) [RUNTIME_##NAME] = &folder##_runtime,

static const struct runtime_ops *const runtimes[NR_RUNTIMES] = { RUNTIME_TABLE(RUNTIME_ROW) };

const struct runtime_ops *runtime__ops(enum runtime runtime)
{
	return runtimes[runtime];
}

#define RUNTIME_ID(NAME, folder) [RUNTIME_##NAME] = #folder,

const char *runtime__id(enum runtime runtime)
{
	static const char *const ids[NR_RUNTIMES] = { RUNTIME_TABLE(RUNTIME_ID) };

	return ids[runtime];
}

/* Extended globs are slow, and most names differ from one before its first wildcard. */
static bool matches_any(const char *name, const char *const *globs)
{
	for (; *globs; globs++) {
		if (!strncmp(name, *globs, strcspn(*globs, "*?+@![")) &&
		    !fnmatch(*globs, name, FNM_EXTMATCH))
			return true;
	}
	return false;
}

enum runtime runtime__of_file(const char *path)
{
	const char *name = str__basename(path);

	if (strlen(name) > MAX_PROGRAM_NAME)
		return NO_RUNTIME;
	for_each_runtime(runtime) {
		if (matches_any(name, runtimes[runtime]->programs))
			return runtime;
	}
	return NO_RUNTIME;
}
