// SPDX-License-Identifier: GPL-2.0-only
#include "record/evlist.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_STACK_SIZE 8192
#define MAX_STACK_SIZE	   65528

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
	event->attr.size = PERF_ATTR_SIZE_VER7;
	event->attr.type = type;
	event->attr.config = config;
	event->name = arena__strdup(&list->arena, name);
	event->leader = event;
	event->scale = 1;
	vec__push(&list->events, event);
	return event;
}

int evlist__add_filter(struct evlist *list, const char *filter, struct error *err)
{
	bool applied = false;

	for (size_t i = list->last_parsed; i < list->events.nr; i++) {
		struct event *event = list->events.items[i];

		if (event->attr.type != PERF_TYPE_TRACEPOINT)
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

int callchain_options__parse(struct callchain_options *options, const char *text, struct error *err)
{
	const char *comma = strchr(text, ',');
	__autofree char *mode = xstrndup(text, strcspn(text, ","));
	u64 number = 0;

	if (comma && (str__to_u64(comma + 1, &number) || !number || number > MAX_STACK_SIZE))
		return error__set(err, -EINVAL, "call graph '%s': the size must be from 1 to %d",
				  text, MAX_STACK_SIZE);
	if (!strcmp(mode, "fp"))
		*options = (struct callchain_options){ CALLCHAIN_FP, 0, number };
	else if (!strcmp(mode, "dwarf"))
		*options = (struct callchain_options){
			CALLCHAIN_DWARF, number ? round_up(number, 8) : DEFAULT_STACK_SIZE, 0
		};
	else if (!strcmp(text, "lbr"))
		*options = (struct callchain_options){ CALLCHAIN_LBR, 0, 0 };
	else if (!strcmp(text, "no") || !strcmp(text, "none"))
		*options = (struct callchain_options){ CALLCHAIN_NONE, 0, 0 };
	else
		return error__set(err, -EINVAL,
				  "unknown call graph '%s'; use fp, dwarf[,size] or lbr", text);
	return 0;
}

void event__close(struct event *event)
{
	vec__for_each(counter, &event->counters) {
		if (counter->fd >= 0)
			close(counter->fd);
	}
	vec__exit(&event->counters);
}

void evlist__close(struct evlist *list)
{
	evlist__for_each(event, list)
		event__close(event);
}

void event__list_ids(const struct event *event, u64_vec *ids)
{
	ids->nr = 0;
	vec__for_each(counter, &event->counters)
		vec__push(ids, counter->id);
}

void event__enable(const struct event *event, bool on)
{
	vec__for_each(counter, &event->counters) {
		if (counter->fd >= 0)
			ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}

void evlist__enable(const struct evlist *list, bool on)
{
	evlist__for_each(event, list) {
		if (event->leader == event && !(event->tracking && event__is_dummy(event)))
			event__enable(event, on);
	}
}
