/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For live/jit/excerpts.c, which decides when: looks up what one process needs in the sources that
 * it can see, and gives out as pieces the functions that its excerpts do not have yet.
 */
#ifndef LIVEPERF_LIVE_JIT_SEARCH_H
#define LIVEPERF_LIVE_JIT_SEARCH_H

#include "live/jit/excerpts.h"

/* Looks up the fresh needs of @process, or with @thorough all that a source may have news for. */
void jit_excerpts__serve(struct jit_excerpts *excerpts, struct jit_process *process, bool thorough);

#endif
