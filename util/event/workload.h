/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The command that is measured, and the signals that end a measurement. The command is forked
 * early and held, so that events can be opened on it before it executes.
 */
#ifndef LIVEPERF_EVENT_WORKLOAD_H
#define LIVEPERF_EVENT_WORKLOAD_H

#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"
#include "base/vec.h"

/* Turns INT, TERM, HUP, CHLD and USR2 into input on a descriptor, and PIPE and XFSZ into errors. */
struct signal_watch {
	int fd;
	bool active;
	sigset_t before;
};

int signal_watch__init(struct signal_watch *watch, struct error *err);
/* Discards what is pending. A zeroed watch is left alone. */
void signal_watch__exit(struct signal_watch *watch);
/* The next signal that has arrived, or 0. */
int signal_watch__next(struct signal_watch *watch);

/* A zeroed workload is none. */
struct workload {
	pid_t pid;
	const char *name;
	int socket; /* while it is held */
	bool held, asked_to_end, ended;
	int status; /* as waitpid() has it */
	struct rusage usage;
};

struct workload_options {
	const char **argv;
	const str_vec *environment; /* "NAME=value" to add, or NULL */
	bool stdout_to_stderr;
};

int workload__prepare(struct workload *workload, const struct workload_options *options,
		      const struct signal_watch *signals, struct error *err);
/* Lets it execute, and waits until it has. */
int workload__start(struct workload *workload, struct error *err);
/* Whether it has ended; waits for that up to @timeout_ms, or for ever if that is negative. */
bool workload__wait(struct workload *workload, int timeout_ms);
/* Asks one that runs or is stopped to end, and dismisses one that is still held. */
void workload__stop(struct workload *workload);
/* Waits that long for one that was asked to end. One that will not is left running, with a note. */
void workload__wait_or_leave(struct workload *workload, int timeout_ms, struct diag *diag);

#endif
