// SPDX-License-Identifier: GPL-2.0-only
#include "profile/view-events.h"

#include "base/sort.h"

/* The state of view_events__init(). Arrays are by evsel. */
struct matcher {
	struct view_events *events;
	const struct evsel *evsels;
	u32 *firsts;  /* the first part of each one's event */
	u32 *joined;  /* an earlier evsel in the same table of a report, or itself */
	u32 *anchors; /* for a leader, the first member of its group that has a core PMU */
	struct strpool kinds, kinds_on_pmus;
	struct u64map times_seen, first_by_occurrence;
	struct buf key;
};

/*
 * Finds the first part of evsel @index, given what it counts in ->key. A recording can have the
 * same event twice; then the n-th on one PMU goes with the n-th on another.
 */
static void matcher__pair(struct matcher *matcher, u32 index, const char *pmu)
{
	struct buf *key = &matcher->key;
	u32 kind = strpool__intern(&matcher->kinds, key->data, key->len), *seen, *first;

	buf__printf(key, "\n%s", pmu);
	seen = u64map__slot(&matcher->times_seen,
			    strpool__intern(&matcher->kinds_on_pmus, key->data, key->len));
	*seen = *seen == NO_ID ? 0 : *seen + 1;
	first = u64map__slot(&matcher->first_by_occurrence, id_pair(kind, *seen));
	if (*first == NO_ID)
		*first = index;
	matcher->firsts[index] = *first;
}

/* Precision is left out, since each kind of core takes as much of it as it has. */
static void matcher__describe(struct matcher *matcher, const struct evsel *evsel)
{
	const char *stem = matcher->events->parts[evsel->index].name.stem;
	const struct perf_event_attr *attr = &evsel->attr;

	matcher->key.len = 0;
	/* A generic event without terms has several spellings, and any name that it is given. */
	if (evsel__core_type(evsel) && !strchr(stem, '/'))
		buf__printf(&matcher->key, "\n%u %u %d %" PRIu64, attr->type, (u32)attr->config,
			    (int)attr->freq, (u64)attr->sample_period);
	else
		buf__puts(&matcher->key, stem);
	buf__printf(&matcher->key, "\n%d%d", (int)attr->exclude_user, (int)attr->exclude_kernel);
}

static void matcher__pair_all(struct matcher *matcher, size_t nr)
{
	struct view_part *parts = matcher->events->parts;

	for (u32 i = 0; i < nr; i++) {
		u32 *anchor = &matcher->anchors[matcher->evsels[i].leader];

		if (!parts[i].name.pmu)
			continue;
		matcher__describe(matcher, &matcher->evsels[i]);
		matcher__pair(matcher, i, parts[i].name.pmu);
		*anchor = min(*anchor, i);
	}
	/* A software event in a core's group counts only while that group does. */
	for (u32 i = 0; i < nr; i++) {
		u32 anchor = matcher->anchors[matcher->evsels[i].leader];

		if (parts[i].name.pmu || anchor == NO_ID)
			continue;
		parts[i].name.pmu = parts[anchor].name.pmu;
		matcher__describe(matcher, &matcher->evsels[i]);
		buf__printf(&matcher->key, "\nbeside %u", matcher->firsts[anchor]);
		matcher__pair(matcher, i, parts[i].name.pmu);
	}
}

static u32 matcher__root(struct matcher *matcher, u32 index)
{
	u32 *joined = matcher->joined;

	while (joined[index] != index) {
		joined[index] = joined[joined[index]];
		index = joined[index];
	}
	return index;
}

static void matcher__join(struct matcher *matcher, u32 a, u32 b)
{
	u32 root_a = matcher__root(matcher, a), root_b = matcher__root(matcher, b);

	matcher->joined[max(root_a, root_b)] = min(root_a, root_b);
}

