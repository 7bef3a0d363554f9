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

struct evsel *evlist__add(struct evlist *list, const char *name, u32 type, u64 config)
{
	struct evsel *evsel = arena__alloc(&list->arena, sizeof(*evsel));

	/* Not sizeof: perf refuses a file whose attrs are larger than its own. */
	evsel->attr.size = PERF_ATTR_SIZE_VER7;
	evsel->attr.type = type;
	evsel->attr.config = config;
	evsel->name = arena__strdup(&list->arena, name);
	evsel->leader = evsel;
	evsel->scale = 1;
	vec__push(&list->events, evsel);
	return evsel;
}

int evlist__add_filter(struct evlist *list, const char *filter, struct error *err)
{
	bool applied = false;

	for (size_t i = list->last_parsed; i < list->events.nr; i++) {
		struct evsel *evsel = list->events.items[i];

		if (evsel->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		evsel->filter = evsel->filter ? arena__printf(&list->arena, "(%s) && (%s)",
							      evsel->filter, filter) :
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
	evlist__for_each(evsel, list) {
		size_t len;

		if (evsel->cgroup || !next)
			continue;
		len = strcspn(next, ",");
		evsel->cgroup = arena__strndup(&list->arena, next, len);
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
		*options =
			(struct callchain_options){ CALLCHAIN_DWARF,
						    round_up(number, 8) ?: DEFAULT_STACK_SIZE, 0 };
	else if (!strcmp(text, "lbr"))
		*options = (struct callchain_options){ CALLCHAIN_LBR, 0, 0 };
	else if (!strcmp(text, "no") || !strcmp(text, "none"))
		*options = (struct callchain_options){ CALLCHAIN_NONE, 0, 0 };
	else
		return error__set(err, -EINVAL,
				  "unknown call graph '%s'; use fp, dwarf[,size] or lbr", text);
	return 0;
}

void evsel__close(struct evsel *evsel)
{
	vec__for_each(counter, &evsel->counters) {
		if (counter->fd >= 0)
			close(counter->fd);
	}
	vec__exit(&evsel->counters);
}

void evlist__close(struct evlist *list)
{
	evlist__for_each(evsel, list)
		evsel__close(evsel);
}

void evsel__enable(const struct evsel *evsel, bool on)
{
	vec__for_each(counter, &evsel->counters) {
		if (counter->fd >= 0)
			ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}

void evlist__enable(const struct evlist *list, bool on)
{
	evlist__for_each(evsel, list) {
		if (evsel->leader == evsel && !(evsel->tracking && evsel__is_dummy(evsel)))
			evsel__enable(evsel, on);
	}
}
