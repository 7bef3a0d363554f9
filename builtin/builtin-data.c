// SPDX-License-Identifier: GPL-2.0-only
/* perf data convert: options and wiring. */
#include <unistd.h>

#include "builtin/analysis.h"
#include "output/export/export.h"
#include "output/flamegraph.h"

enum format {
	FORMAT_PPROF,
	FORMAT_OTLP,
	FORMAT_FOLDED,
	FORMAT_FIREFOX,
	FORMAT_JSON,
	NR_FORMATS,
};

static const struct exporter {
	struct profile_options needs;
	int (*write)(const struct profile *profile, const struct filter *filter, int fd);
} exporters[NR_FORMATS] = {
	[FORMAT_PPROF] = { { .lines = true }, export__pprof },
	[FORMAT_OTLP] = { { .lines = true }, export__otlp },
	[FORMAT_FOLDED] = { { 0 }, NULL },
	[FORMAT_FIREFOX] = { { .samples = true, .lines = true }, export__firefox },
	[FORMAT_JSON] = { { .iterated = true, .cpus = true, .raw_names = true }, export__json },
};

struct data_command {
	struct analysis analysis;
	const char *outputs[NR_FORMATS];
	struct flamegraph_options folded;
};

static int data_command__write(struct data_command *command, const struct exporter *exporter,
			       const char *path)
{
	struct analysis *analysis = &command->analysis;
	struct flame flame = { 0 };
	struct out_file out;
	int ret = 0;

	if (!exporter->write) {
		flame__add(&flame, &analysis->profile, &analysis->filter, false);
		flame__finish(&flame);
		if (!command->folded.event)
			analysis__note_other_events(analysis, &flame.events);
		ret = analysis__choose_event(analysis, &flame.events, &command->folded.event);
	} else if (command->folded.event && !analysis->filter.evsels.nr) {
		ret = analysis__choose_event(analysis, &(str_vec){ 0 }, &command->folded.event);
	}
	if (!ret)
		ret = out_file__open(&out, path, 0600, &analysis->err);
	if (!ret) {
		ret = exporter->write ?
			      exporter->write(&analysis->profile, &analysis->filter, out.fd) :
			      flamegraph__write_folded(&flame, &command->folded, out.fd);
		if (ret)
			error__format(&analysis->err,
				      "%s: cannot write: %s; choose another output or make room",
				      path, strerror(-ret));
		else
			ret = out_file__commit(&out, &analysis->err);
		out_file__abort(&out);
	}
	flame__exit(&flame);
	return ret;
}

static int data_command__run(struct data_command *command)
{
	struct analysis *analysis = &command->analysis;
	struct profile_options *profile = &analysis->profile_options;
	int ret, chosen = -1;

	for (int format = 0; format < NR_FORMATS; format++) {
		if (command->outputs[format])
			chosen = chosen == -1 ? format : -2;
	}
	if (chosen < 0)
		return error__set(
			&analysis->err, -EINVAL,
			"data convert takes one of --to-pprof, --to-otlp, --to-folded, --to-firefox and --to-json");
	analysis->session_options.wants_names = true;
	ret = analysis__open(analysis);
	if (ret)
		return ret;
	ret = analysis__check_output(analysis, command->outputs[chosen]);
	if (ret)
		return ret;
	analysis__want_event(analysis, command->folded.event, true);
	profile->stacks = true;
	profile->samples = exporters[chosen].needs.samples;
	profile->iterated = exporters[chosen].needs.iterated;
	profile->lines = exporters[chosen].needs.lines;
	profile->cpus = exporters[chosen].needs.cpus;
	profile->raw_names |= exporters[chosen].needs.raw_names;
	profile->inlines &= chosen != FORMAT_JSON;
	analysis__build(analysis);
	if (!analysis->profile.nr_samples && exporters[chosen].write && !command->folded.event)
		analysis__warn_of_no_samples(analysis);
	return data_command__write(command, &exporters[chosen], command->outputs[chosen]);
}

int cmd_data(int argc, const char **argv)
{
	struct data_command command = { 0 };
	const struct option options[] = {
		INPUT_OPTIONS(&command.analysis),
		OPT_STRING(0, "to-pprof", &command.outputs[FORMAT_PPROF], "file",
			   "for pprof and continuous-profiling servers"),
		OPT_STRING(0, "to-otlp", &command.outputs[FORMAT_OTLP], "file",
			   "a request for an OpenTelemetry Collector"),
		OPT_STRING(0, "to-folded", &command.outputs[FORMAT_FOLDED], "file",
			   "folded stacks, for flamegraph.pl and speedscope"),
		OPT_STRING(0, "to-firefox", &command.outputs[FORMAT_FIREFOX], "file",
			   "for the Firefox Profiler and samply"),
		OPT_STRING(0, "to-json", &command.outputs[FORMAT_JSON], "file", "perf's own JSON"),
		OPT_STRING('e', "event", &command.folded.event, "name",
			   "only this event; folded stacks take the first by default"),
		OPT_BOOL(0, "period", &command.folded.periods, "fold periods, not sample counts"),
		HYBRID_OPTIONS(&command.analysis),
		FILTER_OPTIONS(&command.analysis, 'd'),
		STACK_OPTIONS(&command.analysis),
		SYMBOL_OPTIONS(&command.analysis),
		OPT_END(),
	};

	analysis__init(&command.analysis);
	argc = builtin__parse_options(options, "data convert [<options>]", 0, argc, argv);
	argc = analysis__take_inputs(&command.analysis, argc, argv);
	if (argc != 1 || strcmp(argv[0], "convert")) {
		builtin__fail("data: its one subcommand is 'convert'; -h lists the options");
		_exit(EXIT_USAGE);
	}
	return analysis__exit(&command.analysis, data_command__run(&command));
}
