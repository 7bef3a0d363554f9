// SPDX-License-Identifier: GPL-2.0-only
#include "host/host.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

/* A list of every other one of 8,192 CPUs fits. */
#define MAX_LINE (32 << 10)

static int open_kernel_event(struct host *host __maybe_unused, const struct perf_event_attr *attr,
			     pid_t pid, int cpu, int group_fd, unsigned long flags)
{
	struct perf_event_attr copy = *attr; /* the kernel may write its own size back */
	long fd = syscall(SYS_perf_event_open, &copy, pid, cpu, group_fd,
			  flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? error__errno() : (int)fd;
}

void host__init(struct host *host)
{
	*host = (struct host){
		.sysfs = getenv("SYSFS_PATH") ?: "/sys",
		.procfs = "/proc",
		.open_event = open_kernel_event,
	};
}

void host__exit(struct host *host)
{
	vec__exit(&host->pmus);
	arena__exit(&host->arena);
}

const char *host__line(struct host *host, const char *path_format, ...)
{
	char path[PATH_MAX], line[MAX_LINE];
	va_list args;
	ssize_t got;
	int fd;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	/* There are hundreds before a command starts, all the kernel's, and one read gives each. */
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return NULL;
	got = read(fd, line, sizeof(line) - 1);
	close(fd);
	if (got < 0)
		return NULL;
	line[got] = '\0';
	return arena__strndup(&host->arena, line, strcspn(line, "\n"));
}

long host__sysctl(const struct host *host, const char *name, long otherwise)
{
	__autofree char *path = xasprintf("%s/sys/kernel/%s", host->procfs, name);

	file__read_long(path, &otherwise);
	return otherwise;
}

const char *host__proc_field(struct host *host, const char *file, const char *key)
{
	__autofree char *path = xasprintf("%s/%s", host->procfs, file);
	__autofree char *line = NULL;
	FILE *stream = fopen(path, "re");
	const char *value = NULL;
	size_t size = 0;

	if (!stream)
		return NULL;
	/* Line by line, because the whole of cpuinfo takes long on a large machine. */
	while (!value && getline(&line, &size, stream) > 0) {
		const char *rest = line;

		if (!str__starts(line, key))
			continue;
		rest += strlen(key);
		rest += strspn(rest, " \t");
		if (*rest++ != ':')
			continue;
		rest += strspn(rest, " \t");
		value = arena__strndup(&host->arena, rest, strcspn(rest, "\n"));
	}
	fclose(stream); /* NOLINT(clang-analyzer-unix.Malloc): __autofree */
	return value;
}

int host__open_cgroup(const struct host *host, const char *name)
{
	/* The first version's controller, the second version beside it, and the second alone. */
	static const char *const mounts[] = { "/perf_event", "/unified", "" };
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(mounts); i++) {
		__autofree char *path =
			xasprintf("%s/fs/cgroup%s/%s", host->sysfs, mounts[i], name);

		fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	}
	return fd;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

void host__list(struct host *host, str_vec *names, const char *path_format, ...)
{
	const struct dirent *entry;
	char path[PATH_MAX];
	va_list args;
	DIR *dir;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	dir = opendir(path);
	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		if (entry->d_name[0] != '.')
			vec__push(names, arena__strdup(&host->arena, entry->d_name));
	}
	closedir(dir);
	vec__sort(names, compare_names);
}

void host__online_cpus(struct host *host, u32_vec *cpus)
{
	const char *list = host__line(host, "%s/devices/system/cpu/online", host->sysfs);

	if (list && !str__to_list(list, MAX_CPU_NUMBER, cpus) && cpus->nr)
		return;
	cpus->nr = 0;
	for (long cpu = 0, nr = sysconf(_SC_NPROCESSORS_ONLN); cpu < nr; cpu++)
		vec__push(cpus, cpu);
}

static int host__try_attr(struct host *host, struct perf_event_attr attr, int cpu)
{
	int fd;

	attr.size = PERF_ATTR_SIZE_VER0;
	attr.disabled = 1;
	fd = host->open_event(host, &attr, 0, cpu, -1, 0);
	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}

int host__try_event(struct host *host, u32 type, u64 config, int cpu)
{
	return host__try_attr(
		host,
		(struct perf_event_attr){ .type = type, .config = config, .exclude_kernel = 1 },
		cpu);
}

bool host__shows_kernel(struct host *host)
{
	return !host__try_attr(host,
			       (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
							 .config = PERF_COUNT_SW_TASK_CLOCK },
			       -1);
}

bool host__has_events(struct host *host)
{
	int ret = host__try_event(host, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, -1);

	return ret != -ENODEV && ret != -ENOSYS && ret != -ENOENT && ret != -EOPNOTSUPP;
}

void host__load_pmus(struct host *host)
{
	str_vec names = { 0 };

	if (host->pmus_loaded)
		return;
	host->pmus_loaded = true;
	host__list(host, &names, "%s/bus/event_source/devices", host->sysfs);
	vec__for_each(name, &names) {
		struct pmu pmu = { .name = *name };
		const char *type;

		pmu.dir = arena__printf(&host->arena, "%s/bus/event_source/devices/%s", host->sysfs,
					*name);
		type = host__line(host, "%s/type", pmu.dir);
		if (!type)
			continue;
		pmu.type = strtoul(type, NULL, 10);
		pmu.cpus = host__line(host, "%s/cpus", pmu.dir);
		pmu.core = pmu.cpus || !strcmp(*name, "cpu");
		if (!pmu.core) {
			pmu.cpus = host__line(host, "%s/cpumask", pmu.dir);
			pmu.uncore = pmu.cpus;
		}
		/* A kind of core whose CPUs are all offline counts nothing. */
		if (pmu.core && pmu.cpus && !*pmu.cpus)
			continue;
		host->nr_core_pmus += pmu.core;
		vec__push(&host->pmus, pmu);
	}
	vec__exit(&names);
}

const struct pmu *host__find_pmu(struct host *host, const char *name)
{
	host__load_pmus(host);
	vec__for_each(pmu, &host->pmus) {
		if (!strcmp(pmu->name, name))
			return pmu;
	}
	return NULL;
}

const struct pmu *host__pmu_of_type(struct host *host, u32 type)
{
	host__load_pmus(host);
	vec__for_each(pmu, &host->pmus) {
		if (pmu->type == type ||
		    (type == PERF_TYPE_RAW && pmu->core && host->nr_core_pmus == 1))
			return pmu;
	}
	return NULL;
}
