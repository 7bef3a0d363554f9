/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the suites and runs one case in a process of its own. */
#ifndef LIVEPERF_TESTS_RUNNER_H
#define LIVEPERF_TESTS_RUNNER_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/vec.h"
#include "tests/tests.h"

/* A C function, or a function of a shell script. */
struct runner_case {
	const char *name;
	void (*run)(void);
	const char *script, *function;
	int seconds;
};

struct runner_suite {
	const char *name;
	VEC(struct runner_case) cases;
};

struct runner {
	VEC(struct runner_suite) suites;
	struct arena arena;
};

enum test_result {
	TEST_OK,
	TEST_FAILED,
	TEST_SKIPPED,
};

/* With @guest, finds only the suites that need a kernel of their own: tests/shell/guest. */
void runner__init(struct runner *runner, bool guest);
void runner__exit(struct runner *runner);

/* Runs @test and appends what it printed to @output. */
enum test_result runner_case__run(const struct runner_case *test, struct buf *output);

#endif
