// SPDX-License-Identifier: GPL-2.0-only
/* The command table, and the options that come before a command. */
#include <stdio.h>

#include "base/str.h"
#include "base/timing.h"
#include "builtin/builtin.h"

static const struct command {
	const char *name;
	int (*run)(int argc, const char **argv);
	const char *summary;
} commands[] = {
	{ "agent", cmd_agent, "Profile all the time, for OpenTelemetry or Pyroscope" },
	{ "annotate", cmd_annotate, "Show samples beside instructions and source lines" },
	{ "archive", cmd_archive, "Pack a recording with all that is needed to read it" },
	{ "bench", cmd_bench, "Measure this profiler beside its peers" },
	{ "buildid-cache", cmd_buildid_cache, "Manage the build-id cache" },
	{ "buildid-list", cmd_buildid_list, "List the build-ids in a recording" },
	{ "data", cmd_data, "Convert a recording for other tools" },
	{ "diff", cmd_diff, "Compare two recordings by function" },
	{ "evlist", cmd_evlist, "List the events in a recording" },
	{ "flamegraph", cmd_flamegraph, "Draw a recording as a flame graph" },
	{ "inject", cmd_inject, "Rewrite a recording for other readers" },
	{ "list", cmd_list, "List the events that this machine offers" },
	{ "record", cmd_record, "Record a profile into perf.data" },
	{ "report", cmd_report, "Summarize a recording" },
	{ "script", cmd_script, "Print each sample of a recording" },
	{ "stacks", cmd_stacks, "Show what every thread of a process is doing now" },
	{ "stat", cmd_stat, "Count events" },
	{ "test", cmd_test, "Run the test suites" },
	{ "top", cmd_top, "Show a profile as it happens" },
	{ "version", cmd_version, "Print the version" },
};

static int print_usage(void)
{
	printf("\n usage: %s [--version] [--help] [--no-pager] [--buildid-dir DIR] COMMAND [ARGS]\n\n",
	       builtin__name());
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("   %-15s %s\n", commands[i].name, commands[i].summary);
	printf("\n '%s COMMAND -h' lists a command's options.\n\n", builtin__name());
	return 0;
}

static int print_commands(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("%s%c", commands[i].name, i + 1 < ARRAY_SIZE(commands) ? ' ' : '\n');
	return 0;
}

static int run_command(int argc, const char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[0], commands[i].name))
			return commands[i].run(argc, argv);
	}
	return builtin__run_external(argv);
}

int main(int argc, const char **argv)
{
	builtin__catch_shrinking_files();
	timing__start();
	for (argc--, argv++; argc && argv[0][0] == '-'; argc--, argv++) {
		const char *option = argv[0];

		if (!strcmp(option, "--no-pager")) {
			setenv("PERF_PAGER", "cat", 1);
		} else if (str__starts(option, "--buildid-dir=")) {
			setenv("PERF_BUILDID_DIR", strchr(option, '=') + 1, 1);
		} else if (!strcmp(option, "--buildid-dir") && argc > 1) {
			setenv("PERF_BUILDID_DIR", *++argv, 1);
			argc--;
		} else if (!strcmp(option, "--list-cmds")) {
			return print_commands();
		} else if (!strcmp(option, "-v") || !strcmp(option, "--version")) {
			argv[0] = "version";
			break;
		} else if (!strcmp(option, "-vv")) {
			return cmd_version(2,
					   (const char *[]){ "version", "--build-options", NULL });
		} else if (!strcmp(option, "-h") || !strcmp(option, "--help")) {
			argv[0] = "help";
			break;
		} else if (strcmp(option, "-p") && strcmp(option, "--paginate")) {
			builtin__fail("option %s is not supported; --help lists those that are",
				      option);
			return EXIT_USAGE;
		}
	}
	if (!argc)
		return print_usage() + 1;
	if (strcmp(argv[0], "help"))
		return run_command(argc, argv);
	return argc == 1 ? print_usage() : run_command(2, (const char *[]){ argv[1], "-h", NULL });
}
