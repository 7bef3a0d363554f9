// SPDX-License-Identifier: GPL-2.0-only
/* What the guard changes about the files that the switches make a runtime write. */
#undef _FILE_OFFSET_BITS /* which would make each pair below one function */
#include <stdarg.h>
#include <stdio.h>

#include "guard.h"

/* What CPython asks for its jitdump, and for nothing else. */
#define PYTHON_DUMP_BUFFER (2 << 20)
#define MAX_DUMP_NAME	   32

extern char Py_BytesMain[] __weak, gnu_get_libc_version[] __weak;
/* glibc's other names for what is replaced here. */
int _IO_setvbuf(FILE *file, char *buffer, int mode, size_t size) __weak;
FILE *_IO_fopen(const char *path, const char *mode) __weak;

typedef int (*open_fn)(const char *, int, ...);
typedef FILE *(*fopen_fn)(const char *, const char *);

static open_fn next_open, next_open64;
static fopen_fn next_fopen, next_fopen64;
static typeof(&setvbuf) next_setvbuf;

void guard__prepare_files(void)
{
	next_open = find_next(open);
	next_open64 = find_next(open64);
	next_fopen = find_next(fopen);
	next_fopen64 = find_next(fopen64);
	next_setvbuf = find_next(setvbuf);
}

/* The name, if @path is that of a file in the working directory with that start and end. */
static const char *node_file(const char *path, const char *start, const char *end)
{
	const char *name;

	if (!guard.node_switches || !path)
		return NULL;
	name = strncmp(path, "./", 2) ? path : path + 2;
	return !strchr(name, '/') && !strncmp(name, start, strlen(start)) &&
			       strlen(name) > strlen(end) &&
			       !strcmp(name + strlen(name) - strlen(end), end) ?
		       name :
		       NULL;
}

/*
 * V8 has no switch in the environment to keep its jitdump out of the working directory. Each gets
 * a directory of its own, since containers may share /tmp and pids.
 */
static int open_or_move(open_fn next, const char *path, int flags, va_list args)
{
	int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(args, int) : 0;
	const char *name = flags & O_CREAT ? node_file(path, "jit-", ".dump") : NULL;
	char moved[sizeof(NODE_DUMP_DIR "XXXXXX/") + MAX_DUMP_NAME];

	if (name && strlen(name) < MAX_DUMP_NAME &&
	    leading_number(name + strlen("jit-")) == (unsigned long)getpid()) {
		char *end = stpcpy(moved, NODE_DUMP_DIR "XXXXXX");

		/* The switches have been read, and no script has run that could see them. */
		env__remove(environ, "NODE_OPTIONS", guard.node_switches);
		if (guard.moves_node_dump && mkdtemp(moved)) {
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
	FILE *discarded =
		guard.drops_node_log && node_file(path, "isolate-0x", "-v8.log") && *mode == 'w' ?
			tmpfile() :
			NULL;

	return discarded ?: (next ?: _IO_fopen)(path, mode);
}

__exported FILE *fopen(const char *filename, const char *modes)
{
	return fopen_or_discard(next_fopen ?: find_next(fopen), filename, modes);
}

__exported FILE *fopen64(const char *filename, const char *modes)
{
	return fopen_or_discard(next_fopen64		   ?:
					find_next(fopen64) ?:
							     find_next(fopen),
				filename, modes);
}

/*
 * A buffered dump loses its newest names in a process that is killed, as a pool's workers are. With
 * no buffer at all, CPython would retry a write to a full disk for ever; glibc takes one byte each
 * time, and holds back nothing of a longer write.
 */
__exported int setvbuf(FILE *stream, char *buf, int modes, size_t n)
{
	static char one_byte[1];

	if (Py_BytesMain && gnu_get_libc_version && !buf && modes == _IOFBF &&
	    n == PYTHON_DUMP_BUFFER) {
		buf = one_byte;
		n = sizeof(one_byte);
	}
	return (next_setvbuf ?: find_next(setvbuf) ?: _IO_setvbuf)(stream, buf, modes, n);
}
