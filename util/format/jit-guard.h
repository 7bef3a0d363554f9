/* SPDX-License-Identifier: GPL-2.0-only */
/* What record --jit and the guard that it preloads (runtimes/guard/guard.c) agree on. */
#ifndef LIVEPERF_FORMAT_JIT_GUARD_H
#define LIVEPERF_FORMAT_JIT_GUARD_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

/* They are in one directory. */
#define JIT_GUARD "libliveperf-guard.so"
#define JVM_AGENT "libliveperf-jvmti.so"

#define NODE_SWITCHES	  "--perf-prof --perf-basic-prof --interpreted-frames-native-stack"
#define ERLANG_SWITCHES	  "+JPperf true"
#define JVM_FRAME_POINTER "-XX:+PreserveFramePointer"
#define JVM_MAP_SWITCHES \
	"-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
/* ASan ends a program in which another library comes before its own. */
#define ASAN_ALLOW_PRELOAD "verify_asan_link_order=0"

/*
 * The guard tells the recorder what it did by mapping, for an instant, a memfd with this name and
 * the digit of a report. That needs no descriptor, and reaches out of any container.
 */
#define GUARD_REPORT_NAME "liveperf-guard-"
#define GUARD_REPORT_PATH "/memfd:" GUARD_REPORT_NAME

enum guard_report {
	GUARD_NODE_UNWRITABLE,
	GUARD_NODE_JITLESS,
	GUARD_NODE_USERS_OWN,
	GUARD_ERLANG_NO_JIT,
	GUARD_HIDDEN,
	GUARD_HIDDEN_UNWRITABLE,
	NR_GUARD_REPORTS,
};

/* In the working directory. access() would tell root that it can in /proc and /sys. */
static inline bool can_create_files(void)
{
	const char *name = "." GUARD_REPORT_NAME "trial";
	int fd = open(".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

	if (fd < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
		fd = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
		/* Another process is making the same trial. */
		if (fd < 0 && errno == EEXIST)
			return !access(".", W_OK);
		if (fd >= 0)
			unlink(name);
	}
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

#endif
