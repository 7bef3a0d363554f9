// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/builtin.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/str.h"

#define MAX_RING_SIZE (UINT64_C(4) << 30)

const char *builtin__name(void)
{
	return program_invocation_short_name;
}

static void print_line(const char *label, const char *text)
{
	struct buf line = { 0 };

	buf__printf(&line, "%s: %s", builtin__name(), label);
	buf__add_printable(&line, text, strlen(text));
	buf__putc(&line, '\n');
	fflush(stdout);
	buf__flush(&line, STDERR_FILENO);
	buf__exit(&line);
}

int builtin__fail(const char *format, ...)
{
	char text[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	print_line("", text);
	return 1;
}

static void print_diag(struct diag *diag __maybe_unused, enum diag_level level, const char *text)
{
	print_line(level == DIAG_WARNING ? "warning: " : level == DIAG_NOTE ? "note: " : "", text);
}

void builtin__diag_init(struct diag *diag)
{
	diag__init(diag, print_diag);
}

int builtin__parse_options(const struct option *options, const char *usage, unsigned int flags,
			   int argc, const char **argv)
{
	const char *command = argv[0];
	struct buf help = { 0 };
	struct error err;
	int ret;

	if (builtin__apply_defaults(command, options, &err))
		_exit(builtin__fail("%s", err.text));
	ret = options__parse(options, flags, argc, argv, &err);
	if (ret >= 0)
		return ret;
	if (ret == OPTIONS_HELP) {
		buf__printf(&help, "\n Usage: %s %s\n\n", builtin__name(), usage);
		options__describe(options, &help);
		buf__putc(&help, '\n');
		buf__flush(&help, STDOUT_FILENO);
		_exit(0);
	}
	builtin__fail("%s: %s", command, err.text);
	_exit(EXIT_USAGE);
}

int builtin__parse_pages(void *value, const char *arg, bool negated __maybe_unused,
			 struct error *err)
{
	u64 *pages = value, page = getpagesize(), wanted = 0;

	if (str__to_u64(arg, &wanted) && !str__to_size(arg, &wanted))
		wanted = round_up(wanted, page) / page;
	if (!wanted || wanted > MAX_RING_SIZE / page)
		return error__set(err, -EINVAL,
				  "-m takes a number of pages, or a size up to 4G, not '%s'", arg);
	for (*pages = 1; *pages < wanted;)
		*pages *= 2;
	return 0;
}

int builtin__parse_size(void *value, const char *arg, bool negated __maybe_unused,
			struct error *err)
{
	return str__to_size(arg, value) ?
		       error__set(err, -EINVAL, "'%s' is no size, such as 100M", arg) :
		       0;
}
