/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps loaded dsos from one session to the next, so that a command which runs for long reads each
 * symbol table once. A dso is owned either by the pool or by the session that took it.
 *
 * The pool keeps only dsos that were loaded well and whose backend can tell that they are still
 * true: ELF files, the kernel and its modules. Past its limit it drops those that were taken least
 * recently. It also drops a dso that no session has taken for ->max_idle sessions, because a
 * dso keeps its file from being freed and its file system from being unmounted.
 *
 * A dso goes on using the locator that it was made with, so successive sessions must have theirs at
 * the same address. One session at a time may use a pool, from one thread.
 */
#ifndef LIVEPERF_OBJECT_DSO_DSO_POOL_H
#define LIVEPERF_OBJECT_DSO_DSO_POOL_H

#include "object/dso/dso.h"

#define DSO_POOL_MAX_IDLE 8

struct dso_pool {
	size_t limit, weight; /* in bytes */
	u64 max_idle;	      /* DSO_POOL_MAX_IDLE, unless its owner changes that */
	u64 nr_sessions;      /* that have given their dsos back */
	VEC(struct pooled_dso) entries;
	struct u64map first_by_hash;
};

void dso_pool__init(struct dso_pool *pool, size_t limit);
void dso_pool__exit(struct dso_pool *pool);

/*
 * Returns a loaded dso that can stand for @fresh, which is then deleted, or else @fresh itself.
 * Either way the caller owns the result.
 */
struct dso *dso_pool__take(struct dso_pool *pool, struct dso *fresh);

/* Takes over all the dsos of a session that is closing, and deletes those that it does not keep. */
void dso_pool__give(struct dso_pool *pool, struct dso *const *dsos, size_t nr);

#endif
