// SPDX-License-Identifier: GPL-2.0-only
#include "record/features.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/paths.h"
#include "event/tracepoint.h"

#define MAX_MEMORY_BLOCKS (1 << 24)

/* An encoder appends to ->out, and returns false if the feature does not apply. */
struct describer {
	const struct evlist *events;
	const struct target *target;
	const char **cmdline;
	struct host *host;
	struct writer *writer;
	struct utsname uts;
	u32 nr_cpus; /* the highest that is present, plus one */
	struct buf out;
};

static bool put_string(struct describer *d, const char *str)
{
	writer__encode_string(&d->out, str ?: "", false);
	return str;
}

/* A count that is known only after what it counts. */
static size_t open_count(struct describer *d)
{
	buf__u32(&d->out, 0);
	return d->out.len - sizeof(u32);
}

static bool close_count(struct describer *d, size_t at, u32 count)
{
	memcpy(d->out.data + at, &count, sizeof(count));
	return count;
}

static u64 number(const char *text)
{
	return text ? strtoll(text, NULL, 10) : 0;
}

static bool put_tracing_data(struct describer *d)
{
	return tracepoints__encode(d->events, &d->out);
}

static bool put_hostname(struct describer *d)
{
	return put_string(d, d->uts.nodename);
}

static bool put_release(struct describer *d)
{
	return put_string(d, d->uts.release);
}

static bool put_version(struct describer *d)
{
	return put_string(d, "liveperf-" PERF_VERSION);
}

static bool put_arch(struct describer *d)
{
	return put_string(d, d->uts.machine);
}

static bool put_nr_cpus(struct describer *d)
{
	buf__u32(&d->out, d->nr_cpus);
	buf__u32(&d->out, d->target->online.nr);
	return true;
}

static bool put_cpu_description(struct describer *d)
{
	return put_string(d, host__proc_field(d->host, "cpuinfo", "model name"));
}

static bool put_cpuid(struct describer *d)
{
	static const char *const keys[] = { "vendor_id", "cpu family", "model", "stepping" };
	const char *parts[ARRAY_SIZE(keys)];

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		parts[i] = host__proc_field(d->host, "cpuinfo", keys[i]);
		if (!parts[i])
			return put_string(
				d,
				host__line(
					d->host,
					"%s/devices/system/cpu/cpu0/regs/identification/midr_el1",
					d->host->sysfs));
	}
	return put_string(d, arena__printf(&d->host->arena, "%s,%s,%s,%s", parts[0], parts[1],
					   parts[2], parts[3]));
}

static bool put_total_memory(struct describer *d)
{
	buf__u64(&d->out, number(host__proc_field(d->host, "meminfo", "MemTotal")));
	return true;
}

static bool put_cmdline(struct describer *d)
{
	__autofree char *self = paths__self();
	size_t at = open_count(d);
	u32 count = 1;

	put_string(d, self);
	for (const char **word = d->cmdline; word && *word; word++, count++)
		put_string(d, *word);
	return close_count(d, at, count);
}

static bool put_events(struct describer *d)
{
	writer__encode_event_desc(&d->out, d->writer->events.items, d->writer->events.nr, false);
	return true;
}

static const char *cpu_line(struct describer *d, u32 cpu, const char *dir, const char *file)
{
	return host__line(d->host, "%s/devices/system/cpu/cpu%u/%s/%s", d->host->sysfs, cpu, dir,
			  file);
}

/* Whether @cpu is the first in a list that it is part of, so that each list is taken once. */
static bool leads(const char *list, u32 cpu)
{
	return list && number(list) == cpu;
}

static bool put_siblings(struct describer *d, const char *file)
{
	size_t at = open_count(d);
	u32 count = 0;

	vec__for_each(cpu, &d->target->online) {
		const char *list = cpu_line(d, *cpu, "topology", file);

		if (leads(list, *cpu))
			count += put_string(d, list);
	}
	return close_count(d, at, count);
}

static void put_cpu_id(struct describer *d, u32 cpu, const char *file)
{
	buf__u32(&d->out, number(cpu_line(d, cpu, "topology", file) ?: "-1"));
}

static bool put_cpu_topology(struct describer *d)
{
	size_t before_dies;

	if (!put_siblings(d, "core_siblings_list") || !put_siblings(d, "thread_siblings_list"))
		return false;
	for (u32 cpu = 0; cpu < d->nr_cpus; cpu++) {
		put_cpu_id(d, cpu, "core_id");
		put_cpu_id(d, cpu, "physical_package_id");
	}
	before_dies = d->out.len;
	if (!put_siblings(d, "die_cpus_list")) {
		d->out.len = before_dies;
		return true;
	}
	for (u32 cpu = 0; cpu < d->nr_cpus; cpu++)
		put_cpu_id(d, cpu, "die_id");
	return true;
}

static void list_nodes(struct describer *d, u32_vec *nodes)
{
	const char *list = host__line(d->host, "%s/devices/system/node/online", d->host->sysfs);

	if (list)
		str__to_list(list, MAX_CPU_NUMBER, nodes);
}