/* Groups that have an event in common become one group, so their events must be neighbours. */
static void matcher__list_events(struct matcher *matcher, size_t nr)
{
	struct view_events *events = matcher->events;
	VEC(struct keyed) order = { 0 };

	for (u32 i = 0; i < nr; i++) {
		matcher__join(matcher, i, matcher->evsels[i].leader);
		matcher__join(matcher, i, matcher->firsts[i]);
	}
	for (u32 i = 0; i < nr; i++) {
		if (matcher->firsts[i] == i)
			vec__push(&order,
				  (struct keyed){ id_pair(matcher__root(matcher, i), i), i });
	}
	keyed__sort(order.items, order.nr);
	vec__for_each(item, &order) {
		const struct evsel *evsel = &matcher->evsels[item->value];

		events->parts[evsel->index].event = events->list.nr;
		vec__push(&events->list, (struct view_event){ .name = evsel->name,
							      .evsel = evsel,
							      .index = events->list.nr,
							      .nr_parts = 1 });
	}
	vec__exit(&order);
}

static void matcher__add_later_parts(struct matcher *matcher, size_t nr)
{
	struct view_events *events = matcher->events;

	for (u32 i = nr; i--;) {
		struct view_part *first = &events->parts[matcher->firsts[i]];
		struct view_event *event = &events->list.items[first->event];

		if (matcher->firsts[i] == i)
			continue;
		events->parts[i].event = first->event;
		events->parts[i].next = first->next;
		first->next = i;
		if (++event->nr_parts == 2)
			event->name = event_parts__plain_name(&first->name, &events->arena);
	}
}

static struct view_event *matcher__leader(struct matcher *matcher, u32 evsel)
{
	struct view_events *events = matcher->events;

	return &events->list.items[events->parts[matcher__root(matcher, evsel)].event];
}

static void matcher__form_groups(struct matcher *matcher, size_t nr)
{
	for (u32 i = 0; i < nr; i++) {
		struct view_event *leader = matcher__leader(matcher, i);

		if (matcher->evsels[i].nr_members && !leader->group_name)
			leader->group_name = matcher->evsels[i].group_name;
	}
	vec__for_each(event, &matcher->events->list) {
		struct view_event *leader = matcher__leader(matcher, event->evsel->index);

		leader->nr_members += leader->group_name != NULL;
	}
}

void view_events__init(struct view_events *events, const struct recording *recording, bool split)
{
	size_t nr = recording->evsels.nr;
	struct matcher matcher = { .events = events,
				   .evsels = recording->evsels.items,
				   .firsts = xcalloc(nr, sizeof(u32)),
				   .joined = xcalloc(nr, sizeof(u32)),
				   .anchors = xcalloc(nr, sizeof(u32)) };

	*events = (struct view_events){ .recording = recording, .split = split };
	core_pmus__init(&events->pmus, &recording->env);
	events->parts = arena__alloc(&events->arena, nr * sizeof(*events->parts));
	for (u32 i = 0; i < nr; i++) {
		events->parts[i].name =
			core_pmus__split_event(&events->pmus, &matcher.evsels[i], &events->arena);
		events->parts[i].next = matcher.anchors[i] = NO_ID;
		matcher.firsts[i] = matcher.joined[i] = i;
	}
	if (!split)
		matcher__pair_all(&matcher, nr);
	matcher__list_events(&matcher, nr);
	matcher__add_later_parts(&matcher, nr);
	matcher__form_groups(&matcher, nr);
	for (size_t i = events->list.nr; i--;) {
		const char *name = events->list.items[i].name;

		*u64map__slot(&events->first_by_name, hash_bytes(name, strlen(name))) = i;
	}

	free(matcher.firsts);
	free(matcher.joined);
	free(matcher.anchors);
	strpool__exit(&matcher.kinds);
	strpool__exit(&matcher.kinds_on_pmus);
	u64map__exit(&matcher.times_seen);
	u64map__exit(&matcher.first_by_occurrence);
	buf__exit(&matcher.key);
}

void view_events__exit(struct view_events *events)
{
	vec__exit(&events->list);
	u64map__exit(&events->first_by_name);
	core_pmus__exit(&events->pmus);
	arena__exit(&events->arena);
}

