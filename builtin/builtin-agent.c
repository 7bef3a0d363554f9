// SPDX-License-Identifier: GPL-2.0-only
/* perf agent: its options. */
#include "agent/agent.h"
#include "base/str.h"
#include "builtin/builtin.h"

static int parse_time(void *value, const char *arg, bool negated __maybe_unused, struct error *err)
{
	if (str__to_duration(arg, value))
		return error__set(err, -EINVAL,
				  "'%s' is no time, such as 500ms, 10s, 15m, 2h or 1d", arg);
	return 0;
}

static int parse_label(void *value, const char *arg, bool negated __maybe_unused, struct error *err)
{
	struct agent_options *options = value;
	const char *equals = strchr(arg, '=');

	if (!equals)
		return error__set(err, -EINVAL, "--label takes key=value, not '%s'", arg);
	vec__push(&options->given_labels,
		  (struct label){ arena__strndup(&options->arena, arg, equals - arg), equals + 1 });
	return 0;
}

static int agent_options__parse(struct agent_options *o, int argc, const char **argv)
{
	/* clang-format off */
	const struct option options[] = {
		OPT_STRING(0, "otlp", &o->server_options.otlp, "url", "send to an OpenTelemetry Collector, over HTTP"),
		OPT_STRING(0, "pyroscope", &o->server_options.pyroscope, "url", "send to Pyroscope"),
		OPT_STRING(0, "dir", &o->dir, "folder", "write a pprof file for each period there"),
		OPT_STRING(0, "headers-file", &o->server_options.headers_file, "file", "send these headers, such as Authorization"),
		OPT_CALLBACK(0, "label", o, ARG_REQUIRED, "key=value", "add this label to every profile", parse_label),

		OPT_BOOL('a', "all-cpus", &o->target.all_cpus, "profile the whole machine (the default)"),
		OPT_STRING('p', "pid", &o->target.pids, "list", "profile these processes and their descendants"),
		OPT_STRING('u', "uid", &o->target.user, "user", "profile this user's processes"),
		OPT_STRING('G', "cgroup", &o->cgroup, "name", "profile this cgroup and those below it"),
		OPT_U64('F', "freq", &o->frequency, "hz", "samples a second; 19 by default"),
		OPT_CALLBACK(0, "period", &o->period, ARG_REQUIRED, "time", "the length of a profile; 10s by default", parse_time),
		OPT_BOOL(0, "wall", &o->wall, "profile all of each thread's time, running or not"),
		OPT_BOOL(0, "native-only", &o->native_only, "read no runtime's frames from outside"),
		OPT_BOOL(0, "no-source-maps", &o->no_source_maps, "show the names and lines of the scripts that ran"),

		OPT_CALLBACK(0, "keep", &o->keep, ARG_REQUIRED, "time", "keep the recording of this long, as slices", parse_time),
		OPT_STRING(0, "state-dir", &o->state_dir, "folder", "where the spool and the slices are"),
		OPT_CALLBACK(0, "limit", &o->limit, ARG_REQUIRED, "size", "of the spool, and of --dir; 256M by default", builtin__parse_size),
		OPT_CALLBACK(0, "max-request", &o->max_request, ARG_REQUIRED, "size", "split profiles that are larger; 1536K by default", builtin__parse_size),
		OPT_STRING(0, "metrics", &o->metrics, "file", "where to report its health to Prometheus"),
		OPT_BOOL('q', "quiet", &o->quiet, "print nothing but errors"),
		OPT_COUNT('v', "verbose", &o->verbose, "say more, and report on every period"),
		OPT_END(),
	};
	/* clang-format on */

	return builtin__parse_options(options, "agent [<options>]", 0, argc, argv);
}

int cmd_agent(int argc, const char **argv)
{
	__autofree const char **cmdline = xcalloc(argc + 2, sizeof(*cmdline));
	struct agent_options options;
	struct error err;
	struct diag diag;
	int ret;

	cmdline[0] = builtin__name();
	memcpy(cmdline + 1, argv, argc * sizeof(*argv));
	agent_options__init(&options);
	options.cmdline = cmdline;
	builtin__diag_init(&diag);
	if (agent_options__parse(&options, argc, argv))
		ret = error__set(&err, -EINVAL,
				 "agent runs no command; start it, and give -p its pid");
	else
		ret = agent_options__settle(&options, &err);
	diag.verbose = options.quiet ? -1 : options.verbose;
	/* Nobody is waiting for a period, and more threads would only take more memory. */
	setenv("LIVEPERF_THREADS", "1", 0);
	if (ret) {
		builtin__fail("%s", err.text);
		ret = EXIT_USAGE;
	} else if (agent__run(&options, &diag, &err)) {
		ret = builtin__fail("%s", err.text);
	}
	agent_options__exit(&options);
	diag__exit(&diag);
	return ret;
}
