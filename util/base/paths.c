// SPDX-License-Identifier: GPL-2.0-only
#include "base/paths.h"

#include <unistd.h>

#include "base/file.h"

char *paths__self(void)
{
	return realpath("/proc/self/exe", NULL) ?: xstrdup(program_invocation_name);
}

char *paths__resource(const char *name)
{
	/* A directory counts only if its witness is there. Both are relative to the program. */
	static const struct {
		const char *dir, *witness;
	} roots[] = {
		{ .dir = "", .witness = "Makefile.perf" }, /* ./perf */
		{ .dir = "/build/release", .witness = "Makefile.perf" },
		{ .dir = "", .witness = "own-resources" },		 /* make O=dir */
		{ .dir = "/../release", .witness = "shared-resources" }, /* make SANITIZE=name */
		{ .dir = "/../..", .witness = "../../Makefile.perf" },	 /* either, in build/ */
		{ .dir = "/../lib/liveperf", .witness = "../lib/liveperf" }, /* installed */
	};
	char *dir = paths__self(), *slash = strrchr(dir, '/'), *found = NULL;

	if (slash)
		*slash = '\0';
	for (size_t i = 0; !found && i < ARRAY_SIZE(roots); i++) {
		char *witness = xasprintf("%s/%s", dir, roots[i].witness);
		char *path = xasprintf("%s%s/%s", dir, roots[i].dir, name);

		if (!access(witness, F_OK))
			found = realpath(path, NULL);
		free(witness);
		free(path);
	}
	free(dir);
	return found;
}

char *paths__cache_dir(const char *name)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	struct stat st;
	char *dir;

	if (cache && cache[0] == '/')
		dir = xasprintf("%s/liveperf/%s", cache, name);
	/* Under sudo HOME can be another user's, where root must leave nothing behind. */
	else if (home && home[0] == '/' && !stat(home, &st) && st.st_uid == geteuid())
		dir = xasprintf("%s/.cache/liveperf/%s", home, name);
	else
		return NULL;
	if (!file__make_dirs(dir, 0700) && !lstat(dir, &st) && S_ISDIR(st.st_mode) &&
	    st.st_uid == geteuid() && !(st.st_mode & 022))
		return dir;
	free(dir);
	return NULL;
}
