// SPDX-License-Identifier: GPL-2.0-only
/*
 * To be preloaded: the PMU of type 10 takes events on CPU 1 and any other on CPU 0, and all of them
 * count as cpu-clock.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#define SMALL_CORE_TYPE 10

long syscall(long number, long first, long pid, long cpu, long group, long flags, long last)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr attr;

	if (number != SYS_perf_event_open)
		return real(number, first, pid, cpu, group, flags, last);
	attr = *(struct perf_event_attr *)first;
	if (attr.type != PERF_TYPE_SOFTWARE) {
		if ((int)cpu != ((attr.type ?: attr.config >> 32) == SMALL_CORE_TYPE)) {
			errno = ENOENT;
			return -1;
		}
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		attr.precise_ip = 0;
	}
	return real(number, &attr, pid, cpu, group, flags);
}
