// SPDX-License-Identifier: GPL-2.0-only
#include "record/event-groups.h"

#include "record/event-terms.h"

/* The kernel's pseudo-encodings: event 0, with these unit masks. */
#define SLOTS_CONFIG	    0x0400
#define FIRST_METRIC_CONFIG 0x8000
#define METRIC_NUMBER_MASK  0x0700

/* Afterwards the event that was at @from is at @to. */
static void evlist__move(struct evlist *list, size_t from, size_t to)
{
	struct event **events = list->events.items, *moved = events[from];

	if (from < to)
		memmove(events + from, events + from + 1, (to - from) * sizeof(struct event *));
	else
		memmove(events + to + 1, events + to, (from - to) * sizeof(struct event *));
	events[to] = moved;
}

/* Makes @event, which is in no group, the last member of the group of @leader. */
static void evlist__join(struct evlist *list, struct event *leader, struct event *event)
{
	size_t from = evlist__index(list, event), end;

	leader->nr_members = max(leader->nr_members, 1);
	end = evlist__index(list, leader) + leader->nr_members++;
	evlist__move(list, from, from < end ? end - 1 : end);
	event->leader = leader;
}

/* The PMU that ties a group down; NULL for a software event, or the only core PMU. */
static const struct pmu *event__hardware(const struct event *event, const struct host *host)
{
	const struct pmu *pmu = event->pmu;

	return pmu && (pmu->uncore || (pmu->core && host->nr_core_pmus > 1)) ? pmu : NULL;
}

void evlist__group_from(struct evlist *list, size_t first)
{
	for (size_t i = first; i < list->events.nr; i++) {
		list->events.items[i]->leader = list->events.items[i];
		list->events.items[i]->nr_members = 0;
	}
	while (first < list->events.nr) {
		struct event *leader = list->events.items[first];
		const struct pmu *pmu = event__hardware(leader, list->host);

		leader->nr_members = 1;
		for (size_t i = first + 1; i < list->events.nr; i++) {
			struct event *event = list->events.items[i];
			const struct pmu *own = event__hardware(event, list->host);

			/* An uncore PMU counts for no task, as the other events may have to. */
			if (own != pmu && ((own && pmu) || (own ?: pmu)->uncore))
				continue;
			pmu = pmu ?: own;
			evlist__join(list, leader, event);
		}
		first += leader->nr_members;
	}
}

/* The PMU of an event that is given by its code, if it is one with a slots counter. */
static const struct pmu *event__topdown_pmu(const struct event *event, struct host *host)
{
	vec__for_each(pmu, &host->pmus) {
		if (pmu->core && pmu->type == event->attr.type &&
		    pmu__find_event(pmu, host, "slots"))
			return pmu;
	}
	return NULL;
}

static bool event__is_metric(const struct event *event, struct host *host)
{
	return (event->attr.config & ~(u64)METRIC_NUMBER_MASK) == FIRST_METRIC_CONFIG &&
	       event__topdown_pmu(event, host);
}

static bool event__is_slots_for(const struct event *event, const struct event *metric)
{
	return event->attr.type == metric->attr.type && event->attr.config == SLOTS_CONFIG &&
	       event->attr.exclude_user == metric->attr.exclude_user &&
	       event->attr.exclude_kernel == metric->attr.exclude_kernel &&
	       !strcmp(event->cgroup ?: "", metric->cgroup ?: "");
}

/* Adds one at the end of the list. It counts when and where @metric does. */
static struct event *evlist__add_slots(struct evlist *list, const struct event *metric)
{
	const struct pmu *pmu = event__topdown_pmu(metric, list->host);
	const struct perf_event_attr *attr = &metric->attr;
	const char *level = attr->exclude_user == attr->exclude_kernel ? "" :
			    attr->exclude_user			       ? "k" :
									 "u";
	const char *name =
		list->host->nr_core_pmus > 1 ?
			arena__printf(&list->arena, "%s/slots/%s", pmu->name, level) :
			arena__printf(&list->arena, "slots%s%s", *level ? ":" : "", level);
	struct event *slots = evlist__add(list, name, attr->type, SLOTS_CONFIG);

	slots->pmu = pmu;
	slots->cgroup = metric->cgroup;
	slots->attr.exclude_user = attr->exclude_user;
	slots->attr.exclude_kernel = attr->exclude_kernel;
	slots->attr.exclude_hv = attr->exclude_hv;
	slots->levels_given = metric->levels_given;
	return slots;
}

/* The slots event in the group of @metric; for one that is in no group, any that can lead. */
static struct event *evlist__find_slots(const struct evlist *list, const struct event *metric)
{
	evlist__for_each(event, list) {
		bool reachable = metric->leader->nr_members ? event->leader == metric->leader :
							      event->leader == event;

		if (reachable && event__is_slots_for(event, metric))
			return event;
	}
	return NULL;
}

/* Puts @leader, which is a member of the group of @former or of none, at the head of that group. */
static void evlist__change_leader(struct evlist *list, struct event *former, struct event *leader)
{
	leader->nr_members = max(former->nr_members, 1) + (leader->leader != former);
	leader->group_name = former->group_name;
	leader->sample_read |= former->sample_read;
	leader->attr.pinned = former->attr.pinned;
	leader->attr.exclusive = former->attr.exclusive;
	former->nr_members = 0;
	former->attr.pinned = former->attr.exclusive = 0;
	evlist__move(list, evlist__index(list, leader), evlist__index(list, former));
	evlist__for_each(event, list) {
		if (event->leader == former)
			event->leader = leader;
	}
}

static struct event *evlist__find_unled_metric(const struct evlist *list)
{
	evlist__for_each(event, list) {
		if (!event->counts_only && event__is_metric(event, list->host))
			return event;
	}
	return NULL;
}

void evlist__lead_topdown(struct evlist *list)
{
	for (struct event *metric; (metric = evlist__find_unled_metric(list));) {
		struct event *slots = evlist__find_slots(list, metric);

		if (slots && !metric->leader->nr_members)
			evlist__join(list, slots, metric);
		else if (!slots || slots != metric->leader)
			evlist__change_leader(list, metric->leader,
					      slots ?: evlist__add_slots(list, metric));
		metric->counts_only = metric->leader->counts_only = true;
	}
}
