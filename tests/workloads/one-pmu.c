// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded, it makes every hardware event count CPU time, at any precision. With $NO_EVENTS set
 * it refuses all events instead, as gVisor does.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr *attr = (struct perf_event_attr *)a;

	if (number == SYS_perf_event_open && getenv("NO_EVENTS")) {
		errno = ENODEV;
		return -1;
	}
	if (number == SYS_perf_event_open && attr->type != PERF_TYPE_SOFTWARE) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
		attr->config1 = attr->precise_ip = 0;
	}
	return real(number, a, b, c, d, e, f);
}
