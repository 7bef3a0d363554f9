// SPDX-License-Identifier: GPL-2.0-only
/*
 * replay CORPUS [TARGET...]: runs each file in CORPUS/TARGET through that target, without
 * libFuzzer. With no TARGET it runs them all.
 *
 * An input named seed-* has to be understood, and is also tried cut short and with bytes changed.
 * The other inputs once found a fault, and only have to be survived.
 */
#include <glob.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/str.h"
#include "tests/fuzz/targets.h"
#include "tests/tests.h"

#define MUTATIONS      100
#define MAX_INPUT_SIZE (1 << 20)
#define MAX_SECONDS    300

struct totals {
	unsigned int passed, failed;
};

/*
 * The copy has just @size bytes, so that ASan sees a read past them. @seed, if given, damages it.
 */
static bool run_on_copy(const struct fuzz_target *target, const struct buf *input, size_t size,
			u64 *seed)
{
	__autofree u8 *copy = xmemdup(input->data, size);

	for (int i = 0; seed && size && i < 3; i++)
		copy[test__random(seed, size)] =
			test__random(seed, 2) ? 0xff : test__random(seed, 256);
	return target->run((struct span){ copy, size });
}

static bool is_seed(const char *path)
{
	return str__starts(str__basename(path), "seed-");
}

static bool replay_file(const struct fuzz_target *target, const char *path, u64 *seed)
{
	struct buf input = { 0 };
	bool passed = !file__read(path, MAX_INPUT_SIZE, &input) &&
		      (run_on_copy(target, &input, input.len, NULL) || !is_seed(path));

	if (!passed)
		fprintf(stderr, "%s cannot be read, or is not understood\n", path);
	for (int round = 0; passed && is_seed(path) && round < MUTATIONS; round++)
		run_on_copy(target, &input, round % 4 ? input.len : test__random(seed, input.len),
			    seed);
	buf__exit(&input);
	return passed;
}

static bool replay_folder(const struct fuzz_target *target, const char *corpus)
{
	__autofree char *pattern = xasprintf("%s/%s/*", corpus, target->name);
	bool passed = true, seeded = false;
	glob_t inputs = { 0 };
	u64 seed = 1;

	glob(pattern, 0, NULL, &inputs);
	for (size_t i = 0; passed && i < inputs.gl_pathc; i++) {
		seeded |= is_seed(inputs.gl_pathv[i]);
		passed = replay_file(target, inputs.gl_pathv[i], &seed);
	}
	globfree(&inputs);
	if (!seeded)
		fprintf(stderr, "%s/%s has no file named seed-*\n", corpus, target->name);
	return passed && seeded;
}

/* What the targets print on standard error goes to @log. */
static bool replay_in_child(const struct fuzz_target *target, const char *corpus, int log)
{
	int status;
	pid_t pid;

	fflush(NULL);
	pid = fork();
	if (pid)
		return pid > 0 && waitpid(pid, &status, 0) == pid && !status;

	alarm(MAX_SECONDS);
	if (!freopen("/dev/null", "w", stdout) || dup2(log, STDERR_FILENO) < 0)
		_exit(1);
	exit(!replay_folder(target, corpus)); /* not _exit(), so that the leak checker runs */
}

static void replay(const struct fuzz_target *target, const char *corpus, struct totals *totals)
{
	int log = file__open_scratch();
	bool passed = replay_in_child(target, corpus, log);
	struct buf said = { 0 };

	printf("%-12s : %s\n", target->name, passed ? "Ok" : "FAILED!");
	if (passed) {
		totals->passed++;
	} else {
		totals->failed++;
		lseek(log, 0, SEEK_SET);
		file__read_fd(log, 1 << 24, &said);
		fputs(buf__str(&said), stdout);
	}
	buf__exit(&said);
	close(log);
}

int main(int argc, char **argv)
{
	struct totals totals = { 0 };

	if (argc < 2) {
		fprintf(stderr, "usage: %s CORPUS [TARGET...]\n", argv[0]);
		return 1;
	}
	/* Nothing of the user's may change the results. */
	setenv("PERF_CONFIG", "/dev/null", 1);
	setenv("PERF_BUILDID_DIR", "/dev/null", 1);
	unsetenv("DEBUGINFOD_URLS");

	for (const struct fuzz_target *target = fuzz_targets; argc == 2 && target->name; target++)
		replay(target, argv[1], &totals);
	for (int i = 2; i < argc; i++) {
		const struct fuzz_target *target = fuzz_target__find(argv[i]);

		if (!target) {
			fprintf(stderr, "there is no target named %s\n", argv[i]);
			return 1;
		}
		replay(target, argv[1], &totals);
	}
	printf("%u passed, %u failed, 0 skipped\n", totals.passed, totals.failed);
	return totals.failed > 0;
}