static u64 number_after(const char *text, const char *key)
{
	text = strstr(text, key);
	return text ? number(text + strlen(key)) : 0;
}

static bool put_numa_topology(struct describer *d)
{
	struct buf info = { 0 };
	u32_vec nodes = { 0 };
	bool any;

	list_nodes(d, &nodes);
	any = nodes.nr;
	buf__u32(&d->out, nodes.nr);
	vec__for_each(node, &nodes) {
		const char *dir = arena__printf(&d->host->arena, "%s/devices/system/node/node%u",
						d->host->sysfs, *node);

		info.len = 0;
		file__read(arena__printf(&d->host->arena, "%s/meminfo", dir), 1 << 16, &info);
		buf__u32(&d->out, *node);
		buf__u64(&d->out, number_after(buf__str(&info), "MemTotal:"));
		buf__u64(&d->out, number_after(buf__str(&info), "MemFree:"));
		put_string(d, host__line(d->host, "%s/cpulist", dir));
	}
	buf__exit(&info);
	vec__exit(&nodes);
	return any;
}

static void put_memory_node(struct describer *d, u32 node)
{
	u64_vec bitmap = { 0 };
	str_vec names = { 0 };
	u64 block, bits = 0;

	host__list(d->host, &names, "%s/devices/system/node/node%u", d->host->sysfs, node);
	vec__for_each(name, &names) {
		if (!str__starts(*name, "memory") ||
		    str__to_u64(*name + strlen("memory"), &block) || block >= MAX_MEMORY_BLOCKS)
			continue;
		while (bitmap.nr <= block / 64)
			vec__push(&bitmap, 0);
		bitmap.items[block / 64] |= BIT(block % 64);
		bits = max(bits, block + 1);
	}
	if (!bits)
		vec__push(&bitmap, 0); /* readers cannot allocate an empty one */
	buf__u64(&d->out, node);
	buf__u64(&d->out, max(bits, 1));
	buf__u64(&d->out, max(bits, 1));
	buf__add(&d->out, bitmap.items, bitmap.nr * sizeof(u64));
	vec__exit(&bitmap);
	vec__exit(&names);
}

static bool put_memory_topology(struct describer *d)
{
	const char *block_size =
		host__line(d->host, "%s/devices/system/memory/block_size_bytes", d->host->sysfs);
	u32_vec nodes = { 0 };
	bool any;

	if (!block_size)
		return false;
	list_nodes(d, &nodes);
	any = nodes.nr;
	buf__u64(&d->out, 1);
	buf__u64(&d->out, strtoull(block_size, NULL, 16));
	buf__u64(&d->out, nodes.nr);
	vec__for_each(node, &nodes)
		put_memory_node(d, *node);
	vec__exit(&nodes);
	return any;
}

static bool put_caches(struct describer *d)
{
	static const char *const numbers[] = { "level", "coherency_line_size", "number_of_sets",
					       "ways_of_associativity" };
	u32 count = 0;
	bool more = true;
	size_t at;

	buf__u32(&d->out, 1);
	at = open_count(d);
	for (int index = 0; more; index++) {
		char dir[32];

		more = false;
		snprintf(dir, sizeof(dir), "cache/index%d", index);
		vec__for_each(cpu, &d->target->online) {
			const char *shared = cpu_line(d, *cpu, dir, "shared_cpu_list");

			if (!leads(shared, *cpu))
				continue;
			for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
				buf__u32(&d->out, number(cpu_line(d, *cpu, dir, numbers[i])));
			put_string(d, cpu_line(d, *cpu, dir, "type"));
			put_string(d, cpu_line(d, *cpu, dir, "size"));
			put_string(d, shared);
			more = true;
			count++;
		}
	}
	return close_count(d, at, count);
}

static bool put_branch_stack(struct describer *d)
{
	evlist__for_each(event, d->events) {
		if (event->evsel.attr.branch_sample_type && event->callchain.mode != CALLCHAIN_LBR)
			return true;
	}
	return false;
}

static bool put_pmu_mappings(struct describer *d)
{
	buf__u32(&d->out, d->host->pmus.nr);
	vec__for_each(pmu, &d->host->pmus) {
		buf__u32(&d->out, pmu->type);
		put_string(d, pmu->name);
	}
	return d->host->pmus.nr;
}

static bool put_groups(struct describer *d)
{
	size_t at = open_count(d);
	u32 count = 0, index = 0;

	evlist__for_each(event, d->events) {
		if (event->evsel.nr_members > 1) {
			count += put_string(d, event->evsel.group_name ?: "{anon_group}");
			buf__u32(&d->out, index);
			buf__u32(&d->out, event->evsel.nr_members);
		}
		index++;
	}
	return close_count(d, at, count);
}

/* Writes nothing for a PMU that has none. */
static bool put_capabilities(struct describer *d, const struct pmu *pmu)
{
	str_vec names = { 0 };

	host__list(d->host, &names, "%s/caps", pmu->dir);
	if (!names.nr)
		return false;
	buf__u32(&d->out, names.nr);
	vec__for_each(name, &names) {
		put_string(d, *name);
		put_string(d, host__line(d->host, "%s/caps/%s", pmu->dir, *name));
	}
	vec__exit(&names);
	return true;
}

