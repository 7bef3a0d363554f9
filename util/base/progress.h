/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A progress bar on a terminal, shown once a command has run for a second. Any thread may
 * advance it. Every function accepts NULL.
 */
#ifndef LIVEPERF_BASE_PROGRESS_H
#define LIVEPERF_BASE_PROGRESS_H

#include <stdatomic.h>

#include "base/types.h"

struct progress {
	int fd; /* -1 when it is no terminal */
	const char *title;
	u64 total;
	_Atomic u64 done, next_draw;
	atomic_bool visible;
};

void progress__init(struct progress *progress, int fd);
void progress__begin(struct progress *progress, const char *title, u64 total);
void progress__advance(struct progress *progress, u64 amount);
/* Erases the bar. */
void progress__end(struct progress *progress);

#endif
