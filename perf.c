// SPDX-License-Identifier: GPL-2.0-only
/* The command table. */
#include <stdio.h>

#include "builtin/builtin.h"

static const struct command {
	const char *name;
	int (*run)(int argc, const char **argv);
	const char *summary;
} commands[] = {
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
	{ "stat", cmd_stat, "Count events" },
	{ "test", cmd_test, "Run the test suites" },
	{ "top", cmd_top, "Show a profile as it happens" },
	{ "version", cmd_version, "Print the version" },
};

int main(int argc, const char **argv)
{
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[1], commands[i].name) && commands[i].run)
			return commands[i].run(argc - 1, argv + 1);
	}
	return builtin__fail("unknown command");
}
