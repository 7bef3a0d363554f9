/* SPDX-License-Identifier: GPL-2.0-only */
/* Which service a running process is part of, as /proc tells it now. Safe across threads. */
#ifndef LIVEPERF_AGENT_SERVICE_H
#define LIVEPERF_AGENT_SERVICE_H

#include "agent/cgroup-path.h"

enum service_origin {
	SERVICE_OF_COMMAND,
	SERVICE_OF_GROUP,   /* a unit, a container or the kernel */
	SERVICE_OF_ITS_OWN, /* from its environment */
};

/* The texts are printable. */
struct service {
	enum service_origin origin;
	char name[MAX_LABEL_SIZE + 1];
	char container[MAX_LABEL_SIZE + 1], pod[MAX_LABEL_SIZE + 1]; /* may be empty */
};

/* @comm is the name under which it was executed, or "". Returns false if it has ended. */
bool service__read(struct service *service, pid_t pid, const char *comm);

#endif