/* Whether @wanted names @part, though it may leave out the PMU or the modifiers. */
static bool event_parts__fit(const struct event_parts *wanted, const struct event_parts *part)
{
	return !strcmp(wanted->stem, part->stem) &&
	       (!wanted->pmu || (part->pmu && !strcmp(wanted->pmu, part->pmu))) &&
	       (!*wanted->modifiers || !strcmp(wanted->modifiers, part->modifiers));
}

static const struct view_event *view_events__take_all(const struct view_events *events,
						      const struct view_event *event,
						      u32_vec *evsels)
{
	for (u32 i = event->evsel->index; i != NO_ID; i = events->parts[i].next)
		vec__push(evsels, i);
	return event;
}

const struct view_event *view_events__find(const struct view_events *events, const char *name,
					   u32_vec *evsels)
{
	struct arena arena = { 0 };
	struct event_parts wanted;
	u32 found = NO_ID;
	bool whole;

	vec__for_each(event, &events->list) {
		if (!strcmp(event->name, name))
			return view_events__take_all(events, event, evsels);
	}
	vec__for_each(evsel, &events->recording->evsels) {
		if (!strcmp(evsel->name, name)) {
			vec__push(evsels, evsel->index);
			return view_events__of(events, evsel->index);
		}
	}
	wanted = core_pmus__split_name(&events->pmus, name, &arena);
	whole = !wanted.pmu;
	for (u32 i = 0; found == NO_ID && i < events->recording->evsels.nr; i++) {
		if (event_parts__fit(&wanted, &events->parts[i].name))
			found = i;
	}
	arena__exit(&arena);
	if (found == NO_ID)
		return NULL;
	if (whole)
		return view_events__take_all(events, view_events__of(events, found), evsels);
	vec__push(evsels, found);
	return view_events__of(events, found);
}

/* Whether two evsels count the same, whatever kind of core each is on. */
static bool count_alike(const struct view_events *events, const struct evsel *evsel,
			const struct view_events *others, const struct evsel *other)
{
	const struct event_parts *name = &events->parts[evsel->index].name;
	const struct event_parts *other_name = &others->parts[other->index].name;

	if (evsel__core_type(evsel) || evsel__core_type(other)) {
		if (evsel->attr.type == other->attr.type &&
		    (u32)evsel->attr.config == (u32)other->attr.config)
			return true;
	}
	return (name->pmu || other_name->pmu) && !strcmp(name->stem, other_name->stem);
}

/* Events match by name; failing that by their attributes, which modifiers leave alone. */
const struct view_event *view_events__find_alike(const struct view_events *events,
						 const struct view_events *others,
						 const struct view_event *wanted)
{
	const struct view_event *same_attributes = NULL, *on_other_cores = NULL;
	u32 named =
		u64map__get(&events->first_by_name, hash_bytes(wanted->name, strlen(wanted->name)));

	if (named != NO_ID && !strcmp(events->list.items[named].name, wanted->name))
		return &events->list.items[named];
	vec__for_each(event, &events->list) {
		if (!strcmp(event->name, wanted->name))
			return event;
		if (!same_attributes && event->evsel->attr.type == wanted->evsel->attr.type &&
		    event->evsel->attr.config == wanted->evsel->attr.config)
			same_attributes = event;
		if (!on_other_cores && !events->split &&
		    count_alike(events, event->evsel, others, wanted->evsel))
			on_other_cores = event;
	}
	return same_attributes ?: on_other_cores;
}

void view_events__add_shares(const struct view_events *events, const struct view_event *event,
			     struct buf *out)
{
	const struct view_part *parts = events->parts;
	u32 first = event->evsel->index;
	double total = 0;

	for (u32 i = first; i != NO_ID; i = parts[i].next)
		total += (double)parts[i].period;
	for (u32 i = first; i != NO_ID; i = parts[i].next)
		buf__printf(out, "%s%s %.2f%%", i == first ? "" : ", ", parts[i].name.pmu,
			    total > 0 ? 100 * (double)parts[i].period / total : 0);
}
