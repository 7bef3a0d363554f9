/* SPDX-License-Identifier: GPL-2.0-only */
/* The recorder's side of format/jit-marker.h: how it finds the jitdumps on noexec mounts. */
#ifndef LIVEPERF_RECORD_JIT_STAND_INS_H
#define LIVEPERF_RECORD_JIT_STAND_INS_H

#include "base/buf.h"

/*
 * Returns @records with the marker of a jitdump in the place of each stand-in for one. If there is
 * any, the result is a copy in @room, whose earlier contents go.
 */
struct span records__replace_stand_ins(struct span records, struct buf *room);

#endif
