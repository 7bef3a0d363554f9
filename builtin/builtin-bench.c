// SPDX-License-Identifier: GPL-2.0-only
/* perf bench: runs the cases in bench/, and is their stopwatch. */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/str.h"
#include "bpf/walk-trial.h"
#include "builtin/builtin.h"

/* Returns whether it succeeded. */
static bool run(const char **argv, bool silent, struct rusage *usage)
{
	int status;
	pid_t pid;

	fflush(stdout);
	pid = fork();
	if (!pid) {
		if (silent)
			dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
		execvp(argv[0], (char **)argv);
		_exit(127);
	}
	return pid > 0 && wait4(pid, &status, 0, usage) == pid && !status;
}

static int time_command(const char **argv)
{
	u64 start = clock__now_ns();
	struct rusage usage;

	if (!argv[0] || !run(argv, true, &usage))
		return builtin__fail("%s: it failed, so it has no time", argv[0] ?: "--time");
	printf("%.6f %ld\n", (double)(clock__now_ns() - start) / NSEC_PER_SEC, usage.ru_maxrss);
	return 0;
}

static int time_walk(pid_t pid)
{
	struct walk_timing timing;
	struct error err;

	if (walk_trial__run(pid, &timing, &err))
		return builtin__fail("process %d cannot be walked in BPF: %s", pid, err.text);
	printf("%u %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", timing.nr_frames, timing.sample_ns,
	       timing.passed_over_ns, timing.load_ns);
	return 0;
}

/* A case's second line says what it measures. */
static void describe_case(const char *name, const char *path)
{
	struct buf text = { 0 };
	const char *line =
		file__read(path, 1 << 20, &text) ? NULL : strstr(buf__str(&text), "\n# ");

	printf("%-12s %.*s\n", name, line ? (int)strcspn(line + 3, "\n") : 0, line ? line + 3 : "");
	buf__exit(&text);
}

static int run_cases(const char *dir, int argc, const char **argv, bool list)
{
	struct arena arena = { 0 };
	int status = 0;
	glob_t cases;

	for (int i = 0; i < argc && !status; i++) {
		if (access(arena__printf(&arena, "%s/%s.sh", dir, argv[i]), R_OK))
			status = builtin__fail(
				"no benchmark is called '%s'; '%s bench list' shows them", argv[i],
				builtin__name());
	}
	if (!status && !glob(arena__printf(&arena, "%s/*.sh", dir), 0, NULL, &cases)) {
		for (size_t i = 0; i < cases.gl_pathc; i++) {
			const char *base = str__basename(cases.gl_pathv[i]);
			const char *name =
				arena__strndup(&arena, base, strlen(base) - strlen(".sh"));
			bool wanted = !argc;

			for (int n = 0; n < argc; n++)
				wanted |= !strcmp(argv[n], name);
			if (wanted)
				describe_case(name, cases.gl_pathv[i]);
			if (wanted && !list &&
			    !run((const char *[]){ "bash", cases.gl_pathv[i], NULL }, false, NULL))
				status = builtin__fail("benchmark '%s' failed", name);
		}
		globfree(&cases);
	}
	arena__exit(&arena);
	return status;
}

/* perf's own benchmarks measure the kernel. */
static bool is_collection_of_perf(const char *word)
{
	static const char *const collections[] = { "breakpoint", "epoll",   "futex",
						   "internals",	 "mem",	    "numa",
						   "sched",	 "syscall", "uprobe" };

	for (size_t i = 0; word && i < ARRAY_SIZE(collections); i++) {
		if (!strcmp(word, collections[i]))
			return true;
	}
	return false;
}

int cmd_bench(int argc, const char **argv)
{
	const char *scale = NULL, *repeat = NULL;
	bool stopwatch = false, list;
	int walked = 0;
	const struct option options[] = {
		OPT_STRING('r', "repeat", &repeat, "n",
			   "take the median of n rounds, or more if they are short; 5 by default"),
		OPT_STRING('s', "scale", &scale, "percent", "shrink the workloads to this size"),
		OPT_BOOL(0, "time", &stopwatch,
			 "run the command after -- and print its seconds and peak KiB"),
		OPT_INT(0, "walk", &walked, "pid",
			"time BPF on a sleeping interpreter: frames, and ns to walk, pass over and load"),
		OPT_FOREIGN('f', "format", ARG_REQUIRED, "style",
			    "for the benchmarks of the system's perf"),
		OPT_END(),
	};
	const struct options_survey survey = options__survey(options, argc, argv);
	__autofree char *dir = paths__resource("bench");
	__autofree char *self = paths__self();
	u64 number;

	if (is_collection_of_perf(survey.first_word))
		return builtin__hand_on(argv, survey.first_word);
	argc = builtin__parse_options(options, "bench [<options>] [list | all | <name>...]", 0,
				      argc, argv);
	if (stopwatch)
		return time_command(argv);
	if (walked)
		return time_walk(walked);
	if ((scale && (str__to_u64(scale, &number) || !number)) ||
	    (repeat && (str__to_u64(repeat, &number) || !number)))
		return builtin__fail("--scale and --repeat take a whole number above 0");
	if (!dir)
		return builtin__fail(
			"the bench directory is missing; run from a checkout or reinstall");
	setenv("PERF", self, 1);
	if (scale)
		setenv("BENCH_SCALE", scale, 1);
	if (repeat)
		setenv("BENCH_REPEAT", repeat, 1);
	list = argc && !strcmp(argv[0], "list");
	if (list || (argc && !strcmp(argv[0], "all")))
		argc = 0;
	return run_cases(dir, argc, argv, list);
}
