// SPDX-License-Identifier: GPL-2.0-only
/* perf evlist: the events in a recording. */
#include "builtin/analysis.h"

static void describe_event(const struct evsel *evsel, bool verbose, bool frequency, struct buf *out)
{
	size_t details;

	buf__puts(out, evsel->name);
	details = out->len;
	if (verbose)
		attr__describe(&evsel->attr, ": ", out);
	else if (frequency)
		buf__printf(out, ": %s=%llu", evsel->attr.freq ? "sample_freq" : "sample_period",
			    evsel->attr.sample_period);
	if (out->len > details)
		out->data[details] = ':';
}

int cmd_evlist(int argc, const char **argv)
{
	struct analysis analysis;
	bool frequency = false, groups = false;
	const struct option options[] = {
		INPUT_OPTIONS(&analysis),
		OPT_BOOL('F', "freq", &frequency, "show each event's frequency or period"),
		OPT_BOOL('g', "group", &groups, "show groups as one"),
		OPT_END(),
	};
	struct buf out = { 0 };
	int ret;

	analysis__init(&analysis);
	analysis__parse(&analysis, options, "evlist [<options>]", argc, argv);
	analysis.session_options.recording.header_only = true;
	ret = analysis__open(&analysis);
	if (ret)
		return analysis__exit(&analysis, ret);
	vec__for_each(evsel, &analysis.session.recording.evsels) {
		const struct evsel *leader =
			&analysis.session.recording.evsels.items[evsel->leader];
		bool grouped = groups && leader->nr_members > 1;

		if (grouped)
			buf__putc(&out, evsel == leader ? '{' : ',');
		describe_event(evsel, analysis.diag.verbose > 0 && !grouped, frequency && !grouped,
			       &out);
		if (!grouped || evsel == leader + leader->nr_members - 1)
			buf__puts(&out, grouped ? "}\n" : "\n");
	}
	return analysis__exit(&analysis, analysis__print(&analysis, &out));
}
