// SPDX-License-Identifier: GPL-2.0-only
/* perf list: the events that this machine offers. */
#include <fnmatch.h>
#include <stdio.h>

#include "builtin/builtin.h"
#include "event/event-names.h"
#include "event/event-terms.h"
#include "event/tracepoint.h"
#include "event/vendor-events.h"

struct list_command {
	struct host host;
	const char **patterns; /* NULL-terminated */
	bool names_only, details, descriptions;
};

struct event_kind {
	const char *word, *long_word, *label;
};

static const struct event_kind hardware = { "hw", "hardware", "Hardware event" },
			       software = { "sw", "software", "Software event" },
			       tool = { "sw", "tool", "Tool event" },
			       cache = { "cache", "hwcache", "Hardware cache event" },
			       pmu_event = { "pmu", "pmu", "Kernel PMU event" },
			       vendor = { "pfm", "vendor", "Vendor event" },
			       tracepoint = { "tracepoint", "tracepoint", "Tracepoint event" };

static bool name_matches(const char *pattern, const char *name)
{
	static const char kinds[] =
		" hw hardware sw software tool cache hwcache pmu pfm vendor tracepoint ";
	__autofree char *word = xasprintf(" %s ", pattern);

	return name && !strstr(kinds, word) &&
	       (!fnmatch(pattern, name, FNM_CASEFOLD) || strcasestr(name, pattern));
}

/* Returns whether it was wanted. */
static bool list__show(struct list_command *list, const struct event_kind *kind, const char *name,
		       const char *alias)
{
	__autofree char *both = xasprintf("%s%s%s", name, alias ? " OR " : "", alias ?: "");
	bool wanted = !*list->patterns;

	for (const char **pattern = list->patterns; *pattern; pattern++)
		wanted |= !strcmp(*pattern, kind->word) || !strcmp(*pattern, kind->long_word) ||
			  name_matches(*pattern, name) || name_matches(*pattern, alias);
	if (wanted && list->names_only)
		printf("%s ", name);
	else if (wanted)
		printf("  %-50s [%s]\n", both, kind->label);
	return wanted;
}

/* Only trying tells. Being refused for want of privilege does not make an event absent. */
static bool list__is_supported(struct list_command *list, u32 type, u64 config)
{
	int ret = host__try_event(&list->host, type, config, -1);

	return !ret || (list->host.nr_core_pmus && (ret == -EACCES || ret == -EPERM));
}

static void list__vendor_event(void *ctx, const char *name, const char *description)
{
	struct list_command *list = ctx;

	if (list__show(list, &vendor, name, NULL) && list->descriptions && !list->names_only)
		printf("       [%s]\n", description);
}

static void list__generic(struct list_command *list)
{
	struct buf name = { 0 };

	for (const struct event_name *event = event_names; event->name; event++) {
		if (event->type != PERF_TYPE_HARDWARE)
			list__show(list, event->type == EVENT_TYPE_TOOL ? &tool : &software,
				   event->name, event->alias);
		else if (list__is_supported(list, event->type, event->config))
			list__show(list, &hardware, event->name, event->alias);
	}
	for (unsigned int i = 0; i < PERF_COUNT_HW_CACHE_MAX * 6; i++) {
		unsigned int level = i / 6, op = i / 2 % 3, result = i % 2;

		name.len = 0;
		if (event_name__format_cache(level, op, result, &name) &&
		    list__is_supported(list, PERF_TYPE_HW_CACHE, level | op << 8 | result << 16))
			list__show(list, &cache, buf__str(&name), NULL);
	}
	buf__exit(&name);
}

static void list__from_sysfs(struct list_command *list)
{
	struct host *host = &list->host;
	tracepoint_vec points = { 0 };
	str_vec names = { 0 };

	vec__for_each(pmu, &host->pmus) {
		names.nr = 0;
		host__list(host, &names, "%s/events", pmu->dir);
		vec__for_each(name, &names) {
			if (pmu__is_event_file(*name) &&
			    list__show(list, &pmu_event,
				       arena__printf(&host->arena, "%s/%s/", pmu->name, *name),
				       NULL) &&
			    list->details && !list->names_only)
				printf("        %s/%s/\n", pmu->name,
				       pmu__find_event(pmu, host, *name) ?: "");
		}
	}
	tracepoints__find(host, "*:*", &points, NULL);
	vec__for_each(point, &points)
		list__show(list, &tracepoint,
			   arena__printf(&host->arena, "%s:%s", point->system, point->name), NULL);
	vec__exit(&points);
	vec__exit(&names);
}

int cmd_list(int argc, const char **argv)
{
	struct list_command list = { .patterns = argv };
	const struct option options[] = {
		OPT_BOOL(0, "raw-dump", &list.names_only, "print only the names, on one line"),
		OPT_BOOL(0, "details", &list.details, "show the terms of a PMU's events"),
		OPT_BOOL('d', "desc", &list.descriptions, "describe the vendor's events"),
		OPT_END(),
	};

	argc = builtin__parse_options(
		options, "list [<options>] [hw|sw|cache|pmu|vendor|tracepoint|<pattern>...]", 0,
		argc, argv);
	if (argc == 1 && (!strcmp(*argv, vendor.word) || !strcmp(*argv, vendor.long_word)) &&
	    vendor_events__missing())
		return builtin__fail("the names of CPU vendors come from libpfm4; %s",
				     vendor_events__missing());
	host__init(&list.host);
	host__load_pmus(&list.host);
	list__generic(&list);
	/* A virtual machine has its processor's model, but often none of its counters. */
	if (list.host.nr_core_pmus)
		vendor_events__list(list__vendor_event, &list);
	list__from_sysfs(&list);
	if (list.names_only) {
		putchar('\n');
	} else if (!argc) {
		printf("  %-50s [Raw hardware event descriptor]\n", "rNNN");
		printf("  %-50s [Raw hardware event descriptor]\n", "pmu/term=value,.../modifiers");
		printf("  %-50s [Hardware breakpoint]\n", "mem:<addr>[/len][:access]");
	}
	host__exit(&list.host);
	return 0;
}
