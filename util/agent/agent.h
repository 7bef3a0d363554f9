/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The agent records for as long as it runs, and puts each period through its outlets. Three threads
 * share the work: the recorder's, one that names the period which has ended, and the sender.
 */
#ifndef LIVEPERF_AGENT_AGENT_H
#define LIVEPERF_AGENT_AGENT_H

#include "agent/agent-options.h"

/* Returns when a signal says so, or when the processes of -p have ended. @options are settled. */
int agent__run(const struct agent_options *options, struct diag *diag, struct error *err);

#endif
