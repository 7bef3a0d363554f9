/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Has a running JVM load the agent, through HotSpot's attach socket. The JVM opens that socket on
 * SIGQUIT, if it finds a file that asks for it.
 */
#ifndef LIVEPERF_RUNTIME_JVM_ATTACH_H
#define LIVEPERF_RUNTIME_JVM_ATTACH_H

#include "base/error.h"

/* It can take some seconds. What came of it is said through @diag. */
void jvm__attach(pid_t pid, struct diag *diag);

#endif
