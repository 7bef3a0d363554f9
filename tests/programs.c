// SPDX-License-Identifier: GPL-2.0-only
#include "tests/programs.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "base/paths.h"

static char *run(const char *format, va_list args)
{
	__autofree char *workloads = paths__resource("tests/workloads");
	__autofree char *command = NULL;
	struct buf out = { 0 };
	FILE *pipe;

	if (workloads)
		setenv("WORKLOADS", workloads, 1);
	CHECK(vasprintf(&command, format, args) >= 0);
	pipe = popen(command, "r");
	CHECK(pipe);
	CHECK_EQ(file__read_fd(fileno(pipe), 1 << 28, &out), 0);
	if (pclose(pipe))
		test__fail(__FILE__, __LINE__, "failed: %s\n%.2000s", command, buf__str(&out));
	return buf__str(&out);
}

char *test__output(const char *format, ...)
{
	va_list args;
	char *out;

	va_start(args, format);
	out = run(format, args);
	va_end(args);
	return out;
}

void test__run(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	free(run(format, args));
	va_end(args);
}

void test__need(const char *programs)
{
	__autofree char *missing = test__output(
		"for p in %s; do command -v $p >/dev/null || { printf $p; break; }; done",
		programs);

	if (*missing)
		test__skip("%s is not installed", missing);
}
