/* SPDX-License-Identifier: GPL-2.0-only */
/* What top and stacks share: a recorder without a file, whose latest records are read at once. */
#ifndef LIVEPERF_BUILTIN_WATCH_H
#define LIVEPERF_BUILTIN_WATCH_H

#include "builtin/analysis.h"
#include "live/window.h"
#include "record/recorder.h"

/* It must not be moved once it is initialized. */
struct watch {
	struct analysis analysis;
	struct host host;
	struct recorder rec;
	struct live live;
	struct window window;
};

void watch__init(struct watch *watch);
/* As analysis__exit(). */
int watch__exit(struct watch *watch, int ret);

/* Asks for the frames of interpreters and virtual machines. */
void watch__read_runtimes(struct watch *watch, bool may_dump_stacks);
/* Keeps the records of the last @length nanoseconds. If it succeeds, recorder__finish() is due. */
int watch__start(struct watch *watch, u64 length);
/* Makes the session those records. Code that a runtime announces late thus still gets its name. */
int watch__look_back(struct watch *watch);
void watch__build(struct watch *watch);

#endif
