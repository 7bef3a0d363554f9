// SPDX-License-Identifier: GPL-2.0-only
#include "event/evlist.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_STACK_SIZE 8192

void evlist__init(struct evlist *list, struct host *host)
{
	*list = (struct evlist){ .host = host };
}

void evlist__exit(struct evlist *list)
{
	evlist__close(list);
	vec__exit(&list->events);
	arena__exit(&list->arena);
}

struct event *evlist__add(struct evlist *list, const char *name, u32 type, u64 config)
{
	struct event *event = arena__alloc(&list->arena, sizeof(*event));

	/* Not sizeof: perf refuses a file whose attrs are larger than its own. */
	event->evsel.attr.size = PERF_ATTR_SIZE_VER7;
	event->evsel.attr.type = type;
	event->evsel.attr.config = config;
	event->evsel.name = arena__strdup(&list->arena, name);
	event->leader = event;
	event->first_instance = event;
	event->common_name = event->evsel.name;
	event->scale = 1;
	vec__push(&list->events, event);
	return event;
}

size_t evlist__index(const struct evlist *list, const struct event *event)
{
	size_t index = 0;

	while (list->events.items[index] != event)
		index++;
	return index;
}

void evlist__remove(struct evlist *list, size_t index)
{
	event__close(list->events.items[index]);
	list->events.nr--;
	memmove(list->events.items + index, list->events.items + index + 1,
		(list->events.nr - index) * sizeof(struct event *));
}

int evlist__add_filter(struct evlist *list, const char *filter, struct error *err)
{
	bool applied = false;

	for (size_t i = list->last_parsed; i < list->events.nr; i++) {
		struct event *event = list->events.items[i];

		if (event->evsel.attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		event->filter = event->filter ? arena__printf(&list->arena, "(%s) && (%s)",
							      event->filter, filter) :
						arena__strdup(&list->arena, filter);
		applied = true;
	}
	return applied ? 0 :
			 error__set(err, -EINVAL,
				    "a filter must follow an -e that names a tracepoint");
}

int evlist__set_cgroups(struct evlist *list, const char *names, struct error *err)
{
	bool single = !strchr(names, ',');
	const char *next = names;

	if (!list->events.nr)
		return error__set(err, -EINVAL, "-G must follow the -e that it applies to");
	evlist__for_each(event, list) {
		size_t len;

		if (event->cgroup || !next)
			continue;
		len = strcspn(next, ",");
		event->cgroup = arena__strndup(&list->arena, next, len);
		if (!single)
			next = next[len] ? next + len + 1 : NULL;
	}
	if (!single && next)
		return error__set(err, -EINVAL, "-G %s names more cgroups than there are events",
				  names);
	return 0;
}

/* Takes the word "defer" out of "fp,defer", "fp,32,defer" or "fp,defer,32". */
static bool take_defer(char *text)
{
	char *word = str__starts(text, "fp,") ? strstr(text, ",defer") : NULL;
	const char *rest = word ? word + strlen(",defer") : NULL;

	if (!word || (*rest && *rest != ','))
		return false;
	memmove(word, rest, strlen(rest) + 1);
	return true;
}

int callchain_options__parse(struct callchain_options *options, const char *text, struct error *err)
{
	__autofree char *mode = xstrdup(text);
	struct callchain_options parsed = { .defer = take_defer(mode) };
	char *comma = strchr(mode, ',');
	u64 number = 0;

	if (comma && (str__to_u64(comma + 1, &number) || !number || number > MAX_STACK_DUMP))
		return error__set(
			err, -EINVAL,
			"call graph '%s': the size must be from 1 to %d, and only fp takes defer",
			text, MAX_STACK_DUMP);
	if (comma)
		*comma = '\0';
	if (!strcmp(mode, "fp")) {
		parsed.mode = CALLCHAIN_FP;
		parsed.max_stack = number;
	} else if (!strcmp(mode, "dwarf")) {
		parsed.mode = CALLCHAIN_DWARF;
		parsed.stack_size = number ? round_up(number, 8) : DEFAULT_STACK_SIZE;
	} else if (!strcmp(text, "lbr")) {
		parsed.mode = CALLCHAIN_LBR;
	} else if (!strcmp(text, "no") || !strcmp(text, "none")) {
		parsed.mode = CALLCHAIN_NONE;
	} else {
		return error__set(err, -EINVAL,
				  "unknown call graph '%s'; use fp[,defer], dwarf[,size] or lbr",
				  text);
	}
	*options = parsed;
	return 0;
}

void event__close(struct event *event)
{
	vec__for_each(counter, &event->counters) {
		if (counter->fd >= 0)
			close(counter->fd);
	}
	vec__exit(&event->counters);
	vec__exit(&event->evsel.ids);
}

void evlist__close(struct evlist *list)
{
	evlist__for_each(event, list)
		event__close(event);
}

void event__enable(struct event *event, bool on)
{
	bool was_on = event->is_on;

	/* Its records are complete from the one time to the other. */
	if (was_on && !on)
		event->switched_at = evsel__now(&event->evsel);
	vec__for_each(counter, &event->counters) {
		if (counter->fd >= 0)
			ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
	if (on && !was_on)
		event->switched_at = evsel__now(&event->evsel);
	event->is_on = on;
}

void evlist__enable(const struct evlist *list, bool on)
{
	evlist__for_each(event, list) {
		if (event->leader == event && !(event->tracking && evsel__is_dummy(&event->evsel)))
			event__enable(event, on);
	}
}

bool evlist__sees_kernel(const struct evlist *list)
{
	evlist__for_each(event, list) {
		if (!event->evsel.attr.exclude_kernel)
			return true;
	}
	return false;
}

bool evlist__samples(const struct evlist *list, u64 fields)
{
	evlist__for_each(event, list) {
		if (evsel__has(&event->evsel, fields))
			return true;
	}
	return false;
}

/* Where the kinds of core have codes of their own for an event, only its name tells. */
bool event__is_like(const struct event *event, const struct event *other)
{
	const char *name = strchr(event->evsel.name, '/'),
		   *other_name = strchr(other->evsel.name, '/');

	if (!event->pmu || !other->pmu || !event->pmu->core || !other->pmu->core ||
	    event->pmu == other->pmu || !event__same_cgroup(event, other))
		return false;
	if (event__is_generic(event) &&
	    event__is(other, event->evsel.attr.type, (u32)event->evsel.attr.config))
		return event->evsel.attr.exclude_user == other->evsel.attr.exclude_user &&
		       event->evsel.attr.exclude_kernel == other->evsel.attr.exclude_kernel;
	return name && other_name && !strcmp(name, other_name);
}

bool event__same_cgroup(const struct event *event, const struct event *other)
{
	return !strcmp(event->cgroup ?: "", other->cgroup ?: "");
}
