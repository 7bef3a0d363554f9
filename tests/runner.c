// SPDX-License-Identifier: GPL-2.0-only
#include "tests/runner.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/str.h"

#define DEFAULT_SECONDS 300

extern const struct test_suite *const __start_test_suites[], *const __stop_test_suites[];

void test__fail(const char *file, int line, const char *format, ...)
{
	va_list args;

	fflush(stdout);
	fprintf(stderr, "%s:%d: ", file, line);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	_exit(1);
}

void test__skip(const char *format, ...)
{
	va_list args;

	fflush(stdout);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	_exit(TEST_SKIP_STATUS);
}

/*
 * A script's second line names the suite. Each function test_some_name() is the case "some name",
 * and a line "# timeout: SECONDS" sets the limit of the cases below it.
 */
static void runner__add_script(struct runner *runner, const char *path)
{
	struct runner_suite *suite;
	int seconds = DEFAULT_SECONDS;
	struct buf text = { 0 };
	str_vec lines = { 0 };

	if (!file__read(path, 1 << 20, &text))
		str__split(buf__str(&text), "\n", &runner->arena, &lines);
	suite = vec__add(&runner->suites);
	path = arena__strdup(&runner->arena, path);
	suite->name = lines.nr > 1 && str__starts(lines.items[1], "# ") ? lines.items[1] + 2 : path;
	vec__for_each(line, &lines) {
		size_t len = strcspn(*line, "( ");
		char *name;

		if (str__starts(*line, "# timeout: "))
			seconds = (int)strtol(*line + strlen("# timeout: "), NULL, 10);
		if (!str__starts(*line, "test_") ||
		    !str__starts(*line + len + strspn(*line + len, " "), "()"))
			continue;
		name = arena__strndup(&runner->arena, *line + strlen("test_"),
				      len - strlen("test_"));
		for (char *c = name; (c = strchr(c, '_'));)
			*c = ' ';
		vec__push(&suite->cases,
			  (struct runner_case){ name, NULL, path,
						arena__strndup(&runner->arena, *line, len),
						seconds });
	}
	vec__exit(&lines);
	buf__exit(&text);
}

static void runner__add_scripts(struct runner *runner, const char *resource)
{
	__autofree char *dir = paths__resource(resource);
	glob_t scripts;

	if (!dir || glob(arena__printf(&runner->arena, "%s/*.sh", dir), 0, NULL, &scripts))
		return;
	for (size_t i = 0; i < scripts.gl_pathc; i++)
		runner__add_script(runner, scripts.gl_pathv[i]);
	globfree(&scripts);
}

void runner__init(struct runner *runner, bool guest)
{
	struct utsname system;

	*runner = (struct runner){ 0 };
	for (const struct test_suite *const *entry = __start_test_suites;
	     !guest && entry != __stop_test_suites; entry++) {
		struct runner_suite *suite = vec__add(&runner->suites);

		suite->name = (*entry)->name;
		for (size_t i = 0; i < (*entry)->nr_cases; i++) {
			const struct test_case *test = &(*entry)->cases[i];

			vec__push(&suite->cases, (struct runner_case){ test->name, test->run, NULL,
								       NULL, DEFAULT_SECONDS });
		}
	}
	runner__add_scripts(runner, guest ? "tests/shell/guest" : "tests/shell");
	if (guest && !uname(&system))
		runner__add_scripts(runner, arena__printf(&runner->arena, "tests/shell/guest/%s",
							  system.machine));
}

void runner__exit(struct runner *runner)
{
	vec__for_each(suite, &runner->suites)
		vec__exit(&suite->cases);
	vec__exit(&runner->suites);
	arena__exit(&runner->arena);
}

static _Noreturn void runner_case__child(const struct runner_case *test, const char *dir, int log)
{
	const char *home = getenv("HOME");
	char *self = paths__self();

	setpgid(0, 0);
	if (chdir(dir) || !freopen("/dev/null", "r", stdin) || dup2(log, STDOUT_FILENO) < 0 ||
	    dup2(log, STDERR_FILENO) < 0)
		_exit(1);
	setenv("PERF", self, 1);
	free(self);
	if (home)
		setenv("REAL_HOME", home, 0);
	setenv("HOME", dir, 1);
	unsetenv("XDG_CACHE_HOME");
	unsetenv("PERF_BUILDID_DIR");
	unsetenv("PERF_CONFIG");
	setenv("PERF_CONFIG_NOSYSTEM", "1", 1);
	unsetenv("DEBUGINFOD_URLS");
	if (test->run) {
		test->run();
		exit(0); /* not _exit(), so that the leak checker runs */
	}
	execlp("bash", "bash", test->script, test->function, NULL);
	test__skip("bash is not installed");
}

/* Not nftw(FTW_MOUNT), which takes every file in an overlay for a mount and leaves it. */
static void remove_tree(char *dir)
{
	char *argv[] = { "rm", "-rf", "--one-file-system", dir, NULL };
	pid_t pid;

	if (!posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ))
		waitpid(pid, NULL, 0);
}

/* Whether @pid ended in time. It stays a zombie, so that its group's id cannot be reused. */
static bool wait_for(pid_t pid, int seconds)
{
	u64 deadline = clock__now_ns() + seconds * NSEC_PER_SEC;

	do {
		siginfo_t info = { 0 };

		if (!waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) && info.si_pid)
			return true;
		usleep(3000);
	} while (clock__now_ns() < deadline);
	return false;
}

enum test_result runner_case__run(const struct runner_case *test, struct buf *output)
{
	char dir[4096];
	int status = 0, log = file__open_scratch();
	bool in_time;
	pid_t pid;

	snprintf(dir, sizeof(dir), "%s/liveperf-test-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	fflush(NULL);
	if (log < 0 || fcntl(log, F_SETFL, O_APPEND) || !mkdtemp(dir) || (pid = fork()) < 0) {
		buf__printf(output, "cannot start the test in %s: %m\n", dir);
		return TEST_FAILED;
	}
	if (!pid)
		runner_case__child(test, dir, log);

	in_time = wait_for(pid, test->seconds);
	kill(-pid, SIGKILL); /* and whatever it left running */
	waitpid(pid, &status, 0);
	remove_tree(dir);
	lseek(log, 0, SEEK_SET);
	file__read_fd(log, 1 << 24, output);
	close(log);

	if (!in_time)
		buf__printf(output, "stopped at the limit of %d seconds\n", test->seconds);
	else if (WIFSIGNALED(status))
		buf__printf(output, "killed by signal %d\n", WTERMSIG(status));
	else if (WEXITSTATUS(status) == TEST_SKIP_STATUS)
		return TEST_SKIPPED;
	return status ? TEST_FAILED : TEST_OK;
}
