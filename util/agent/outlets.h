/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All the places that a named period goes to: the server's spool, the folder of pprof files, and
 * the reports of health. One thread at a time may use them. They must not move.
 */
#ifndef LIVEPERF_AGENT_OUTLETS_H
#define LIVEPERF_AGENT_OUTLETS_H

#include "agent/agent-options.h"
#include "agent/health.h"
#include "agent/periods.h"

/* Zero it first. */
struct outlets {
	const struct agent_options *options;
	struct diag *diag;
	struct sender sender;
	struct spool spool, files; /* each is zeroed unless it is wanted */
	struct health health, logged;
	u64 log_interval;
};

/* Makes sure that it can send. Whatever this returns, outlets__exit() is due. */
int outlets__init(struct outlets *outlets, const struct agent_options *options, struct diag *diag,
		  struct error *err);
void outlets__exit(struct outlets *outlets);

/* Opens the folders, and starts to send what an earlier run has left. */
int outlets__open(struct outlets *outlets, struct error *err);
void outlets__take(struct outlets *outlets, const struct period *period);
/* For a period in which nothing was recorded. */
void outlets__idle(struct outlets *outlets);
/* Gives the sender some seconds, and reports for the last time. */
void outlets__close(struct outlets *outlets);

#endif
