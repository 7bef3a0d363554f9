// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands where VTune's collector would, and adds the code that it is told of to the process's perf
 * map. LLVM loads the library that INTEL_JIT_PROFILER64 names, and calls the two functions below.
 *
 * It runs inside other people's programs, on any of their threads, under the guard's rules.
 */
#undef _FILE_OFFSET_BITS /* which would ask for a symbol that not every C library has */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define __exported __attribute__((visibility("default")))

/* The interface's numbers and layout. */
#define PROFILER_IS_SAMPLING 1
#define METHOD_LOAD_FINISHED 13

struct method_load {
	unsigned int id;
	const char *name;
	const void *address;
	unsigned int size;
};

/* Other runtimes use the interface too, and have their own files. */
extern char Py_Initialize[] __attribute__((weak));

__exported unsigned int Initialize(void);
__exported unsigned int NotifyEvent(unsigned int event, const void *data);

/* CPython appends to the same file, so the line is written in one piece. */
static void append_to_map(const char *line, size_t len)
{
	char path[sizeof("/tmp/perf-2147483647.map")];
	int fd;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	fd = openat(AT_FDCWD, path,
		    O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	if (fd < 0)
		return;
	while (write(fd, line, len) < 0 && errno == EINTR)
		continue;
	close(fd);
}

unsigned int Initialize(void)
{
	return Py_Initialize ? PROFILER_IS_SAMPLING : 0;
}

unsigned int NotifyEvent(unsigned int event, const void *data)
{
	const struct method_load *load = data;
	char *line;
	int len;

	if (!Py_Initialize || event != METHOD_LOAD_FINISHED || !load->name || !load->size)
		return 0;
	len = asprintf(&line, "%lx %x %s\n", (unsigned long)load->address, load->size, load->name);
	if (len < 0)
		return 0;
	append_to_map(line, len);
	free(line);
	return 1;
}
