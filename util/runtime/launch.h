/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A launch is a command as record --jit starts it: with the switches that make every runtime which
 * it may start write a jitdump or a perf map. It owns its strings, so it has to outlive the start
 * of the command. It reads this process's environment and never changes it. One thread at a time
 * may use a launch.
 */
#ifndef LIVEPERF_RUNTIME_LAUNCH_H
#define LIVEPERF_RUNTIME_LAUNCH_H

#include "base/str.h"
#include "runtime/guard/protocol.h"
#include "runtime/runtime.h"

/* How the recording gets its stacks. */
enum launch_stacks {
	STACKS_FIXED,	  /* not from stack dumps, and that is not to change */
	STACKS_UNDECIDED, /* from frame pointers, unless the runtime needs stack dumps */
	STACKS_DUMPED,
};

/* A zeroed launch is empty. */
struct launch {
	/* The caller sets these. */
	bool unguarded; /* preload nothing */
	/* The recorder reads the frames of interpreters, for every sample that it takes. */
	bool reads_frames;
	/* It can read virtual machines. launch__prepare() clears this if none is likely to come. */
	bool reads_vms;
	enum launch_stacks stacks; /* launch__prepare() may turn undecided into dumped */

	/* These are the results. */
	str_vec command;	 /* it ends with NULL */
	str_vec environment;	 /* settings to add */
	enum runtime named;	 /* the one that the command names, or NO_RUNTIME */
	bool starts_interpreter; /* one whose frames can be read, as far as the command tells */
	/* The user has switched these on too, so their files are to stay. */
	runtime_set users_own;

	/* These are for the runtimes' switch_on(). */
	struct diag *diag;
	struct arena arena;
	enum runtime current; /* the one that is being switched on */
	const char *program;  /* the file of the named runtime, with links resolved */
	bool guarded;	      /* the guard is preloaded */
	bool loses_dumps;     /* those in /tmp, since nothing maps a stand-in for them */
};

/* @command ends with NULL. It is NULL itself in a recording of processes that run already. */
void launch__prepare(struct launch *launch, const char *const *command, struct diag *diag);
void launch__exit(struct launch *launch);

/* Passes on what the guard reports from the process @pid. */
void launch__hear(struct launch *launch, pid_t pid, struct guard_report report);

/* The rest is for a runtime's switch_on(), and concerns that runtime. */

static inline bool launch__is_named(const struct launch *launch)
{
	return launch->named == launch->current;
}

/* Both return whether @text is anywhere in it. */
bool launch__command_has(const struct launch *launch, const char *text);
bool launch__variable_has(const char *name, const char *text);

void launch__set(struct launch *launch, const char *name, const char *value);
/* Sets the variable unless the user has. In that case the runtime's files are the user's own. */
void launch__set_default(struct launch *launch, const char *name, const char *value);
/* Puts @options before the user's own, which therefore win. */
void launch__prepend(struct launch *launch, const char *name, const char *options, char separator);

/* The user has switched the runtime on. */
void launch__keep_files(struct launch *launch);
/* Says what is left out and why. Most commands start no such runtime, so only -v shows all. */
void launch__leave_out(const struct launch *launch, const char *why);
/* The same, in the words of one of the runtime's guard notes. */
void launch__leave_out_as(const struct launch *launch, unsigned int note);
/* The runtime's C code keeps no frame pointers. */
void launch__want_stack_dumps(struct launch *launch);

/* A trial run, to learn whether a runtime refuses its switches. */
struct switch_trial {
	const char *program; /* sought on the PATH, unless the command names it */
	const char *version_flag;
	const char *variable, *switches;
};

/* Returns false at once if there is a guard, which looks at each runtime as it starts. */
bool launch__is_refused(const struct launch *launch, const struct switch_trial *trial);

#endif
