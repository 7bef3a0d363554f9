// SPDX-License-Identifier: GPL-2.0-only
#include "record/hybrid-fallbacks.h"

static bool event__has_extended_type(const struct event *event)
{
	return event__is_generic(event) && event->pmu && event->attr.config >> 32;
}

bool evlist__drop_extended_types(struct evlist *list, const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	int cpu;

	if (!event__has_extended_type(event) || !event->pmu->cpus)
		return false;
	cpu = (int)strtol(event->pmu->cpus, NULL, 10);
	if (!host__try_event(list->host, attr->type, attr->config, cpu) ||
	    host__try_event(list->host, attr->type, (u32)attr->config, cpu))
		return false;
	evlist__for_each(other, list) {
		if (event__has_extended_type(other)) {
			other->attr.config = (u32)other->attr.config;
			other->leader->by_cpu = true;
		}
	}
	return true;
}

/* Whether they stand for the same thing, each on its kind of core. */
static bool event__is_twin(const struct event *event, const struct event *other)
{
	if (!other->pmu || other->pmu == event->pmu ||
	    !event__is(other, event->attr.type, (u32)event->attr.config))
		return false;
	if (event->leader->nr_members > 1 || other->leader->nr_members > 1)
		return event->first_instance == other->first_instance &&
		       event->leader->first_instance == other->leader->first_instance;
	return other->attr.exclude_user == event->attr.exclude_user &&
	       other->attr.exclude_kernel == event->attr.exclude_kernel &&
	       !strcmp(other->cgroup ?: "", event->cgroup ?: "");
}

void evlist__unite_cycles(struct evlist *list, struct event *event)
{
	for (size_t i = 0; i < list->events.nr;) {
		const struct event *leader = list->events.items[i]->leader;

		if (!event__is_twin(event, list->events.items[i])) {
			i++;
			continue;
		}
		for (size_t member = list->events.nr; member--;) {
			if (list->events.items[member]->leader == leader)
				evlist__remove(list, member);
		}
		i = 0;
	}
	event->pmu = NULL;
}
