// SPDX-License-Identifier: GPL-2.0-only
#include "event/event-groups.h"

#include "event/event-terms.h"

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

	leader->evsel.nr_members = max(leader->evsel.nr_members, 1);
	end = evlist__index(list, leader) + leader->evsel.nr_members++;
	evlist__move(list, from, from < end ? end - 1 : end);
	event->leader = leader;
}

/* The PMU that ties a group to some CPUs; NULL for a software event, or the only core PMU. */
static const struct pmu *event__tie(const struct event *event, const struct host *host)
{
	const struct pmu *pmu = event->pmu;

	return pmu && (pmu->uncore || (pmu->core && host->nr_core_pmus > 1)) ? pmu : NULL;
}

static bool event__counts_in_core(const struct event *event)
{
	return event__is_generic(event) || event->evsel.attr.type == PERF_TYPE_RAW ||
	       (event->pmu && event->pmu->core);
}

/* Events on their way into groups. */
struct grouping {
	struct evlist *list;
	VEC(struct event *) members;
	bool untied_are_placed;
};

/* The instances of one name stand together, as they did before any earlier grouping. */
static void grouping__take(struct grouping *grouping, struct event *event)
{
	size_t nr = grouping->members.nr, at = nr;
	struct event **members;

	vec__push(&grouping->members, event);
	members = grouping->members.items;
	for (size_t i = 0; i < nr; i++) {
		if (members[i]->first_instance == event->first_instance)
			at = i + 1;
	}
	memmove(members + at + 1, members + at, (nr - at) * sizeof(struct event *));
	members[at] = event;
}

/* Appends the group of the members that are tied to @pmu, with those that have no tie if wanted. */
static void grouping__add(struct grouping *grouping, const struct pmu *pmu, bool with_untied)
{
	struct evlist *list = grouping->list;
	struct event *leader = NULL;

	vec__for_each(member, &grouping->members) {
		const struct pmu *tie = event__tie(*member, list->host);
		struct event *event = *member;

		if (tie ? tie != pmu : !with_untied)
			continue;
		if (!tie && grouping->untied_are_placed) {
			event = arena__memdup(&list->arena, event, sizeof(*event));
			event->is_group_copy = true;
		}
		leader = leader ?: event;
		event->leader = leader;
		event->evsel.nr_members = 0;
		leader->evsel.nr_members++;
		vec__push(&list->events, event);
	}
	grouping->untied_are_placed |= with_untied;
}

static bool grouping__is_first_on_pmu(const struct grouping *grouping, size_t index)
{
	struct event *const *members = grouping->members.items;
	const struct host *host = grouping->list->host;

	for (size_t i = 0; i < index; i++) {
		if (event__tie(members[i], host) == event__tie(members[index], host))
			return false;
	}
	return true;
}

void evlist__group_from(struct evlist *list, size_t first)
{
	struct grouping grouping = { .list = list };
	bool any_in_core = false, any_tied_to_core = false, any_tied = false;

	for (size_t i = first; i < list->events.nr; i++) {
		const struct pmu *tie = event__tie(list->events.items[i], list->host);

		if (list->events.items[i]->is_group_copy)
			continue;
		grouping__take(&grouping, list->events.items[i]);
		any_in_core |= event__counts_in_core(list->events.items[i]);
		any_tied_to_core |= tie && tie->core;
		any_tied |= !!tie;
	}
	list->events.nr = first;
	if (!any_tied || (any_in_core && !any_tied_to_core))
		grouping__add(&grouping, NULL, true);
	for (size_t i = 0; i < grouping.members.nr; i++) {
		const struct pmu *tie = event__tie(grouping.members.items[i], list->host);

		if (tie && grouping__is_first_on_pmu(&grouping, i))
			grouping__add(&grouping, tie,
				      tie->core || (!any_in_core && !grouping.untied_are_placed));
	}
	vec__exit(&grouping.members);
}

/* The PMU of an event that is given by its code, if it is one with a slots counter. */
static const struct pmu *event__topdown_pmu(const struct event *event, struct host *host)
{
	vec__for_each(pmu, &host->pmus) {
		if (pmu->core && pmu->type == event->evsel.attr.type &&
		    pmu__find_event(pmu, host, "slots"))
			return pmu;
	}
	return NULL;
}

static bool event__is_metric(const struct event *event, struct host *host)
{
	return (event->evsel.attr.config & ~(u64)METRIC_NUMBER_MASK) == FIRST_METRIC_CONFIG &&
	       event__topdown_pmu(event, host);
}

static bool event__is_slots_for(const struct event *event, const struct event *metric)
{
	return event->evsel.attr.type == metric->evsel.attr.type &&
	       event->evsel.attr.config == SLOTS_CONFIG &&
	       event->evsel.attr.exclude_user == metric->evsel.attr.exclude_user &&
	       event->evsel.attr.exclude_kernel == metric->evsel.attr.exclude_kernel &&
	       event__same_cgroup(event, metric);
}

/* Adds one at the end of the list. It counts when and where @metric does. */
static struct event *evlist__add_slots(struct evlist *list, const struct event *metric)
{
	const struct pmu *pmu = event__topdown_pmu(metric, list->host);
	const struct perf_event_attr *attr = &metric->evsel.attr;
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
	slots->evsel.attr.exclude_user = attr->exclude_user;
	slots->evsel.attr.exclude_kernel = attr->exclude_kernel;
	slots->evsel.attr.exclude_hv = attr->exclude_hv;
	slots->levels_given = metric->levels_given;
	return slots;
}

/* The slots event in the group of @metric; for one that is in no group, any that can lead. */
static struct event *evlist__find_slots(const struct evlist *list, const struct event *metric)
{
	evlist__for_each(event, list) {
		bool reachable = metric->leader->evsel.nr_members ?
					 event->leader == metric->leader :
					 event->leader == event;

		if (reachable && event__is_slots_for(event, metric))
			return event;
	}
	return NULL;
}

/* Puts @leader, which is a member of the group of @former or of none, at the head of that group. */
static void evlist__change_leader(struct evlist *list, struct event *former, struct event *leader)
{
	leader->evsel.nr_members = max(former->evsel.nr_members, 1) + (leader->leader != former);
	leader->evsel.group_name = former->evsel.group_name;
	leader->sample_read |= former->sample_read;
	leader->evsel.attr.pinned = former->evsel.attr.pinned;
	leader->evsel.attr.exclusive = former->evsel.attr.exclusive;
	former->evsel.nr_members = 0;
	former->evsel.attr.pinned = former->evsel.attr.exclusive = 0;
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

		if (slots && !metric->leader->evsel.nr_members)
			evlist__join(list, slots, metric);
		else if (!slots || slots != metric->leader)
			evlist__change_leader(list, metric->leader,
					      slots ?: evlist__add_slots(list, metric));
		metric->counts_only = metric->leader->counts_only = true;
	}
}
