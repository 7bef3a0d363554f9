// SPDX-License-Identifier: GPL-2.0-only
#include "record/record-events.h"

#include "event/event-groups.h"
#include "format/attr-defer.h"

int evlist__parse_with_probes(struct evlist *list, const char *text, str_vec *probes,
			      struct error *err)
{
	struct buf others = { 0 };
	int ret = 0;

	for (char *rest = arena__strdup(&list->arena, text), *item; (item = strsep(&rest, ","));) {
		if (str__ends(item, ".c") || str__ends(item, ".o"))
			vec__push(probes, item);
		else
			buf__printf(&others, ",%s", item);
	}
	if (others.len)
		ret = evlist__parse(list, buf__str(&others) + 1, err);
	buf__exit(&others);
	return ret;
}

static int evlist__configure_from(struct evlist *list, size_t first,
				  const struct record_options *options, const struct target *target,
				  struct error *err)
{
	for (size_t i = first; i < list->events.nr; i++) {
		int ret = event__configure(list->events.items[i], list, options, target, err);

		if (ret)
			return ret;
	}
	return 0;
}

int evlist__add_recorded(struct evlist *list, const char *text,
			 const struct record_options *options, const struct target *target,
			 struct error *err)
{
	int ret = evlist__parse(list, text, err);

	if (ret)
		return ret;
	return evlist__configure_from(list, list->last_parsed, options, target, err);
}

/* Returns whether the PMU of any member ties the group of @leader to some of the CPUs. */
static bool evlist__group_is_tied(const struct evlist *list, const struct event *leader)
{
	evlist__for_each(event, list) {
		const struct pmu *pmu = event->pmu;

		if (event->leader == leader && pmu &&
		    (pmu->uncore || (pmu->cpus && list->host->nr_core_pmus != 1)))
			return true;
	}
	return false;
}

/* The first event reports tasks and mappings, if it has times and is on always and everywhere. */
static int evlist__choose_tracking(struct evlist *list, const struct record_options *options,
				   const struct target *target, struct error *err)
{
	struct event *event = list->events.items[0];

	if (options->delay_ms || options->control || options->target.cpus || event->cgroup ||
	    event->evsel.attr.inherit != options->inherit || event->no_time ||
	    evlist__group_is_tied(list, event)) {
		int ret = evlist__add_recorded(list, "dummy:u", options, target, err);

		if (ret)
			return ret;
		event = *vec__last(&list->events);
		event->evsel.attr.exclude_kernel = 1;
		event->evsel.attr.exclude_user = 0;
		event->evsel.attr.enable_on_exec = target__is_command(target);
		event->system_wide = target->system_wide;
	}
	/* Upstream's unwinder needs mappings of data. They are most of a quiet recording's records.
	 */
	event__make_tracking(
		event, options,
		options->sample_address ||
			(evlist__samples(list, PERF_SAMPLE_STACK_USER) && !options->is_background));
	evlist__for_each(sampling, list) {
		if (sampling->callchain.defer)
			attr__set_defer(&event->evsel.attr, DEFER_OUTPUT, true);
	}
	return 0;
}

static int evlist__add_triggers(struct evlist *list, const str_vec *triggers, struct error *err)
{
	vec__for_each(text, triggers) {
		int ret = evlist__parse(list, *text, err);

		if (ret)
			return ret;
		for (size_t i = list->last_parsed; i < list->events.nr; i++)
			list->events.items[i]->switches_output = true;
	}
	return 0;
}

/*
 * A precise event gives the address of an instruction that ran a little before the interrupt. The
 * stack is dumped as it is by then, and the two may not unwind together.
 */
static const char *default_event(const struct record_options *options)
{
	return options->callchain.mode == CALLCHAIN_DWARF ? "cycles" : "cycles:P";
}

int evlist__prepare_recording(struct evlist *list, const struct record_options *options,
			      const struct target *target, struct error *err)
{
	int ret = list->events.nr ? 0 : evlist__parse(list, default_event(options), err);

	if (ret)
		return ret;
	if (options->one_group)
		evlist__group_from(list, 0);
	evlist__lead_topdown(list);
	ret = evlist__add_triggers(list, &options->switch_output.triggers, err);
	if (ret)
		return ret;
	ret = evlist__configure_from(list, 0, options, target, err);
	if (ret)
		return ret;
	return evlist__choose_tracking(list, options, target, err);
}

void evlist__unify_formats(struct evlist *list)
{
	u64 read_format = 0;

	evlist__for_each(event, list) {
		read_format |= event->evsel.attr.read_format;
		if (list->events.nr > 1)
			event->evsel.attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
	}
	/* Readers want one read_format for all events. */
	evlist__for_each(event, list)
		event->evsel.attr.read_format = read_format;
}
