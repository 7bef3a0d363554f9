// SPDX-License-Identifier: GPL-2.0-only
/* What is not ours goes to a plugin on the PATH, or to the system's perf. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/str.h"
#include "builtin/builtin.h"

/* Names the command that is being handed on, so that a copy of us or a wrapper cannot loop. */
#define HANDED_ON "LIVEPERF_HANDED_ON"

static void try_exec(const char *dir, const char *name, const char **argv, const char *mark)
{
	char *path = xasprintf("%s/%s", dir, name);
	struct stat self, other;

	if (dir[0] == '/' && !stat(path, &other) && S_ISREG(other.st_mode) &&
	    (stat("/proc/self/exe", &self) || self.st_dev != other.st_dev ||
	     self.st_ino != other.st_ino)) {
		argv[0] = path;
		setenv(HANDED_ON, mark, 1);
		execv(path, (char **)argv);
	}
	free(path);
}

/* Returns only if there is nothing to run. */
static void exec_other(const char **argv)
{
	const char *command = *argv++, *handed = getenv(HANDED_ON);
	struct arena arena = { 0 };
	str_vec dirs = { 0 }, args = { 0 };
	u64 tried = 0;

	/* Its value is "COMMAND:N", where N candidates have already led back here. */
	if (handed && str__starts(handed, command) && handed[strlen(command)] == ':')
		str__to_u64(handed + strlen(command) + 1, &tried);
	str__split(getenv("PATH") ?: "", ":", &arena, &dirs);
	vec__push(&dirs, "/usr/bin");
	vec__push(&args, NULL);
	vec__push(&args, command);
	do
		vec__push(&args, *argv);
	while (*argv++);

	for (size_t i = tried; !strchr(command, '/') && i < 2 * dirs.nr; i++) {
		const char *mark = arena__printf(&arena, "%s:%zu", command, i + 1);

		args.items[1] = command;
		if (i < dirs.nr)
			try_exec(dirs.items[i], arena__printf(&arena, "perf-%s", command),
				 args.items + 1, mark);
		else
			try_exec(dirs.items[i - dirs.nr], "perf", args.items, mark);
	}
	vec__exit(&dirs);
	vec__exit(&args);
	arena__exit(&arena);
}

int builtin__hand_on(const char **argv, const char *use)
{
	exec_other(argv);
	return builtin__fail(
		"%s %s is left to the system's perf, and there is none; install linux-perf",
		argv[0], use);
}

int builtin__run_external(const char **argv)
{
	const char *command = argv[0];

	exec_other(argv);
	return builtin__fail(
		"'%s' is not a command here, and no perf-%s or other perf is on the PATH; see '%s --help'",
		command, command, builtin__name());
}
