/* SPDX-License-Identifier: GPL-2.0-only */
/* What the names of a process's cgroups say about it. Only text is looked at, which is untrusted.
 */
#ifndef LIVEPERF_AGENT_CGROUP_PATH_H
#define LIVEPERF_AGENT_CGROUP_PATH_H

#include "agent/labels.h"

/* Each is empty if there is none. */
struct cgroup_names {
	char unit[MAX_LABEL_SIZE + 1];	    /* a systemd service, inside the container if any */
	char container[MAX_LABEL_SIZE + 1]; /* an id in hexadecimal, or a name */
	char pod[MAX_LABEL_SIZE + 1];	    /* a UUID */
};

/* @text is as in /proc/PID/cgroup. */
void cgroup_names__parse(struct cgroup_names *names, const char *text);
/* Finds a Kubernetes container's name in @text, which is as in /proc/PID/mountinfo. */
bool mounts__find_container_name(const char *text, const char *pod, char name[MAX_LABEL_SIZE + 1]);

#endif
