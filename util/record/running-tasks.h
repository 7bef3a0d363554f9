/* SPDX-License-Identifier: GPL-2.0-only */
/* Records for the recorded processes that run already, of which the kernel says nothing. */
#ifndef LIVEPERF_RECORD_RUNNING_TASKS_H
#define LIVEPERF_RECORD_RUNNING_TASKS_H

#include "record/intake.h"

/*
 * Feeds the pipeline of @intake their threads and mappings, and drops the processes that have ended
 * from its list of forks. @held is the pid of a command that has not executed yet, or 0.
 */
void running_tasks__describe(struct intake *intake, pid_t held);

#endif
