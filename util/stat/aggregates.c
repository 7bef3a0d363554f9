// SPDX-License-Identifier: GPL-2.0-only
#include "stat/aggregates.h"

#include "base/buf.h"
#include "base/sort.h"

#define PART_BITS 20

/* 0 where the kernel does not say. */
static u64 host__topology_id(struct host *host, u32 cpu, const char *file)
{
	const char *line =
		host__line(host, "%s/devices/system/cpu/cpu%u/topology/%s", host->sysfs, cpu, file);
	u64 id;

	if (!line || str__to_u64(line, &id))
		return 0;
	return id % BIT(PART_BITS);
}

static u64 host__node_of(struct host *host, u32 cpu)
{
	str_vec names = { 0 };
	u64 node = 0;

	host__list(host, &names, "%s/devices/system/cpu/cpu%u", host->sysfs, cpu);
	vec__for_each(name, &names) {
		if (str__starts(*name, "node") && !str__to_u64(*name + strlen("node"), &node))
			break;
	}
	vec__exit(&names);
	return node;
}

/* What orders the CPU's aggregate among the others. */
static u64 aggregate_key(enum aggregation aggregation, struct host *host, u32 cpu)
{
	u64 key;

	if (aggregation == AGGREGATE_CPU)
		return cpu;
	if (aggregation == AGGREGATE_NODE)
		return host__node_of(host, cpu);
	key = host__topology_id(host, cpu, "physical_package_id");
	if (aggregation != AGGREGATE_SOCKET)
		key = key << PART_BITS | host__topology_id(host, cpu, "die_id");
	if (aggregation == AGGREGATE_CORE)
		key = key << PART_BITS | host__topology_id(host, cpu, "core_id");
	return key;
}

static const char *aggregate_name(enum aggregation aggregation, u64 key, struct arena *arena)
{
	u32 low = key % BIT(PART_BITS), middle = (key >> PART_BITS) % BIT(PART_BITS),
	    high = key >> 2 * PART_BITS;

	switch (aggregation) {
	case AGGREGATE_CORE:
		return arena__printf(arena, "S%u-D%u-C%u", high, middle, low);
	case AGGREGATE_DIE:
		return arena__printf(arena, "S%u-D%u", middle, low);
	case AGGREGATE_SOCKET:
		return arena__printf(arena, "S%u", low);
	case AGGREGATE_NODE:
		return arena__printf(arena, "N%u", low);
	default:
		return arena__printf(arena, "%u", low);
	}
}

static void aggregates__add_cpus(struct aggregates *aggregates, struct host *host,
				 const u32_vec *cpus)
{
	__autofree struct keyed *order = xcalloc(cpus->nr, sizeof(*order));

	for (size_t i = 0; i < cpus->nr; i++)
		order[i] = (struct keyed){
			aggregate_key(aggregates->aggregation, host, cpus->items[i]), cpus->items[i]
		};
	keyed__sort(order, cpus->nr);
	for (size_t i = 0; i < cpus->nr; i++) {
		if (!i || order[i].key != order[i - 1].key)
			vec__push(&aggregates->aggregates,
				  (struct aggregate){
					  .name = aggregate_name(aggregates->aggregation,
								 order[i].key, &host->arena) });
		vec__last(&aggregates->aggregates)->nr_cpus++;
		*u64map__slot(&aggregates->by_id, order[i].value) = aggregates->aggregates.nr - 1;
	}
}

static void aggregates__add_thread(struct aggregates *aggregates, struct host *host,
				   const struct target_thread *thread)
{
	const char *comm =
		host__line(host, "%s/%d/task/%d/comm", host->procfs, thread->pid, thread->tid);
	struct buf name = { 0 };

	if (comm)
		buf__add_printable(&name, comm, strlen(comm));
	*u64map__slot(&aggregates->by_id, thread->tid) = aggregates->aggregates.nr;
	vec__push(&aggregates->aggregates,
		  (struct aggregate){ .name = arena__strdup(&host->arena, buf__str(&name)),
				      .id = thread->tid });
	buf__exit(&name);
}

void aggregates__init(struct aggregates *aggregates, enum aggregation aggregation,
		      struct host *host, const struct target *target)
{
	*aggregates = (struct aggregates){ .aggregation = aggregation };
	if (aggregation == AGGREGATE_THREAD) {
		vec__for_each(thread, &target->threads)
			aggregates__add_thread(aggregates, host, thread);
	} else if (aggregation != AGGREGATE_ALL) {
		aggregates__add_cpus(aggregates, host, &target->cpus);
	}
	if (!aggregates->aggregates.nr)
		vec__push(&aggregates->aggregates, (struct aggregate){ .name = "" });
}

void aggregates__exit(struct aggregates *aggregates)
{
	vec__exit(&aggregates->aggregates);
	u64map__exit(&aggregates->by_id);
}

u32 aggregates__find(const struct aggregates *aggregates, const struct counter *counter)
{
	u32 index = u64map__get(
		&aggregates->by_id,
		(u32)(aggregates->aggregation == AGGREGATE_THREAD ? counter->tid : counter->cpu));

	return index == NO_ID ? 0 : index;
}
