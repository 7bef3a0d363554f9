/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of report --threads: the counts that the kernel gave for each thread as it exited. */
#ifndef LIVEPERF_OUTPUT_TEXT_THREAD_COUNTS_H
#define LIVEPERF_OUTPUT_TEXT_THREAD_COUNTS_H

#include "profile/view-events.h"

/* Appends the table. Threads and events come in the order of their first count. */
void thread_counts__print(const struct view_events *events, struct buf *out);

#endif
