/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The commands, and what they share. Each gets its own name as argv[0] and returns the exit
 * status. Only this directory prints errors or exits.
 */
#ifndef LIVEPERF_BUILTIN_BUILTIN_H
#define LIVEPERF_BUILTIN_BUILTIN_H

#include "base/error.h"
#include "base/options.h"

/* The exit status for a wrong command line, as perf's. */
#define EXIT_USAGE 129

/* The perf whose commands and flags ours are. */
#define PERF_COMPATIBLE_VERSION "6.1.0"

#define COMMAND(name) __attribute__((weak)) int cmd_##name(int argc, const char **argv)
COMMAND(annotate);
COMMAND(archive);
COMMAND(bench);
COMMAND(buildid_cache);
COMMAND(buildid_list);
COMMAND(data);
COMMAND(diff);
COMMAND(evlist);
COMMAND(flamegraph);
COMMAND(inject);
COMMAND(list);
COMMAND(record);
COMMAND(report);
COMMAND(script);
COMMAND(stat);
COMMAND(test);
COMMAND(top);
COMMAND(version);

/* The name that the program was run as. */
const char *builtin__name(void);

/* Prints one line on standard error, control codes spelled out, and returns 1. */
__printf(1, 2) int builtin__fail(const char *format, ...);

/* Replaces this process with whatever else runs the command argv[0], or fails. */
int builtin__run_external(const char **argv);
void builtin__catch_shrinking_files(void);

/* Sets up a diag that prints on standard error. */
void builtin__diag_init(struct diag *diag);

/*
 * As options__parse(), but exits after printing the help or an error. @usage is what follows
 * the program's name: "report [<options>]".
 */
int builtin__parse_options(const struct option *options, const char *usage, unsigned int flags,
			   int argc, const char **argv);

#endif
