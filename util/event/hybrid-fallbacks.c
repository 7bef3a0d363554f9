// SPDX-License-Identifier: GPL-2.0-only
#include "event/hybrid-fallbacks.h"

static bool event__has_extended_type(const struct event *event)
{
	return event__is_generic(event) && event->pmu && event->evsel.attr.config >> 32;
}

bool evlist__drop_extended_types(struct evlist *list, const struct event *event)
{
	const struct perf_event_attr *attr = &event->evsel.attr;
	int cpu;

	if (!event__has_extended_type(event) || !event->pmu->cpus)
		return false;
	cpu = (int)strtol(event->pmu->cpus, NULL, 10);
	if (!host__try_event(list->host, attr->type, attr->config, cpu) ||
	    host__try_event(list->host, attr->type, (u32)attr->config, cpu))
		return false;
	evlist__for_each(other, list) {
		if (event__has_extended_type(other)) {
			other->evsel.attr.config = (u32)other->evsel.attr.config;
			other->leader->by_cpu = true;
		}
	}
	return true;
}

/* Whether the group of @leader is the same as that of @event, but for its kind of core. */
static bool evlist__is_twin_group(const struct evlist *list, const struct event *leader,
				  const struct event *event)
{
	struct event *const *ours = list->events.items + evlist__index(list, event->leader);
	struct event *const *theirs = list->events.items + evlist__index(list, leader);

	if (leader == event->leader ||
	    max(leader->evsel.nr_members, 1) != max(event->leader->evsel.nr_members, 1))
		return false;
	if (leader->evsel.nr_members < 2)
		return event__is_like(leader, event);
	for (size_t i = 0; i < leader->evsel.nr_members; i++) {
		if (ours[i]->first_instance != theirs[i]->first_instance &&
		    !event__is_like(theirs[i], ours[i]))
			return false;
	}
	return true;
}

void evlist__unite_cycles(struct evlist *list, struct event *event)
{
	bool has_siblings = false;

	for (size_t i = 0; i < list->events.nr;) {
		const struct event *other = list->events.items[i];

		if (other->leader != other || !evlist__is_twin_group(list, other, event)) {
			has_siblings |=
				other != event && other->first_instance == event->first_instance;
			i++;
			continue;
		}
		for (u32 nr = max(other->evsel.nr_members, 1); nr--;)
			evlist__remove(list, i);
	}
	/* Where its siblings stay, in groups that differ, each has to keep to its own cores. */
	if (!has_siblings)
		event->pmu = NULL;
}