static bool put_cpu_pmu_capabilities(struct describer *d)
{
	const struct pmu *pmu = host__find_pmu(d->host, "cpu");

	return pmu && put_capabilities(d, pmu);
}

static bool put_pmu_capabilities(struct describer *d)
{
	size_t at = open_count(d);
	u32 count = 0;

	vec__for_each(pmu, &d->host->pmus) {
		if (strcmp(pmu->name, "cpu") && put_capabilities(d, pmu))
			count += put_string(d, pmu->name);
	}
	return close_count(d, at, count);
}

static bool put_hybrid_topology(struct describer *d)
{
	buf__u32(&d->out, d->host->nr_core_pmus);
	vec__for_each(pmu, &d->host->pmus) {
		if (pmu->core) {
			put_string(d, pmu->name);
			put_string(d, pmu->cpus);
		}
	}
	return d->host->nr_core_pmus > 1;
}

static void put_time(struct describer *d, int (*get)(clockid_t, struct timespec *), clockid_t clock)
{
	struct timespec time = { 0 };

	get(clock, &time);
	buf__u64(&d->out, time.tv_sec * NSEC_PER_SEC + time.tv_nsec);
}

static bool put_clock_resolution(struct describer *d)
{
	const struct perf_event_attr *attr = &evlist__first_evsel(d->events)->attr;

	put_time(d, clock_getres, attr->clockid);
	return attr->use_clockid;
}

static bool put_clock_data(struct describer *d)
{
	const struct perf_event_attr *attr = &evlist__first_evsel(d->events)->attr;

	buf__u32(&d->out, 1);
	buf__u32(&d->out, attr->clockid);
	put_time(d, clock_gettime, CLOCK_REALTIME);
	put_time(d, clock_gettime, attr->clockid);
	return attr->use_clockid;
}

static bool put_boot_id(struct describer *d)
{
	return put_string(d, host__line(d->host, "%s/sys/kernel/random/boot_id", d->host->procfs));
}

static bool (*const encoders[])(struct describer *d) = {
	[FEATURE_TRACING_DATA] = put_tracing_data,
	[FEATURE_HOSTNAME] = put_hostname,
	[FEATURE_OSRELEASE] = put_release,
	[FEATURE_VERSION] = put_version,
	[FEATURE_ARCH] = put_arch,
	[FEATURE_NRCPUS] = put_nr_cpus,
	[FEATURE_CPUDESC] = put_cpu_description,
	[FEATURE_CPUID] = put_cpuid,
	[FEATURE_TOTAL_MEM] = put_total_memory,
	[FEATURE_CMDLINE] = put_cmdline,
	[FEATURE_EVENT_DESC] = put_events,
	[FEATURE_CPU_TOPOLOGY] = put_cpu_topology,
	[FEATURE_NUMA_TOPOLOGY] = put_numa_topology,
	[FEATURE_BRANCH_STACK] = put_branch_stack,
	[FEATURE_PMU_MAPPINGS] = put_pmu_mappings,
	[FEATURE_GROUP_DESC] = put_groups,
	[FEATURE_CACHE] = put_caches,
	[FEATURE_MEM_TOPOLOGY] = put_memory_topology,
	[FEATURE_CLOCKID] = put_clock_resolution,
	[FEATURE_CPU_PMU_CAPS] = put_cpu_pmu_capabilities,
	[FEATURE_CLOCK_DATA] = put_clock_data,
	[FEATURE_HYBRID_TOPOLOGY] = put_hybrid_topology,
	[FEATURE_PMU_CAPS] = put_pmu_capabilities,
	[FEATURE_OWN_BOOT_ID] = put_boot_id,
};

void features__add(struct writer *writer, const struct evlist *events, const struct target *target,
		   const char **cmdline)
{
	struct host host = { .sysfs = events->host->sysfs, .procfs = events->host->procfs };
	struct describer d = { .events = events,
			       .target = target,
			       .cmdline = cmdline,
			       .host = &host,
			       .writer = writer };
	const char *present = host__line(&host, "%s/devices/system/cpu/present", host.sysfs);
	u32_vec cpus = { 0 };

	/* A host of our own, so that what is read for each of many slices does not pile up. */
	host__load_pmus(&host);
	uname(&d.uts);
	d.nr_cpus = *vec__last(&target->online) + 1;
	if (present && !str__to_list(present, MAX_CPU_NUMBER, &cpus) && cpus.nr)
		d.nr_cpus = max(d.nr_cpus, *vec__last(&cpus) + 1);
	for (unsigned int bit = 0; bit < ARRAY_SIZE(encoders); bit++) {
		d.out.len = 0;
		if (encoders[bit] && encoders[bit](&d))
			writer__add_feature(writer, bit, buf__span(&d.out));
	}
	vec__exit(&cpus);
	buf__exit(&d.out);
	host__exit(&host);
}
