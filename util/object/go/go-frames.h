/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The frames of Go code, from its table of functions: their sizes, and which of the runtime's
 * functions start a stack or move to another.
 */
#ifndef LIVEPERF_OBJECT_GO_GO_FRAMES_H
#define LIVEPERF_OBJECT_GO_GO_FRAMES_H

#include "object/dso/dso.h"
#include "object/go/go-table.h"

/* As dso__find_go_frame(), for a link-time address. */
bool go_table__find_frame(const struct go_table *table, u64 addr, struct go_frame *frame);

#endif
