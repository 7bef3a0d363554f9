/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Command-line options, spelled as perf spells them: bundled short flags, --name=value, --no-name
 * and unambiguous abbreviations. A table ends with OPT_END(). Strings point into argv.
 */
#ifndef LIVEPERF_BASE_OPTIONS_H
#define LIVEPERF_BASE_OPTIONS_H

#include "base/buf.h"
#include "base/error.h"

enum option_type {
	OPTION_END,
	OPTION_BOOL,
	OPTION_TRISTATE,
	OPTION_COUNT,
	OPTION_INT,
	OPTION_U64,
	OPTION_DOUBLE,
	OPTION_STRING,
	OPTION_CALLBACK,
	OPTION_FOREIGN,
};

enum option_arg {
	ARG_NONE,
	ARG_REQUIRED,
	ARG_ATTACHED, /* optional, and only as -xVALUE or --name=VALUE */
	ARG_OPTIONAL, /* also the next word, unless that starts with a dash */
};

struct option {
	enum option_type type;
	char short_name;
	const char *long_name;
	void *value;
	enum option_arg arg;
	const char *arg_name;
	const char *help;
	/* @arg is NULL when there is none; @negated is for --no-name. */
	int (*parse)(void *value, const char *arg, bool negated, struct error *err);
};

#define OPTION_AT(type, ptr) ((void *)(1 ? (ptr) : (type *)NULL))

/* clang-format off */
#define OPT_END()			{ .type = OPTION_END }
#define OPT_BOOL(s, l, v, h)		{ OPTION_BOOL, s, l, OPTION_AT(bool, v), ARG_NONE, NULL, h, NULL }
/* Sets 1, or 0 when negated; start from -1 to tell "not given". */
#define OPT_TRISTATE(s, l, v, h)	{ OPTION_TRISTATE, s, l, OPTION_AT(int, v), ARG_NONE, NULL, h, NULL }
#define OPT_COUNT(s, l, v, h)		{ OPTION_COUNT, s, l, OPTION_AT(int, v), ARG_NONE, NULL, h, NULL }
#define OPT_INT(s, l, v, a, h)		{ OPTION_INT, s, l, OPTION_AT(int, v), ARG_REQUIRED, a, h, NULL }
#define OPT_U64(s, l, v, a, h)		{ OPTION_U64, s, l, OPTION_AT(u64, v), ARG_REQUIRED, a, h, NULL }
#define OPT_DOUBLE(s, l, v, a, h)	{ OPTION_DOUBLE, s, l, OPTION_AT(double, v), ARG_REQUIRED, a, h, NULL }
#define OPT_STRING(s, l, v, a, h)	{ OPTION_STRING, s, l, OPTION_AT(const char *, v), ARG_REQUIRED, a, h, NULL }
#define OPT_CALLBACK(s, l, v, kind, a, h, fn)	{ OPTION_CALLBACK, s, l, v, kind, a, h, fn }
/* One that makes the command line another program's; see options__survey(). */
#define OPT_FOREIGN(s, l, kind, a, h)	{ OPTION_FOREIGN, s, l, NULL, kind, a, h, NULL }
/* clang-format on */

/* The first word that is no option ends the options, as for a command to run. */
#define OPTIONS_STOP_AT_WORD 1

/* What options__parse() returns for -h or --help. */
#define OPTIONS_HELP (-ECANCELED)

/*
 * Parses argv[1..] and moves the remaining words to argv[0..], NULL-terminated. Returns how many
 * there are, or a negative errno.
 */
int options__parse(const struct option *options, unsigned int flags, int argc, const char **argv,
		   struct error *err);

struct options_survey {
	const struct option *foreign; /* one such option that is given, or NULL */
	const char *first_word;	      /* unless "--" comes before it */
};

/* Reads up to the first word, changing nothing and passing over mistakes. */
struct options_survey options__survey(const struct option *options, int argc, const char **argv);

void options__describe(const struct option *options, struct buf *out);

#endif
