/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What record --jit and the guard that it preloads agree on. The guard tells the recorder what it
 * did by mapping a memfd for an instant. The memfd's name is GUARD_REPORT_NAME and two letters, one
 * for the runtime and one for the note. That needs no descriptor, and reaches out of any container.
 */
#ifndef LIVEPERF_RUNTIME_GUARD_PROTOCOL_H
#define LIVEPERF_RUNTIME_GUARD_PROTOCOL_H

#include "format/jit-marker.h"
#include "runtime/table.h"

#define JIT_GUARD "libliveperf-guard.so"

/* ASan ends a program in which another library comes before its own. Users write this with a 0. */
#define ASAN_ALLOW_PRELOAD "verify_asan_link_order=no"

/* It is set if the recorder reads virtual machines from outside, so that they need no switches. */
#define READS_VMS "LIVEPERF_READS_VMS"

/* Each runtime numbers its own notes, in its switches.h. */
enum {
	GUARD_USERS_OWN, /* the user has switched the runtime on, so its files are to stay */
	FIRST_GUARD_NOTE,
	MAX_GUARD_NOTES = 26,
};

/* A report for NO_RUNTIME says that a jitdump has got no stand-in. */
struct guard_report {
	enum runtime runtime;
	unsigned int note;
};

static inline void guard_report__encode(struct guard_report report, char letters[2])
{
	letters[0] = (char)('a' + report.runtime);
	letters[1] = (char)('a' + report.note);
}

/* Returns whether the path of a mapping is a report. */
static inline bool guard_report__decode(const char *path, struct guard_report *report)
{
	const size_t prefix = sizeof(GUARD_REPORT_PATH) - 1;
	unsigned int runtime;

	if (strncmp(path, GUARD_REPORT_PATH, prefix))
		return false;
	runtime = path[prefix] - 'a';
	if (runtime > NO_RUNTIME)
		return false;
	*report = (struct guard_report){ .runtime = runtime, .note = path[prefix + 1] - 'a' };
	return report->note < MAX_GUARD_NOTES;
}

#endif
