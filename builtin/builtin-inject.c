// SPDX-License-Identifier: GPL-2.0-only
/* perf inject: options and wiring. */
#include <signal.h>
#include <unistd.h>

#include "builtin/analysis.h"
#include "format/attr-defer.h"
#include "rewrite/convert-chain.h"
#include "rewrite/inject-jit.h"
#include "rewrite/keep.h"

struct inject_command {
	struct analysis analysis;
	struct inject_jit_options jit_options;
	bool jit, build_ids, all_build_ids, convert;
};

static int inject_command__convert(struct inject_command *command, struct rewriter *rewriter)
{
	struct analysis *analysis = &command->analysis;
	const struct recording *recording = &analysis->session.recording;

	if (recording->swap)
		return error__set(
			&analysis->err, -ENOTSUP,
			"%s: it has the other byte order; convert its call chains where it was recorded",
			recording->path);
	vec__for_each(evsel, &recording->evsels) {
		size_t size = rewriter->attrs[evsel->index].size;
		struct perf_event_attr attr = evsel->attr;
		u8 *raw;

		if (evsel__has_chain_to_convert(evsel)) {
			attr__drop_user_stack(&attr);
			rewriter->edit_sample = chain_converter__convert;
		}
		attr__set_defer(&attr, DEFER_OUTPUT, false);
		attr.size = size;
		raw = arena__memdup(&rewriter->arena, rewriter->attrs[evsel->index].data, size);
		memcpy(raw, &attr, min(sizeof(attr), size));
		rewriter->attrs[evsel->index].data = raw;
	}
	if (!rewriter->edit_sample)
		return error__set(
			&analysis->err, -EINVAL,
			"%s: it has no stack dumps or deferred chains to convert; record with --call-graph dwarf",
			recording->path);
	rewriter->ctx =
		chain_converter__new(&analysis->session, analysis->profile_options.unwinder);
	return 0;
}

static int inject_command__run(struct inject_command *command)
{
	struct analysis *analysis = &command->analysis;
	const char *output = command->jit_options.output;
	struct rewriter rewriter;
	int ret;

	if (!strcmp(output, "-") && isatty(STDOUT_FILENO))
		return error__set(&analysis->err, -EINVAL,
				  "standard output is a terminal; name a file with -o");
	ret = analysis__open(analysis);
	if (ret)
		return ret;
	ret = analysis__check_output(analysis, output);
	if (ret)
		return ret;
	rewriter__init(&rewriter, &analysis->session);
	if (command->convert)
		ret = inject_command__convert(command, &rewriter);
	if (!ret && (command->jit || command->jit_options.all))
		ret = rewriter__inject_jit(&rewriter, &command->jit_options, &analysis->err);
	if (!ret && (command->build_ids || command->all_build_ids))
		rewriter__add_build_ids(&rewriter, command->all_build_ids);
	if (!ret)
		ret = rewriter__write(&rewriter, output, &analysis->err);
	chain_converter__delete(rewriter.ctx);
	rewriter__exit(&rewriter);
	return ret;
}

int cmd_inject(int argc, const char **argv)
{
	struct inject_command command = { .jit_options.output = "-" };
	const struct option options[] = {
		INPUT_OPTIONS(&command.analysis),
		OPT_STRING('o', "output", &command.jit_options.output, "file",
			   "where to write; standard output by default"),
		OPT_BOOL('j', "jit", &command.jit,
			 "turn the JIT code that was sampled into ELF files"),
		OPT_BOOL(0, "jit-all", &command.jit_options.all,
			 "turn every function into a file of its own"),
		OPT_BOOL('b', "build-ids", &command.build_ids,
			 "add build-ids, and cache the files"),
		OPT_BOOL(0, "buildid-all", &command.all_build_ids,
			 "also for files without samples"),
		OPT_BOOL(0, "convert-callchain", &command.convert,
			 "replace stack dumps and deferred chains with call chains"),
		OPT_CALLBACK(0, "unwinder", &command.analysis.profile_options.unwinder,
			     ARG_REQUIRED, "name", "rows (the default), libunwind or libdw",
			     analysis__parse_unwinder),
		SYMBOL_OPTIONS(&command.analysis),
		OPT_END(),
	};

	analysis__init(&command.analysis);
	command.analysis.only_one = "inject takes one at a time";
	analysis__parse(&command.analysis, options, "inject [<options>]", argc, argv);
	signal(SIGXFSZ, SIG_IGN);
	return analysis__exit(&command.analysis, inject_command__run(&command));
}
