// SPDX-License-Identifier: GPL-2.0-only
#include "output/advice/no-samples.h"

static bool evsel__is_sampled(const struct evsel *evsel)
{
	return !evsel__is_dummy(evsel) && evsel->attr.sample_period;
}

static bool evsel__is_software(const struct evsel *evsel, u64 config)
{
	return evsel->attr.type == PERF_TYPE_SOFTWARE && evsel->attr.config == config;
}

/* Returns whether it goes on for as long as a thread runs. */
static bool evsel__is_steady(const struct evsel *evsel)
{
	u32 config = evsel->attr.config;

	if (evsel->attr.type == PERF_TYPE_HARDWARE)
		return config == PERF_COUNT_HW_CPU_CYCLES || config == PERF_COUNT_HW_INSTRUCTIONS ||
		       config == PERF_COUNT_HW_REF_CPU_CYCLES;
	return evsel__is_software(evsel, PERF_COUNT_SW_CPU_CLOCK) ||
	       evsel__is_software(evsel, PERF_COUNT_SW_TASK_CLOCK);
}

static bool evsel__is_only_in_kernel(const struct evsel *evsel)
{
	return evsel__is_software(evsel, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       evsel__is_software(evsel, PERF_COUNT_SW_CPU_MIGRATIONS);
}

/* Returns the event that was the most likely to give a sample, or NULL if none could. */
static const struct evsel *recording__likeliest_event(const struct recording *recording)
{
	const struct evsel *first = NULL;

	vec__for_each(evsel, &recording->evsels) {
		if (!evsel__is_sampled(evsel))
			continue;
		if (evsel__is_steady(evsel))
			return evsel;
		first = first ?: evsel;
	}
	return first;
}

bool recording__asks_for_samples(const struct recording *recording)
{
	return recording__likeliest_event(recording);
}

/* At a frequency the kernel begins with a period of 1, so then the first event makes a sample. */
static char *evsel__why_no_samples(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->attr;

	if (evsel__is_wall(evsel))
		return xstrdup("; record for longer");
	if (evsel__is_steady(evsel))
		return xasprintf(
			"; too little ran, so record for longer, with %s, or with --wall to see the waiting",
			attr->freq ? "a higher -F" : "a smaller -c");
	if (evsel__is_only_in_kernel(evsel) && attr->exclude_kernel)
		return xasprintf(
			"; %s happens only in the kernel, so record as root and without :u",
			evsel->name);
	if (!attr->freq && attr->sample_period > 1)
		return xasprintf("; %s happened fewer than %" PRIu64
				 " times in each thread, so record with a smaller -c",
				 evsel->name, (u64)attr->sample_period);
	return xasprintf("; %s never happened, so record another event, such as -e cpu-clock",
			 evsel->name);
}

char *no_samples__why_none_taken(const struct recording *recording, const struct recipe *recipe)
{
	const struct evsel *evsel = recording__likeliest_event(recording);

	if (!evsel)
		return xstrdup(
			"; no event was sampled, so record without -n and with -e cpu-clock");
	if (recipe->children_left_out)
		return xstrdup(
			"; -p left out the process's children, so record again with --children");
	if (recipe->delayed)
		return xstrdup(
			"; none came after the delay, so record with a shorter -D, or without");
	return evsel__why_no_samples(evsel);
}

char *no_samples__why(const struct profile *profile)
{
	const struct recording *recording = &profile->session->recording;
	const struct profile_options *options = &profile->options;

	if (!recording->counts[PERF_RECORD_SAMPLE])
		return no_samples__why_none_taken(recording, &profile->session->recipe);
	if (profile->nr_samples)
		return xstrdup(" that pass the filters; give fewer");
	if (profile->nr_malformed == recording->counts[PERF_RECORD_SAMPLE])
		return xstrdup(" that can be read; the file is damaged, so record it again");
	if (options->states || options->hide_idle)
		return xstrdup(" that are left by --state and --hide-idle");
	return xstrdup(options->event_switch ? " while the switch is on" :
					       " on those CPUs or in those times");
}

const char *recording__how_to_sample_less(const struct recording *recording)
{
	vec__for_each(evsel, &recording->evsels) {
		if (evsel__is_sampled(evsel) && (evsel->attr.freq || evsel__is_wall(evsel)))
			return "a lower -F";
	}
	return "a larger -c";
}
