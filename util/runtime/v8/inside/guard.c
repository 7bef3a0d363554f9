// SPDX-License-Identifier: GPL-2.0-only
#undef _FILE_OFFSET_BITS /* which would make each pair below one function */
#include "runtime/v8/inside/guard.h"

#include <stdarg.h>

#define MAX_DUMP_NAME 32

/* glibc's other name for fopen(). */
FILE *_IO_fopen(const char *path, const char *mode) __weak;

typedef int (*open_fn)(const char *, int, ...);
typedef FILE *(*fopen_fn)(const char *, const char *);

/* All are set before main(), and never again. */
static struct v8_setup v8;
static open_fn next_open, next_open64;
static fopen_fn next_fopen, next_fopen64;

__attribute__((constructor)) static void find_next_functions(void)
{
	int saved = errno;

	next_open = find_next(open);
	next_open64 = find_next(open64);
	next_fopen = find_next(fopen);
	next_fopen64 = find_next(fopen64);
	errno = saved;
}

bool v8__is_switched_on(const char *const *args, const char *variable)
{
	const char *const *switches = STR_LIST("--perf-prof", "--perf-basic-prof", "--perf_");

	return str_list__contains_any(args, switches) || env__has(variable, switches);
}

bool v8_setup__can_write(const struct v8_setup *setup)
{
	return setup->drops_log ? can_create_files("/tmp") : v8__can_write_files();
}

bool v8_setup__can_mark_dump(const struct v8_setup *setup)
{
	return !is_noexec(setup->users_own ? "." : "/tmp") || !access(OWN_DESCRIPTORS, R_OK);
}

void v8__switch_on(const struct v8_setup *setup)
{
	v8 = *setup;
	env__prepend(v8.variable, v8.switches, v8.separator);
}

/* Returns the name, if @path is that of a file in the working directory with that start and end. */
static const char *v8_file(const char *path, const char *start, const char *end)
{
	const char *name;

	if (!v8.switches || !path)
		return NULL;
	name = strncmp(path, "./", 2) ? path : path + 2;
	if (strchr(name, '/') || strncmp(name, start, strlen(start)) || strlen(name) <= strlen(end))
		return NULL;
	return strcmp(name + strlen(name) - strlen(end), end) ? NULL : name;
}

/*
 * Not every V8 takes a switch that keeps its jitdump out of the working directory. Each dump gets a
 * directory of its own, since containers may share /tmp and pids.
 */
static int open_or_move(open_fn next, const char *path, int flags, va_list args)
{
	int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(args, int) : 0;
	const char *name = flags & O_CREAT ? v8_file(path, "jit-", ".dump") : NULL;
	char moved[sizeof(V8_DUMP_DIR "XXXXXX/") + MAX_DUMP_NAME];

	if (name && strlen(name) < MAX_DUMP_NAME &&
	    leading_number(name + strlen("jit-")) == (unsigned long)getpid()) {
		char *end = stpcpy(moved, V8_DUMP_DIR "XXXXXX");

		/* The switches have been read, and no script has run that could see them. */
		env__remove(environ, v8.variable, v8.switches);
		if (!v8.users_own && mkdtemp(moved)) {
			stpcpy(stpcpy(end, "/"), name);
			path = moved;
		}
	}
	/* An allocator may open files before the guard has started, and dlsym() may allocate. */
	return next ? next(path, flags, mode) : openat(AT_FDCWD, path, flags, mode);
}

__exported int open(const char *file, int oflag, ...)
{
	va_list args;
	int fd;

	va_start(args, oflag);
	fd = open_or_move(next_open, file, oflag, args);
	va_end(args);
	return fd;
}

__exported int open64(const char *file, int oflag, ...)
{
	va_list args;
	int fd;

	va_start(args, oflag);
	fd = open_or_move(next_open64, file, oflag | O_LARGEFILE, args);
	va_end(args);
	return fd;
}

/* Nobody wants the log that V8 writes with its dump, but it has to be a regular file. */
static FILE *fopen_or_discard(fopen_fn next, const char *path, const char *mode)
{
	if (v8.drops_log && v8_file(path, "isolate-0x", "-v8.log") && *mode == 'w') {
		FILE *discarded = tmpfile();

		if (discarded)
			return discarded;
	}
	return next ? next(path, mode) : _IO_fopen(path, mode);
}

__exported FILE *fopen(const char *filename, const char *modes)
{
	return fopen_or_discard(next_fopen ?: find_next(fopen), filename, modes);
}

__exported FILE *fopen64(const char *filename, const char *modes)
{
	fopen_fn next = next_fopen64 ?: find_next(fopen64);

	return fopen_or_discard(next ?: find_next(fopen), filename, modes);
}
