/* SPDX-License-Identifier: GPL-2.0-only */
/* The threads of a recording as a tree, for report --tasks and --mmaps. */
#ifndef LIVEPERF_OUTPUT_TEXT_TASKS_H
#define LIVEPERF_OUTPUT_TEXT_TASKS_H

#include "format/recording.h"

/* Appends the tree. With @mappings, each process is followed by all that it mapped, by time. */
void tasks__print(const struct recording *recording, bool mappings, struct buf *out);

#endif
