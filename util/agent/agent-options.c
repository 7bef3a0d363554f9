// SPDX-License-Identifier: GPL-2.0-only
#include "agent/agent-options.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "agent/pack.h"

/* A prime, so that it does not keep step with a program's timers. */
#define DEFAULT_FREQUENCY 19
#define MAX_FREQUENCY	  10000
#define DEFAULT_PERIOD_NS (10 * NSEC_PER_SEC)
#define MIN_PERIOD_NS	  (100 * NSEC_PER_MSEC)
#define MAX_PERIOD_NS	  (600 * NSEC_PER_SEC)
#define DEFAULT_LIMIT	  (256 << 20)

void agent_options__init(struct agent_options *options)
{
	*options = (struct agent_options){ .frequency = DEFAULT_FREQUENCY,
					   .period = DEFAULT_PERIOD_NS,
					   .limit = DEFAULT_LIMIT,
					   .max_request = DEFAULT_REQUEST_SIZE };
}

void agent_options__exit(struct agent_options *options)
{
	server__exit(&options->server);
	vec__exit(&options->given_labels);
	vec__exit(&options->labels);
	arena__exit(&options->arena);
}

static const char *agent_options__problem(const struct agent_options *options)
{
	const struct target_options *target = &options->target;

	if (!!target->pids + !!target->user + !!options->cgroup + target->all_cpus > 1)
		return "-a, -p, -u and -G exclude each other; give one";
	if (options->cgroup && (!*options->cgroup || strchr(options->cgroup, ',')))
		return "-G takes one cgroup; for several, give their parent";
	if (!options->frequency || options->frequency > MAX_FREQUENCY)
		return "-F takes from 1 to 10000 samples a second";
	if (options->period < MIN_PERIOD_NS || options->period > MAX_PERIOD_NS)
		return "--period takes a time from 100ms to 10m";
	if (options->keep && options->keep < options->period)
		return "--keep is shorter than a period; give at least that";
	if (options->max_request < MIN_REQUEST_SIZE)
		return "--max-request takes a size from 16K";
	if ((options->dir && !*options->dir) || (options->state_dir && !*options->state_dir))
		return "the name of a folder is empty; give one";
	return NULL;
}

static int agent_options__add_labels(struct agent_options *options, const label_vec *labels,
				     const char *origin, struct error *err)
{
	vec__for_each(label, labels) {
		int ret = labels__set_users(&options->labels, *label, origin, err);

		if (ret)
			return ret;
	}
	return 0;
}

/* Each origin overrides those before it. */
static int agent_options__settle_labels(struct agent_options *options, struct error *err)
{
	static const char attributes[] = "OTEL_RESOURCE_ATTRIBUTES",
			  service[] = "OTEL_SERVICE_NAME";
	char *host = arena__alloc(&options->arena, MAX_LABEL_SIZE + 1);
	const char *name = getenv(service);
	label_vec labels = { 0 };
	struct utsname system;
	int ret = labels__parse(&labels, getenv(attributes) ?: "", &options->arena);

	if (ret)
		error__format(err, "%s is no list of labels; write key=value,key=value",
			      attributes);
	else
		ret = agent_options__add_labels(options, &labels, attributes, err);
	vec__exit(&labels);
	if (!ret && name && *name)
		ret = labels__set_users(&options->labels, (struct label){ LABEL_SERVICE, name },
					service, err);
	if (!ret)
		ret = agent_options__add_labels(options, &options->given_labels, "--label", err);
	if (!labels__get(&options->labels, LABEL_HOST) && !uname(&system) && *system.nodename) {
		label__clean(system.nodename, host);
		labels__set(&options->labels, LABEL_HOST, host);
	}
	return ret;
}

static const char *agent_options__default_state_dir(struct agent_options *options)
{
	const char *of_unit = getenv("STATE_DIRECTORY"), *of_user = getenv("XDG_STATE_HOME");
	const char *home = getenv("HOME");

	if (of_unit && *of_unit)
		return arena__strndup(&options->arena, of_unit, strcspn(of_unit, ":"));
	if (options->dir)
		return options->dir;
	if (of_user && *of_user == '/')
		return arena__printf(&options->arena, "%s/liveperf", of_user);
	if (geteuid() && home && *home)
		return arena__printf(&options->arena, "%s/.local/state/liveperf", home);
	return "/var/lib/liveperf";
}

int agent_options__settle(struct agent_options *options, struct error *err)
{
	const char *problem = agent_options__problem(options);
	int ret;

	if (problem)
		return error__set(err, -EINVAL, "%s", problem);
	ret = server__init(&options->server, &options->server_options, !options->dir, err);
	if (ret)
		return ret;
	if (options->server.protocol == PROTOCOL_NONE && !options->dir)
		return error__set(
			err, -EDESTADDRREQ,
			"the agent has nowhere to put profiles; give --otlp URL, --pyroscope URL or --dir FOLDER");
	options->state_dir = options->state_dir ?: agent_options__default_state_dir(options);
	options->metrics =
		options->metrics ?:
			arena__printf(&options->arena, "%s/liveperf.prom", options->state_dir);
	return agent_options__settle_labels(options, err);
}
