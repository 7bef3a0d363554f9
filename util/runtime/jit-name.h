/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A runtime's name for a piece of code says which function that is, and how it was compiled.
 * Strings in the results are in the arguments or in the arena. Safe across threads, each with its
 * own arena.
 */
#ifndef LIVEPERF_RUNTIME_JIT_NAME_H
#define LIVEPERF_RUNTIME_JIT_NAME_H

#include "base/arena.h"
#include "runtime/table.h"

/* The marks in the stack of an interpreter (record/interpreted/splice.h). */
#define GAP_NAME       "[gap]"
#define UNMATCHED_NAME "[unmatched]"
#define UNREAD_NAME    "[unread]"
/* In a virtual thread's stack, for the frames that are in the heap. */
#define FROZEN_NAME "[frozen]"

#define INTERPRETED_TIER "interpreted"

struct jit_name {
	const char *name;     /* as its language writes it; the same for all its compilations */
	const char *tier;     /* NULL if the name does not say */
	enum runtime runtime; /* that gave it, or may have; NO_RUNTIME if there is none */
	bool of_language;     /* false for the runtime's stubs and interpreter */
};

/*
 * Reads @symbol as a name that one of @runtimes gave, and returns whether it is one. If it is not,
 * @name is the symbol as it stands.
 */
bool jit_name__parse(const char *symbol, runtime_set runtimes, struct arena *arena,
		     struct jit_name *name);

/*
 * Returns a function's name without what an edit or another checkout changes, which is its line and
 * its directory.
 */
const char *jit_name__lasting(const char *name, struct arena *arena);

/*
 * These two are for the parsers. The first marks @name as a stub of the runtime, and returns true.
 */
bool jit_name__mark_stub(struct jit_name *name);
/*
 * Returns "FUNCTION FILE" for a @text in which @separator parts the two, or @text if that is NULL.
 */
const char *jit_name__with_file(const char *text, const char *separator, struct arena *arena);

#endif
