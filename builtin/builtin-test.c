// SPDX-License-Identifier: GPL-2.0-only
/* perf test: lists, selects and runs the suites. */
#include <stdio.h>

#include "base/clock.h"
#include "base/str.h"
#include "builtin/builtin.h"
#include "tests/runner.h"

#define NAME_WIDTH 66

struct test_command {
	str_vec wanted, unwanted;
	bool list, guest;
	int verbose;
	unsigned int results[TEST_SKIPPED + 1];
};

/* A pattern is a suite's number, a case's ("3.2"), or a part of either's name. */
static bool matches(const str_vec *patterns, const struct runner_suite *suite, size_t number,
		    size_t index)
{
	char suite_number[24], case_number[48];

	snprintf(suite_number, sizeof(suite_number), "%zu", number);
	snprintf(case_number, sizeof(case_number), "%zu.%zu", number, index + 1);
	vec__for_each(pattern, patterns) {
		if (!(*pattern)[strspn(*pattern, "0123456789.")] ?
			    !strcmp(*pattern, suite_number) || !strcmp(*pattern, case_number) :
			    strcasestr(suite->name, *pattern) ||
				    strcasestr(suite->cases.items[index].name, *pattern))
			return true;
	}
	return false;
}

static const char *last_line(struct buf *output)
{
	const char *newline;

	while (output->len && output->data[output->len - 1] == '\n')
		output->len--;
	newline = strrchr(buf__str(output), '\n');
	return newline ? newline + 1 : output->data;
}

static void run_case(struct test_command *command, const struct runner_case *test)
{
	struct buf output = { 0 };
	u64 start = clock__now_ns();
	enum test_result result = runner_case__run(test, &output);

	command->results[result]++;
	if (result == TEST_SKIPPED)
		printf("Skip (%s)", last_line(&output));
	else
		fputs(result == TEST_OK ? "Ok" : "FAILED!", stdout);
	if (command->verbose)
		printf(" [%.1f s]", (double)(clock__now_ns() - start) / NSEC_PER_SEC);
	putchar('\n');
	if (output.len && command->verbose > (result != TEST_FAILED)) {
		last_line(&output);
		printf("--- start ---\n%s\n---- end ----\n", output.data);
	}
	buf__exit(&output);
}

/* Returns how many cases were selected. */
static size_t run_suite(struct test_command *command, const struct runner_suite *suite,
			size_t number)
{
	size_t selected = 0;

	for (size_t i = 0; i < suite->cases.nr; i++) {
		const struct runner_case *test = &suite->cases.items[i];
		int width;

		if (command->wanted.nr && !matches(&command->wanted, suite, number, i))
			continue;
		if (!selected++)
			printf("%3zu: %s\n", number, suite->name);
		width = printf("%3zu.%zu: %s", number, i + 1, test->name);
		if (command->list) {
			putchar('\n');
			continue;
		}
		printf("%*s : ", max(NAME_WIDTH - width, 0), "");
		if (matches(&command->unwanted, suite, number, i)) {
			puts("Skip (user override)");
			command->results[TEST_SKIPPED]++;
		} else {
			run_case(command, test);
		}
	}
	return selected;
}

int cmd_test(int argc, const char **argv)
{
	struct test_command command = { 0 };
	const char *skip = "";
	const struct option options[] = {
		OPT_STRING('s', "skip", &skip, "tests", "tests to skip, separated by commas"),
		OPT_BOOL(0, "guest", &command.guest, "run the suites that need scripts/guest"),
		OPT_COUNT('v', "verbose", &command.verbose,
			  "show times and the output of failed tests; twice, of all"),
		OPT_END(),
	};
	struct runner runner;
	size_t selected = 0;

	argc = builtin__parse_options(options, "test [<options>] [list] [<name or number>...]", 0,
				      argc, argv);
	command.list = argc && !strcmp(argv[0], "list");
	if (command.guest && !command.list && !getenv("LIVEPERF_GUEST"))
		return builtin__fail(
			"these suites change kernel settings; run: scripts/guest ./perf test --guest");
	for (int i = command.list; i < argc; i++)
		vec__push(&command.wanted, argv[i]);
	runner__init(&runner, command.guest);
	str__split(skip, ",", &runner.arena, &command.unwanted);
	for (size_t i = 0; i < runner.suites.nr; i++)
		selected += run_suite(&command, &runner.suites.items[i], i + 1);
	runner__exit(&runner);
	vec__exit(&command.wanted);
	vec__exit(&command.unwanted);

	if (!selected)
		return builtin__fail("no test matches; '%s test list' shows them all",
				     builtin__name());
	if (!command.list)
		printf("%u passed, %u failed, %u skipped\n", command.results[TEST_OK],
		       command.results[TEST_FAILED], command.results[TEST_SKIPPED]);
	return command.results[TEST_FAILED] > 0;
}
