/* SPDX-License-Identifier: GPL-2.0-only */
/* For C suites that compile programs and ask other tools about them. Commands are for /bin/sh. */
#ifndef LIVEPERF_TESTS_PROGRAMS_H
#define LIVEPERF_TESTS_PROGRAMS_H

#include "base/alloc.h"
#include "tests/tests.h"

/* Skips the case unless each of the blank-separated @programs is installed. */
void test__need(const char *programs);

/* These fail the case unless the command succeeds. $WORKLOADS names tests/workloads. */
__printf(1, 2) void test__run(const char *format, ...);
/* Its standard output, to be freed. */
__printf(1, 2) char *test__output(const char *format, ...);

/* Compiler flags that keep the tree's path and the test's out of what seeded damage is done to. */
#define SAME_ANYWHERE "-ffile-prefix-map=\"$WORKLOADS\"=. -ffile-prefix-map=\"$PWD\"=."

#endif
