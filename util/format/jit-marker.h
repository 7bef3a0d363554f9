/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A runtime tells a recording of its jitdump by mapping it as code: the marker. A file system that
 * is mounted noexec refuses that. The guard and the JVM agent then map a stand-in, an empty memfd
 * whose name is a prefix, the dump's inode number and its path. The recorder writes the real marker
 * in its place, so no reader ever sees one.
 *
 * This runs inside other programs, and calls only what every C library exports.
 */
#ifndef LIVEPERF_FORMAT_JIT_MARKER_H
#define LIVEPERF_FORMAT_JIT_MARKER_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STAND_IN_NAME  "liveperf-marker-"
#define STAND_IN_PATH  "/memfd:" STAND_IN_NAME
#define MAX_MEMFD_NAME 249

/* The guard's reports (runtime/guard/protocol.h) are memfds too, and hold no code either. */
#define GUARD_REPORT_NAME "liveperf-guard-"
#define GUARD_REPORT_PATH "/memfd:" GUARD_REPORT_NAME

/*
 * The recorder's own dumps (record/frame-dump.h) are memfds with this name. Their
 * markers have a path that leads nowhere, in a form that upstream's inject does not try to open.
 */
#define FRAME_DUMP_NAME	  "liveperf-frames"
#define FRAME_DUMP_FORMAT "/%s/jit-%u-%d-frames"
/* Their directory is what report calls them: for an interpreter, and for a virtual machine. */
#define INTERPRETER_DSO "[interpreted]"
#define VM_DSO		"[jit]"

/* What mkstemp() puts in a name. */
#define RANDOM_LENGTH	  6
#define RANDOM_CHARACTERS "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

/* Reads the digits at *@text, and moves past them. Returns -1 if there are none. */
static inline int jitdump_path__number(const char **text)
{
	size_t digits = strspn(*text, "0123456789");
	unsigned int number = 0;

	for (size_t i = 0; i < digits; i++)
		number = number * 10 + (*(*text)++ - '0');
	return digits ? (int)(number & INT_MAX) : -1;
}

/*
 * Returns the pid in the path of a jitdump, or -1 if the path is not that of one. Only the first
 * @len bytes count, so that " (deleted)" may follow. Most runtimes name the file jit-PID.dump.
 * JavaScriptCore names it jit-TID-PID.dump, jit-TID-PID-RANDOM.dump or jit-TID-PID-RANDOM.
 */
static inline int jitdump_path__pid(const char *path, size_t len)
{
	const char *slash = strrchr(path, '/'), *at = slash ? slash + 1 : path, *end = path + len;
	int pid;

	if (strncmp(at, "jit-", strlen("jit-")))
		return -1;
	at += strlen("jit-");
	pid = jitdump_path__number(&at);
	if (pid >= 0 && *at == '-') {
		at++;
		pid = jitdump_path__number(&at);
		if (*at == '-' && strspn(at + 1, RANDOM_CHARACTERS) == RANDOM_LENGTH) {
			at += 1 + RANDOM_LENGTH;
			if (at == end)
				return pid;
		}
	}
	return at + strlen(".dump") == end && !strncmp(at, ".dump", strlen(".dump")) ? pid : -1;
}

static inline bool jitdump_path__is_of_interpreter(const char *path)
{
	return !strncmp(path, "/" INTERPRETER_DSO "/", strlen("/" INTERPRETER_DSO "/"));
}

static inline bool jitdump_path__is_of_vm(const char *path)
{
	return !strncmp(path, "/" VM_DSO "/", strlen("/" VM_DSO "/"));
}

static inline bool jitdump_path__is_frame_dump(const char *path)
{
	return jitdump_path__is_of_interpreter(path) || jitdump_path__is_of_vm(path);
}

/* Maps a page of an empty memfd as code, which a recording hears of. MAP_FAILED if it cannot. */
static inline void *map_memfd_as_code(const char *name)
{
	int fd = (int)syscall(SYS_memfd_create, name, MFD_CLOEXEC);
	void *page = fd < 0 ? MAP_FAILED : mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

	if (fd >= 0)
		close(fd);
	return page;
}

/* For the dump at the absolute @path, open as @fd. It stays, for recordings that start later. */
static inline bool map_stand_in(int fd, const char *path)
{
	char name[MAX_MEMFD_NAME + 1];
	struct stat st;

	/* glibc exports fstat() only from 2.33 on. */
	return !syscall(SYS_fstat, fd, &st) &&
	       snprintf(name, sizeof(name), STAND_IN_NAME "%llu%s", (unsigned long long)st.st_ino,
			path) <= MAX_MEMFD_NAME &&
	       map_memfd_as_code(name) != MAP_FAILED;
}

#endif
