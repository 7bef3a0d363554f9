/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The running kernel, as far as events are concerned: its settings, its PMUs and
 * perf_event_open(). Tests point a host at directories and a system call of their own. The
 * strings it returns last as long as it does. One thread at a time may use it.
 */
#ifndef LIVEPERF_HOST_HOST_H
#define LIVEPERF_HOST_HOST_H

#include "base/error.h"
#include "base/str.h"
#include "format/perf-data.h"

#define MAX_CPU_NUMBER 65535

/* A performance monitoring unit: a directory of bus/event_source/devices. */
struct pmu {
	const char *name, *dir;
	u32 type;
	bool core;   /* it counts the generic hardware events */
	bool uncore; /* it counts for a whole package, on one of its CPUs, and never for a task */
	const char *cpus; /* where it counts, or NULL for everywhere */
};

struct host {
	const char *sysfs, *procfs;
	/* Returns a descriptor or a negative errno. */
	int (*open_event)(struct host *host, const struct perf_event_attr *attr, pid_t pid, int cpu,
			  int group_fd, unsigned long flags);
	VEC(struct pmu) pmus; /* by name; see host__load_pmus() */
	size_t nr_core_pmus;
	bool pmus_loaded;
	struct arena arena;
};

/* As perf does, takes sysfs from $SYSFS_PATH if that is set. */
void host__init(struct host *host);
void host__exit(struct host *host);

/* The first line of a file, or NULL. */
__printf(2, 3) const char *host__line(struct host *host, const char *path_format, ...);
/* The directory of a cgroup, or with "" of the root of those that events go by; or -1. */
int host__open_cgroup(const struct host *host, const char *name);
/* A number under sys/kernel, such as "perf_event_paranoid", or @otherwise. */
long host__sysctl(const struct host *host, const char *name, long otherwise);
/* The value of a "Key: value" line in a file under procfs, or NULL. */
const char *host__proc_field(struct host *host, const char *file, const char *key);
/* Appends the names in a directory, sorted, without those that start with a dot. */
__printf(3, 4) void host__list(struct host *host, str_vec *names, const char *path_format, ...);
void host__online_cpus(struct host *host, u32_vec *cpus);

/* Opens a bare event on this process, and closes it. Returns 0 or a negative errno. */
int host__try_event(struct host *host, u32 type, u64 config, int cpu);
/* False where perf_event_open() serves nobody, whatever their privilege. */
bool host__has_events(struct host *host);

/* Returns whether this process may take samples in the kernel. */
bool host__shows_kernel(struct host *host);

void host__load_pmus(struct host *host);
const struct pmu *host__find_pmu(struct host *host, const char *name);
/* PERF_TYPE_RAW stands for the only core PMU, whatever its own type. NULL if there is none. */
const struct pmu *host__pmu_of_type(struct host *host, u32 type);

static inline bool cpus__has(const u32_vec *cpus, u32 cpu)
{
	vec__for_each(item, cpus) {
		if (*item == cpu)
			return true;
	}
	return false;
}

#endif
