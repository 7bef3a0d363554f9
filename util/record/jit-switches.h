/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What record --jit does: it switches on the jitdump or perf map of every runtime that a command
 * may start, and does what can be done for a process that is running already.
 */
#ifndef LIVEPERF_RECORD_JIT_SWITCHES_H
#define LIVEPERF_RECORD_JIT_SWITCHES_H

#include "record/recorder.h"

/* A zeroed one is empty. It must outlive the recorder's start, which borrows its strings. */
struct jit_switches {
	u32 users_own; /* a bit for each runtime that the user has write files too, which are to
			  stay */
	str_vec command;
	struct arena arena;
};

/*
 * Adds to the recorder's environment and command. With @choose_unwinding it may change the mode
 * of call graphs.
 */
void jit_switches__apply(struct jit_switches *switches, struct recorder *rec,
			 bool choose_unwinding);
void jit_switches__exit(struct jit_switches *switches);

/* Loads the agent into each JVM among the targets, and says what any other runtime needs. */
struct record_hook *jit_attach_hook__new(void);

#define JVM_AGENT "libliveperf-jvmti.so"

#endif
