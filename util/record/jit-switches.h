/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What record --jit does: it switches on the jitdump or perf map of every runtime that a command
 * may start, and does what can be done for a process that is running already.
 */
#ifndef LIVEPERF_RECORD_JIT_SWITCHES_H
#define LIVEPERF_RECORD_JIT_SWITCHES_H

#include "format/jit-guard.h"
#include "record/record-options.h"
#include "runtime/runtime.h"

/* A zeroed one is empty. It must outlive the recorder's start, which borrows its strings. */
struct jit_switches {
	u32 users_own; /* a bit for each runtime that the user has write files too, which are to
			  stay */
	enum runtime direct; /* the one that the command names, or NR_RUNTIMES */
	bool unguarded;	     /* set by the caller: preload nothing */
	str_vec command, environment;
	struct arena arena;
};

/*
 * Adds to the recorder's environment and command. With @choose_unwinding it may change the mode
 * of call graphs.
 */
void jit_switches__apply(struct jit_switches *switches, struct record_options *options,
			 struct diag *diag, bool choose_unwinding);
/* Most commands start no such runtime, so this is said aloud only of the one that is named. */
void jit_switches__leave_out(const struct jit_switches *switches, struct diag *diag,
			     enum runtime runtime, const char *why);
void jit_switches__exit(struct jit_switches *switches);

/* What was left out and why, as a clause. */
const char *guard_report__text(enum guard_report report);

#endif
