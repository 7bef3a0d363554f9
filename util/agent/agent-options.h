/* SPDX-License-Identifier: GPL-2.0-only */
/* What the agent is asked to do. */
#ifndef LIVEPERF_AGENT_AGENT_OPTIONS_H
#define LIVEPERF_AGENT_AGENT_OPTIONS_H

#include "agent/server.h"
#include "event/target.h"

/* Start from agent_options__init(). The strings are borrowed, and times are in nanoseconds. */
struct agent_options {
	struct target_options target;
	const char *cgroup;
	u64 frequency, period;
	bool wall, native_only, no_source_maps, quiet;
	int verbose;

	struct server_options server_options;
	const char *dir;
	u64 limit, max_request; /* in bytes */
	u64 keep;		/* 0 for no slices */
	label_vec given_labels;
	const char **cmdline; /* ours, for the header of slices; NULL-terminated */

	/* agent_options__settle() fills in those that are not given. */
	const char *state_dir, *metrics;
	struct server server;
	label_vec labels; /* of the whole host */
	struct arena arena;
};

void agent_options__init(struct agent_options *options);
void agent_options__exit(struct agent_options *options);
/* Checks them, and adds what the environment says. */
int agent_options__settle(struct agent_options *options, struct error *err);

#endif
