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

int cmd_agent(int argc, const char **argv);
int cmd_annotate(int argc, const char **argv);
int cmd_archive(int argc, const char **argv);
int cmd_bench(int argc, const char **argv);
int cmd_buildid_cache(int argc, const char **argv);
int cmd_buildid_list(int argc, const char **argv);
int cmd_data(int argc, const char **argv);
int cmd_diff(int argc, const char **argv);
int cmd_evlist(int argc, const char **argv);
int cmd_flamegraph(int argc, const char **argv);
int cmd_inject(int argc, const char **argv);
int cmd_list(int argc, const char **argv);
int cmd_record(int argc, const char **argv);
int cmd_report(int argc, const char **argv);
int cmd_script(int argc, const char **argv);
int cmd_stacks(int argc, const char **argv);
int cmd_stat(int argc, const char **argv);
int cmd_test(int argc, const char **argv);
int cmd_top(int argc, const char **argv);
int cmd_version(int argc, const char **argv);

/* The name that the program was run as. */
const char *builtin__name(void);

/* Prints one line on standard error, control codes spelled out, and returns 1. */
__printf(1, 2) int builtin__fail(const char *format, ...);

/* Replaces this process with whatever else runs the command argv[0], or fails. */
int builtin__run_external(const char **argv);
/* The same for a command of ours that is given a @use, such as a flag, that only perf has. */
int builtin__hand_on(const char **argv, const char *use);
void builtin__catch_shrinking_files(void);

/* For -m: a number of pages or a size, as a power of two of pages in a u64. */
int builtin__parse_pages(void *value, const char *arg, bool negated, struct error *err);

/* For a number of bytes in a u64. */
int builtin__parse_size(void *value, const char *arg, bool negated, struct error *err);

/* Sets up a diag that prints on standard error. */
void builtin__diag_init(struct diag *diag);

/* Reads perf's configuration, and gives @options what it sets for @command. */
int builtin__apply_defaults(const char *command, const struct option *options, struct error *err);
/* What it makes -g stand for, as the value of --call-graph; or NULL. */
const char *builtin__default_call_graph(void);
/* What the configuration has given report for --sort, or "". */
const char *builtin__default_sort_order(void);

/*
 * As options__parse(), after the defaults. It exits after printing the help or an error. @usage is
 * what follows the program's name: "report [<options>]".
 */
int builtin__parse_options(const struct option *options, const char *usage, unsigned int flags,
			   int argc, const char **argv);

#endif
